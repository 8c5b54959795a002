"""`autobook status`, `autobook show` and `autobook sources`."""

from pathlib import Path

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
@shared.bookdir_argument
@click.argument("moves", nargs=-1, metavar="[MOVE...]")
@shared.json_option
def show(bookdir: Path, moves: tuple[str, ...], as_json: bool) -> None:
    """Draw the position after the MOVEs, and say what the book knows there."""
    from rich.console import Console

    from autobook.cli.books import reading
    from autobook.jobs.books import parse_line
    from autobook.jobs.inspection import look
    from autobook.views import table

    with reading(bookdir) as book:
        line = parse_line(book.settings, moves)
        report = look(book, line)
    if as_json:
        emit_json(table.as_json(book.settings, line, report))
    else:
        console = Console(highlight=False)
        console.width = console.width if console.is_terminal else 120
        console.print(table.render(book.settings, line, report))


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
