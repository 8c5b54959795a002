"""`autobook status` and `autobook show`."""

import contextlib
from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import counting, emit, emit_json, plain
from autobook.errors import DamagedError


@click.command()
@shared.bookdir_argument
@shared.json_option
def status(bookdir: Path, as_json: bool) -> None:
    """Count BOOKDIR's games, and warn if its build is wasting time."""
    from autobook.store.folder import Folder
    from autobook.store.summary import current_root
    from autobook.views.status import as_text, summarise

    folder = Folder.open(bookdir)
    with counting(f"reading {bookdir}", "records") as step:
        root = current_root(folder, step)
    summary = summarise(folder.settings, root, len(folder.live_flights(root)))
    if as_json:
        emit_json(summary)
    else:
        emit(plain(as_text(folder.settings, summary)))


@click.command()
@shared.bookdir_argument
@click.argument("moves", nargs=-1, metavar="[MOVE...]")
@shared.json_option
def show(bookdir: Path, moves: tuple[str, ...], as_json: bool) -> None:
    """Draw the position after the MOVEs, and say what the book knows there."""
    from rich.console import Console

    from autobook.cli.books import parse_line, pool_of, read_records
    from autobook.search.picking import Picker
    from autobook.store.folder import Folder
    from autobook.views import table
    from autobook.views.explorer import Explorer

    folder = Folder.open(bookdir)
    settings = folder.settings
    line = parse_line(settings, moves)
    pool = pool_of(folder, read_records(folder), keep=[line])
    flights: dict[str, Any] = {}
    with contextlib.suppress(DamagedError):
        flights = folder.live_flights(folder.read(()))
    sight = Explorer(Picker(pool), flights.values()).look(settings.position(line), solve=True)
    if as_json:
        emit_json(table.as_json(settings, line, sight))
    else:
        console = Console(highlight=False)
        console.width = console.width if console.is_terminal else 120
        console.print(table.render(settings, line, sight))
