"""`autobook export`, `games`, `status`, `show` and `serve`."""

import contextlib
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from autobook.options import shared
from autobook.options.kinds import NumberRange
from autobook.terminal.messages import counting, emit, emit_json, plain, say
from autobook.terminal.outputs import deliver

_GNUGO_ONLY = ("min_position", "min_percent", "min_players", "by_results")
_output_option = click.option(
    "-o", "--output", type=shared.PATH, metavar="FILE", help="[default: stdout]"
)


@click.command()
@shared.bookdir_argument
@click.option(
    "--format",
    "kind",
    default="pachi",
    type=click.Choice(
        ["pachi", "fbook", "fuego", "gnugo", "sgf", "dot", "html"], case_sensitive=False
    ),
    help="pachi (or fbook), fuego and gnugo are for engines; sgf, dot and html for people.",
)
@click.option(
    "--min-games",
    type=shared.POSITIVE,
    help="Plainly the most-played moves with this many games.  [default: go by the evidence]",
)
@click.option("--depth", type=shared.POSITIVE, help="At most this many moves a line.")
@click.option("--positions", type=shared.POSITIVE, help="For engines: only so many, the likeliest.")
@click.option("--line", default="", metavar="MOVES", help="sgf, dot, html: start from here.")
@click.option("--min-position", type=shared.POSITIVE, default=4, help="gnugo: games in a position.")
@click.option(
    "--min-percent",
    type=NumberRange(0, 100),
    default=1.0,
    help="gnugo: popularity of a move beside the position's top one.",
)
@click.option("--min-players", type=shared.POSITIVE, default=2, help="gnugo: players of a move.")
@click.option("--by-results", is_flag=True, help="gnugo: weigh popularity by results.")
@_output_option
@click.pass_context
def export(
    context: click.Context, /, bookdir: Path, kind: str, output: Path | None, **options: Any
) -> None:
    """Write BOOKDIR's lines for an engine, or its tree for people to read.

    By default the book overrules the engine only where values or games give a reason.
    """
    from autobook.exploring import export as job
    from autobook.formats.gnugo_db import Thresholds
    from autobook.terminal.books import reading

    refused = [*(() if kind == "gnugo" else _GNUGO_ONLY)]
    refused.append("positions" if kind in job.FOR_PEOPLE else "line")
    for name in refused:
        if context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to --format {kind}")
    chosen = job.ExportOptions(
        kind, options["min_games"], options["depth"], options["positions"], options["line"],
        Thresholds(*(options[name] for name in _GNUGO_ONLY)),
    )  # fmt: skip
    with reading(bookdir) as book:
        text, remarks = job.export(book, chosen)
    deliver(text, output)
    for remark in remarks:
        say(remark)


@click.command()
@shared.bookdir_argument
@click.option("--voided", is_flag=True, help="The voided games instead, each with its reason.")
@click.option("--split", type=shared.PATH, metavar="DIR", help="Write one file a game into DIR.")
@_output_option
def games(bookdir: Path, voided: bool, split: Path | None, output: Path | None) -> None:
    """Write BOOKDIR's games as one SGF collection, oldest first."""
    from autobook.exploring.export import game_texts
    from autobook.terminal.books import reading

    if split and output:
        raise click.UsageError("give --split or --output, not both")
    with reading(bookdir) as book:
        texts = game_texts(book, voided=voided)
    if split:
        split.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(texts, 1):
            (split / f"{number:06}.sgf").write_text(text, encoding="utf-8")
    else:
        deliver("".join(texts), output)
    say(f"{len(texts):,} {'voided games' if voided else 'games'}")


@click.command()
@shared.bookdir_argument
@shared.json_option
def status(bookdir: Path, as_json: bool) -> None:
    """Count BOOKDIR's evidence, and warn if its build is wasting time."""
    from autobook.exploring.inspection import status_of
    from autobook.reading.status import as_text
    from autobook.terminal.books import reading

    with reading(bookdir) as book:
        found = status_of(book)
    if as_json:
        emit_json(found.as_json(book.settings))
    else:
        emit(plain(as_text(book.settings, found)))


@click.command()
@click.argument("path", type=shared.PATH, metavar="BOOK")
@click.argument("moves", nargs=-1, metavar="[MOVE...]")
@shared.game_options
@shared.json_option
def show(path: Path, moves: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Draw the position after the MOVEs, and say what BOOK, a BOOKDIR or an fbook, knows there."""
    from rich.console import Console

    from autobook.exploring import fbook_position, table
    from autobook.exploring.inspection import look
    from autobook.reading.books import load_one_size, parse_line
    from autobook.terminal.books import reading

    wanted = shared.wanted_settings(options)
    if path.exists() and not path.is_dir():
        fbook = load_one_size(path, wanted, say)
        found = fbook_position.FbookPosition.of(fbook, parse_line(fbook.settings, moves))
        data, drawing = fbook_position.as_json(found), fbook_position.render(found)
    else:
        with reading(path) as book:
            book.folder.require(wanted)
            line = parse_line(book.settings, moves)
            report = look(book, line)
        data = table.as_json(book.settings, line, report)
        drawing = table.render(book.settings, line, report)
    if as_json:
        emit_json(data)
    else:
        console = Console(highlight=False)
        console.width = console.width if console.is_terminal else 120
        console.print(drawing)


@click.command()
@shared.bookdir_argument
@click.option("--port", type=click.IntRange(0, 65535), default=8361, help="0 takes any free one.")
def serve(bookdir: Path, port: int) -> None:
    """Browse all of BOOKDIR in a web browser on this machine, even while it is being built."""
    from autobook.exploring.serve import BookServer
    from autobook.reading.books import open_reader
    from autobook.terminal.signals import stop_on_signals

    def tick() -> None:
        """The book is read again while it is served, which needs no progress bar."""
        if starting:
            step()

    with counting(f"reading {bookdir}", "steps") as step:
        starting = True
        book = open_reader(bookdir, say, tick)
        starting = False
    with contextlib.closing(book), BookServer(book, port) as server, stop_on_signals() as stop:
        emit(f"{server.url}\n")
        say(f"serving {bookdir}; Ctrl-C stops")
        server.serve_until(stop)
