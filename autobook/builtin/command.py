"""`autobook builtin`."""

import sys

import click

from autobook.builtin.options import BuiltinOptions
from autobook.options.declaring import takes


@click.command()
@takes(BuiltinOptions)
def builtin(options: BuiltinOptions) -> None:
    """Be the built-in Monte Carlo engine, over GTP.

    Wherever autobook takes an engine command, "builtin [OPTIONS]" runs this.
    """
    from autobook.builtin.engine import Builtin
    from autobook.engines.server import serve

    serve(Builtin(options).answer, sys.stdin.buffer, sys.stdout.buffer)
