"""The exports for people: the page, the graph and SGF variations."""

from autobook.book.game_lists import game_lists
from autobook.book.paths import Oriented
from autobook.errors import AutobookError
from autobook.exploring import drawing, page, tree
from autobook.exploring.charts import history_of
from autobook.exploring.findings import read_findings
from autobook.exploring.options import ExportOptions
from autobook.exploring.tree import Coverage
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.model.playing import Chooser
from autobook.reading.books import chosen_entries, parse_line
from autobook.reading.report import Explorer
from autobook.store.reader import Reader

#: Up to this many games, people are shown even the moves that only one game played.
SMALL_BOOK = 40
#: Positions in a graph by default, and at most in a graph or in SGF.
GRAPH_POSITIONS, MAX_GRAPH_POSITIONS, MAX_SGF_POSITIONS = 40, 2000, 200_000
#: Positions on a page with their figures, and with the export's move alone.
PAGE_POSITIONS, PAGE_MOVES = 6000, 200_000


def view_of(book: Reader, options: ExportOptions) -> tuple[str, str]:
    """The text, and a few words that say what it is."""
    settings, chooser = book.settings, Chooser(book, safety=options.safety)
    kind, line, min_games = options.format, parse_line(settings, options.line), options.min_games
    most = MAX_GRAPH_POSITIONS if min_games else GRAPH_POSITIONS
    explorer = Explorer(chooser)
    if explorer.follow(line).is_blank:
        where = f"after {settings.grid.spell(line)}; `build --line` plays some" if line else "yet"
        raise AutobookError(f"nothing to export: the book has no games {where}")
    if kind == "html":
        return _page(book, explorer, line, options)
    least = min_games or (1 if book.overview.games <= SMALL_BOOK else 2)
    top, left_out = tree.cut(
        explorer, line, options.depth, tree.Filter(least, prepared=not min_games),
        MAX_SGF_POSITIONS if kind == "sgf" else most,
    )  # fmt: skip
    summary = f"a tree, without {left_out:,} less likely branches," if left_out else "a tree"
    about = page.About.of(settings, book.overview)
    title = f"{about.title}. {about.subtitle}."
    if kind == "sgf":
        return drawing.to_sgf(settings, top, title), summary
    return drawing.to_dot(settings, top, left_out, title), summary


def _exported(book: Reader, chooser: Chooser, depth: int | None) -> dict[Key, Line]:
    """The export's moves, in canonical orientation."""
    moves = {}
    for entry in chosen_entries(book, chooser, depth, PAGE_MOVES):
        here = Oriented.of(book.settings.position(entry.line))
        moves[here.key] = tuple(map(here.canonical, entry.replies))
    return moves


def _page(book: Reader, explorer: Explorer, line: Line, options: ExportOptions) -> tuple[str, str]:
    settings, findings = book.settings, read_findings(options.audit, book.settings)
    safety, depth, min_games = options.safety, options.depth, options.min_games
    answers = page.Answers(page.safeties_with(safety))
    about, history = page.About.of(settings, book.overview), history_of(book)
    about.progress = history.progress
    all_games = history.recent if history.is_whole else None
    reports, coverage = tree.select(explorer, line, depth, min_games, all_games, PAGE_POSITIONS)
    on_the_way = [line[:ply] for ply in range(len(line))]
    for moves in on_the_way + [finding.line for finding in findings or ()]:
        if not (report := explorer.for_key(moves)).is_blank:
            reports.setdefault(report.here.key, report)
    lists = game_lists(settings, history.recent, reports)
    for report in reports.values():
        answers.add(explorer, report, lists)
    if coverage is Coverage.PART:
        exported = _exported(book, explorer.chooser, depth and len(line) + depth)
        for key, moves in exported.items():
            answers.add_moves(key, moves)
        if not depth and len(exported) < PAGE_MOVES:
            coverage = Coverage.EXPORT
    text = page.to_html(settings, page.PageData(about, answers, safety, findings, coverage, line))
    summary = f"a page of {len(answers.positions):,} positions ({len(text) / 1e6:.1f} MB)"
    if coverage in (Coverage.EXPORT, Coverage.PART):
        summary += ", which is part of what `autobook serve` shows,"
    return text, summary
