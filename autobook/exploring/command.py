"""`autobook export`, `games`, `status`, `show` and `serve`."""

import contextlib
from pathlib import Path

import click

from autobook.exploring.options import ExportFileOptions, GamesOptions, ServeOptions, ShowOptions
from autobook.options import kinds
from autobook.options.declaring import takes
from autobook.options.groups import bookdir_argument, json_option
from autobook.terminal.messages import counting, emit, emit_json, say
from autobook.terminal.outputs import deliver, deliver_files, delivering, require_free


@click.command()
@bookdir_argument
@takes(ExportFileOptions)
def export(bookdir: Path, options: ExportFileOptions) -> None:
    """Write BOOKDIR's lines for an engine, its tree for people to read, or all of it as a pack.

    BOOKDIR may be a pack. By default the book overrules the engine only where values or games
    give a reason.
    """
    from autobook.exploring.export import write_export
    from autobook.reading.books import reading

    with delivering(options.output, filter(None, [bookdir, options.audit])) as file:
        if options.format == "pack" and file.isatty():
            raise click.UsageError("a pack is not text; name a file for it with -o")
        with counting("exporting"), reading(bookdir) as book:
            remarks = write_export(book, options, file)
    for remark in remarks:
        say(remark)


@click.command()
@bookdir_argument
@takes(GamesOptions)
def games(bookdir: Path, options: GamesOptions) -> None:
    """Write BOOKDIR's games as one SGF collection, oldest first."""
    from autobook.exploring.export import game_texts
    from autobook.reading.books import reading

    require_free(options.split or options.output, [bookdir])
    with counting(f"reading {bookdir}"), reading(bookdir) as book:
        texts = game_texts(book, voided=options.voided)
    if options.split:
        files = {f"{number:06}.sgf": text for number, text in enumerate(texts, 1)}
        deliver_files(files, options.split, [bookdir])
    else:
        deliver("".join(texts), options.output, [bookdir])
    say(f"{len(texts):,} {'voided games' if options.voided else 'games'}")


@click.command()
@bookdir_argument
@json_option
def status(bookdir: Path, as_json: bool) -> None:
    """Count BOOKDIR's evidence, and warn if its build is wasting time."""
    from autobook.exploring.inspection import status_of
    from autobook.reading.books import reading
    from autobook.reading.status import as_text

    with counting(f"reading {bookdir}"), reading(bookdir) as book:
        found = status_of(book)
    if as_json:
        emit_json(found.as_json(book.settings))
    else:
        emit(as_text(book.settings, found))


@click.command()
@click.argument("path", type=kinds.PATH, metavar="BOOK")
@click.argument("moves", nargs=-1, metavar="[MOVE...]")
@takes(ShowOptions)
@json_option
def show(path: Path, moves: tuple[str, ...], as_json: bool, options: ShowOptions) -> None:
    """Draw the position after the MOVEs, and say what BOOK knows there."""
    from rich.console import Console

    from autobook.exploring import table
    from autobook.exploring.inspection import describe
    from autobook.reading.books import any_book, parse_line

    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else table.WIDTH
    with (
        counting(f"reading {path}"),
        any_book(path, options.settings, safety=options.safety) as book,
    ):
        line = parse_line(book.settings, moves)
        if as_json:
            emit_json(describe(book, line))
        else:
            console.print(table.render(book, line))


@click.command()
@bookdir_argument
@takes(ServeOptions)
def serve(bookdir: Path, options: ServeOptions) -> None:
    """Browse all of BOOKDIR in a web browser on this machine, even while it is being built."""
    from autobook.exploring.serve import BookServer
    from autobook.reading.books import open_reader
    from autobook.terminal.signals import stop_on_signals

    with counting(f"reading {bookdir}"):
        book = open_reader(bookdir)
    with contextlib.closing(book), BookServer(book, options) as server, stop_on_signals() as stop:
        emit(f"{server.url}\n")
        say(f"serving {bookdir}; Ctrl-C stops")
        server.serve_until(stop)
