"""A run's report: one HTML file with no scripts, which loads nothing else."""

from importlib import resources
from xml.etree.ElementTree import Element, tostring

from autobook import __version__
from autobook.go.grid import COLOUR_NAMES
from autobook.matches.result import Score
from autobook.options.durations import spell_duration
from autobook.runs import text as words
from autobook.runs.gain import Verdict
from autobook.runs.report_figures import diagram, element, gain_plot
from autobook.runs.result import OpponentResult, RunResult

_COLUMNS = "Opponent", "Elo gained", "With the book", "Without", "Book moves"


def to_html(result: RunResult) -> str:
    tryout = result.tryout
    title = f"Opening book for {tryout.engine}"
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("link", rel="icon", href="data:,"),
        element("style", (resources.files("autobook.runs") / "report.css").read_text("utf-8")),
    )
    header = element(
        "header",
        element("h1", words.headline(result)),
        element("p", words.evidence(result)),
        class_=result.verdict.value,
    )
    about = element("p", f"{title}; {tryout.settings.describe()}", class_="quiet")
    body = element(
        "body",
        about,
        header,
        *_advice(result),
        _opponents(result),
        element("div", *_curve(result), *_usage(result), class_="columns"),
        *_lines(result),
        _footer(result),
    )
    page = tostring(element("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!doctype html>\n{page}\n"


def _section(title: str, *content: Element) -> Element:
    return element("section", element("h2", title), *content)


def _advice(result: RunResult) -> list[Element]:
    tips = [element("li", tip) for tip in words.advice(result)]
    title = "Warnings" if result.verdict is Verdict.GAIN else "What to try"
    return [_section(title, element("ul", *tips))] if tips else []


def _opponents(result: RunResult) -> Element:
    heads = element("tr", *(element("th", name, scope="col") for name in _COLUMNS))
    rows = element("tbody", *map(_opponent_row, result.opponents))
    return _section("Against each opponent", element("table", element("thead", heads), rows))


def _opponent_row(opponent: OpponentResult) -> Element:
    def score(side: Score) -> tuple[str, str]:
        return f"{side.score.value:.1%}", words.games_text(side)

    met = element("small", "met in the build" if opponent.met else "never met")
    row = element("tr", element("th", opponent.name, met, scope="row"))
    if not (gain := opponent.gain):
        row.append(element("td", "no games", colspan=len(_COLUMNS) - 1))
        return row
    cells = [
        (words.signed(gain.elo.value), words.interval_text(gain.elo)),
        score(gain.after),
        score(gain.before),
        (f"{opponent.book_moves:.1f}", "a game"),
    ]
    for label, (figure, detail) in zip(_COLUMNS[1:], cells, strict=True):
        row.append(element("td", element("b", figure), element("small", detail), data_label=label))
    return row


def _curve(result: RunResult) -> list[Element]:
    if not any(each.gain for each in result.measurements):
        return []
    caption = "Elo over no book, with 95% intervals."
    if result.growth:
        growth = words.growth_text(result.growth)
        caption += f" {growth[0].upper()}{growth[1:]}."
    figure = element("figure", gain_plot(result.measurements), element("figcaption", caption))
    return [_section("Gain against time", figure)]


def _usage(result: RunResult) -> list[Element]:
    parts = []
    for way in result.usage:
        parts += [element("p", f"{way.purpose}:"), element("pre", way.text)]
    for path, text in ((result.explorer, "every position"), (result.fbook, "the moves alone")):
        if path:
            parts.append(element("p", element("a", path.name, href=path.name), f": {text}"))
    return [_section("Using the book", *parts)] if parts else []


def _lines(result: RunResult) -> list[Element]:
    settings, figures = result.tryout.settings, []
    for line in result.lines:
        colour = element("b", f"As {COLOUR_NAMES[settings.mover(len(line) - 1)]} ")
        caption = element("figcaption", colour, settings.grid.spell(line))
        figures.append(element("figure", diagram(settings, line), caption))
    return [_section("Main lines", element("div", *figures, class_="lines"))] if figures else []


def _footer(result: RunResult) -> Element:
    final, advisor = result.final, result.tryout.advisor
    sources = f"{result.games:,} games"
    if result.values:
        sources += f" and {result.values:,} values from {advisor or 'the engine'}"
    return element(
        "footer",
        f"The book has {final.positions:,} positions, from {sources}. The run took "
        f"{spell_duration(result.seconds)}, of which {spell_duration(final.built)} went to "
        "building. No measured game entered the book or chose it, and repeated games do not "
        f"narrow an interval. Written by autobook {__version__}.",
    )
