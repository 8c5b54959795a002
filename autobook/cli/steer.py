"""`autobook pin` and `autobook ban`."""

from collections.abc import Callable
from pathlib import Path

import click

from autobook.cli import options as shared
from autobook.cli.terminal import emit, emit_json, say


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
            from autobook.jobs.orders import steer

            say(steer(bookdir, moves, action, say, undo=undo))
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
    from autobook.cli.books import reading

    with reading(bookdir) as book:
        orders = book.weighting.steering.orders
    lines = sorted(book.settings.grid.spell(o.moves) for o in orders if o.action == action)
    if as_json:
        emit_json([{"line": line.split()[:-1], "move": line.split()[-1]} for line in lines])
    else:
        emit("".join(f"{line}\n" for line in lines))
