"""`autobook serve`."""

import contextlib
from pathlib import Path

import click

from autobook.cli import options as shared
from autobook.cli.terminal import counting, emit, say


@click.command()
@shared.bookdir_argument
@click.option("--port", type=click.IntRange(0, 65535), default=8361, help="0 takes any free one.")
def serve(bookdir: Path, port: int) -> None:
    """Browse all of BOOKDIR in a web browser on this machine, even while it is being built."""
    from autobook.cli.signals import stop_on_signals
    from autobook.jobs.books import open_reader
    from autobook.jobs.serve import BookServer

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
