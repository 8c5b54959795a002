"""The two commands that are GTP engines themselves."""

import contextlib
import math
import sys
from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import say


@click.command()
@click.argument("book", type=shared.PATH)
@click.argument("engine", metavar="ENGINE_CMD")
@click.option("--vary", is_flag=True, help="Vary among equally good moves.")
@click.option("--seed", type=int, help="Makes the choices repeatable.")
@click.option("--any-komi", is_flag=True, help="Use the book whatever the game's komi.")
@click.option("--move-timeout", type=shared.Duration(), metavar="SECONDS", help="[default: none]")
@shared.game_options
def gtp(book: Path, engine: str, **options: Any) -> None:
    """Be a GTP engine that plays from BOOK, and otherwise asks ENGINE_CMD.

    BOOK is a BOOKDIR or an fbook. An fbook does not say its komi: it is taken to be --komi.
    """
    from random import Random

    from autobook.cli.books import load_repertoires
    from autobook.engines.front import Front
    from autobook.engines.process import Process
    from autobook.engines.server import serve

    books = load_repertoires(book, shared.wanted_settings(options), vary=options["vary"])
    if not any(books):
        say(f"warning: {book} has no moves to play yet; `autobook export` says why")
    # The controller owns the clock, so by default we wait as long as it does.
    timeout = options["move_timeout"] or math.inf
    with contextlib.closing(Process(engine, share_stderr=True)) as process:
        if engine.split()[0] == "builtin":
            process.ask(f"autobook-rules {books[0].settings.rules}", timeout)
        front = Front(
            books, lambda command: process.ask(command, timeout), Random(options["seed"]),
            any_komi=options["any_komi"], vary=options["vary"],
        )  # fmt: skip
        serve(front.answer, sys.stdin.buffer, sys.stdout.buffer)


@click.command()
@click.option("--rules", type=shared.RULES, default="chinese")
@click.option("--playouts", type=shared.POSITIVE, help="For each move.  [default: by board size]")
@click.option("--seed", type=int, help="Makes its play repeatable.")
@click.option("--uniform", is_flag=True, help="NoGo: choose playout moves uniformly.")
def builtin(rules: str, playouts: int | None, seed: int | None, uniform: bool) -> None:
    """Be the built-in Monte Carlo engine, over GTP.

    Wherever autobook takes an engine command, "builtin [OPTIONS]" runs this.
    """
    from autobook.builtin.engine import Builtin
    from autobook.engines.server import serve

    engine = Builtin(rules, playouts, seed, thrifty=not uniform)
    serve(engine.answer, sys.stdin.buffer, sys.stdout.buffer)
