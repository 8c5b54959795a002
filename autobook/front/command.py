"""`autobook gtp`."""

import sys
from pathlib import Path

import click

from autobook.front.options import GtpOptions
from autobook.options.declaring import takes
from autobook.terminal.messages import show_messages


@click.command()
# A click.Path would look at the disk, which may have stalled.
@click.argument("books", metavar="BOOK...", type=Path, nargs=-1, required=True)
@click.argument("engine", metavar="ENGINE_CMD")
@takes(GtpOptions)
def gtp(books: tuple[Path, ...], engine: str, options: GtpOptions) -> None:
    """Be a GTP engine that plays from a BOOK, and otherwise asks ENGINE_CMD.

    A BOOK is a BOOKDIR, a pack or an fbook. Each game uses those of its size, komi and handicap.
    An fbook that does not state its komi is taken to be for --komi.
    """
    from autobook.front.books import BookFile
    from autobook.front.controller import Controller
    from autobook.front.session import open_session

    show_messages("autobook: ")
    controller = Controller(sys.stdin.fileno(), sys.stdout.buffer)
    files = [BookFile(path, options, alone=len(books) == 1) for path in books]
    with open_session(files, engine, options, controller) as session:
        session.run()
