"""`autobook status`, `autobook show` and `autobook sources`."""

from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import emit, emit_json, plain, say


@click.command()
@shared.bookdir_argument
@shared.json_option
def status(bookdir: Path, as_json: bool) -> None:
    """Count BOOKDIR's evidence, and warn if its build is wasting time."""
    from autobook.cli.books import reading
    from autobook.jobs.inspection import status_of
    from autobook.views.status import as_text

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

    from autobook.cli.books import reading
    from autobook.jobs.books import load_one_size, parse_line
    from autobook.jobs.inspection import look
    from autobook.views import fbook_position, table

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
@click.option("--retire", multiple=True, metavar="SOURCE", help="Stop counting its evidence.")
@click.option("--restore", multiple=True, metavar="SOURCE", help="Count it again.")
@shared.json_option
def sources(
    bookdir: Path, retire: tuple[str, ...], restore: tuple[str, ...], as_json: bool
) -> None:
    """List the engines, advisors and imports whose evidence BOOKDIR holds.

    A SOURCE is an id, a label or a name from the list. Retiring one deletes nothing.
    """
    from autobook.cli.books import reading
    from autobook.views.sources import as_text, source_reports

    if retire or restore:
        from autobook.jobs.orders import decide

        for done in decide(bookdir, retire, restore, say):
            say(done)
    with reading(bookdir) as book:
        reports = source_reports(book.overview, book.weighting)
    if as_json:
        emit_json([report.as_json() for report in reports])
    else:
        emit(plain(as_text(reports)))
