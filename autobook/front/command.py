"""`autobook gtp`."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from autobook.options import shared
from autobook.terminal.messages import say


@click.command()
@click.argument("books", metavar="BOOK...", type=shared.PATH, nargs=-1, required=True)
@click.argument("engine", metavar="ENGINE_CMD")
@click.option("--vary", is_flag=True, help="Vary among equally good moves.")
@click.option("--seed", type=int, help="Makes the choices repeatable.")
@click.option("--any-komi", is_flag=True, help="Use the book whatever the game's komi.")
@click.option("--learn", is_flag=True, help="Record each game in the BOOKDIR that served it.")
@click.option(
    "--move-timeout", type=shared.Duration(), metavar="SECONDS",
    help="An engine that takes longer is restarted.  [default: none]",
)  # fmt: skip
@shared.gtp_log_option
@shared.game_options
def gtp(books: tuple[Path, ...], engine: str, **options: Any) -> None:
    """Be a GTP engine that plays from a BOOK, and otherwise asks ENGINE_CMD.

    A BOOK is a BOOKDIR or an fbook. Each game uses those of its size, komi and handicap. An
    fbook does not say its komi: it is taken to be --komi.
    """
    from autobook.front.books import has_opening
    from autobook.front.serving import GtpOptions, named_book, serve_books
    from autobook.terminal.books import open_for_play

    named = []
    for path in books:
        # Several BOOKDIRs differ on purpose, so the options then describe only the fbooks.
        wanted = {} if len(books) > 1 and path.is_dir() else shared.wanted_settings(options)
        for book in open_for_play(path, wanted, vary=options["vary"]):
            named.append(named_book(str(path), book))
            if path.is_dir() and not has_opening(book):
                say(f"warning: {path} has no moves to play yet; `autobook export` says why")
    chosen = GtpOptions(
        engine, vary=options["vary"], seed=options["seed"], any_komi=options["any_komi"],
        move_timeout=options["move_timeout"], log_folder=options["gtp_log"], learn=options["learn"],
    )  # fmt: skip
    if chosen.learn:
        _exit_on_signals()
    serve_books(
        named, chosen, sys.stdin.fileno(), sys.stdout.buffer, lambda text: say(f"autobook: {text}")
    )


def _exit_on_signals() -> None:
    """Leave by way of the clean-up, which hands on the last game."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
