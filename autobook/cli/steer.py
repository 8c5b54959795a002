"""`autobook pin` and `autobook ban`."""

from collections.abc import Callable
from pathlib import Path

import click

from autobook.cli import options as shared
from autobook.cli.terminal import emit, emit_json, say
from autobook.errors import AutobookError


def _command(action: str, summary: str) -> click.Command:
    decorators: list[Callable[[Callable[..., None]], Callable[..., None]]] = [
        shared.json_option,
        click.option("--list", "listing", is_flag=True, help="List them; so does giving no move."),
        click.option("--undo", "--remove", "undo", is_flag=True, help=f"Take the {action} back."),
        click.argument("moves", nargs=-1, metavar="[MOVE...]"),
        shared.bookdir_argument,
    ]

    def run(
        bookdir: Path, moves: tuple[str, ...], undo: bool, listing: bool, as_json: bool
    ) -> None:
        if moves and listing:
            raise click.UsageError("--list takes no moves")
        if undo and not moves:
            raise click.UsageError("--undo needs the moves that were given before")
        if moves:
            _order(bookdir, moves, action, undo)
        if as_json or not moves:
            _list(bookdir, action, as_json)

    function: Callable[..., None] = run
    for decorator in decorators:
        function = decorator(function)
    detail = (
        f"The earlier moves give the position: `{action} BOOKDIR E5 C3` is about C3 after E5. It "
        "holds in every orientation and transposition, for the search and for every export."
    )
    return click.command(action, help=f"{summary}\n\n{detail}")(function)


pin = _command("pin", "Make the last MOVE the book's move in its position.")
ban = _command("ban", "Keep the last MOVE out of the book in its position.")


def _list(bookdir: Path, action: str, as_json: bool) -> None:
    from autobook.book.steering import Steering
    from autobook.store.folder import Folder, no_progress
    from autobook.store.summary import current_root

    folder = Folder.open(bookdir)
    orders = Steering(folder.settings, current_root(folder, no_progress).steering).orders
    lines = sorted(folder.settings.grid.spell(o.moves) for o in orders if o.action == action)
    if as_json:
        emit_json([{"line": line.split()[:-1], "move": line.split()[-1]} for line in lines])
    else:
        emit("".join(f"{line}\n" for line in lines))


def _order(bookdir: Path, moves: tuple[str, ...], action: str, undo: bool) -> None:
    from autobook.book.records import Steer, fresh_id
    from autobook.book.steering import Steering
    from autobook.cli.books import parse_line
    from autobook.store.folder import Folder, no_progress
    from autobook.store.summary import current_root
    from autobook.store.writer import Writer

    folder = Folder.open(bookdir)
    settings = folder.settings
    line = parse_line(settings, moves)
    if not 0 < len(line) <= settings.depth:
        raise AutobookError(f"give from 1 to {settings.depth} moves, the book's depth")
    earlier = current_root(folder, no_progress).steering
    steering, position = Steering(settings, earlier), settings.position(line[:-1])
    what = f"{settings.grid.names[line[-1]]} after {settings.grid.spell(line[:-1]) or 'no moves'}"
    done = {"pin": "pinned", "ban": "banned"}[action]
    in_force = (steering.is_pinned if action == "pin" else steering.is_banned)(position, line[-1])
    if undo and not in_force:
        raise AutobookError(f"{what} is not {done}")
    if undo or not in_force:
        serial = 1 + max((order.serial for order in earlier), default=0)
        with Writer(bookdir, settings, say) as writer:
            writer.add([Steer(fresh_id(), line, "un" * undo + action, serial)])
    say(f"{'un' * undo}{done} {what}")
