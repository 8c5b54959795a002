"""`autobook builtin`."""

import sys

import click

from autobook.options import shared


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
