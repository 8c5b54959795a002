"""The `autobook` command. Commands import their machinery only when they run."""

import errno
import os
import sys

import click

from autobook import __version__
from autobook.cli import build, engines, export, extend, importing, inspect, maintain, match, steer
from autobook.errors import AutobookError, EngineError, StoppedError

INTERRUPTED = 130
_REMEDIES = {
    errno.ENOSPC: "the disk is full; free some space and run the command again",
    errno.EDQUOT: "the disk quota is used up; free some space and run the command again",
    errno.EROFS: "the folder is read-only; copy it somewhere writable",
    errno.EACCES: "it is read-only or belongs to someone else",
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="autobook")
def cli() -> None:
    """Build an opening book for any GTP engine, and measure what it gains.

    \b
      autobook build ENGINE_CMD OPPONENT_CMD BOOKDIR
      autobook export BOOKDIR > book.fbook
      autobook match ENGINE_CMD OPPONENT_CMD --book BOOKDIR --baseline
    """


for command in (
    build.build,
    extend.extend,
    export.export,
    export.games,
    match.match,
    engines.gtp,
    engines.builtin,
    importing.import_,
    inspect.status,
    inspect.show,
    maintain.check,
    maintain.merge,
    steer.pin,
    steer.ban,
):
    cli.add_command(command)


def _explain(error: OSError) -> str:
    parts = [error.filename and os.fsdecode(error.filename), error.strerror or str(error)]
    return ": ".join(filter(None, [*parts, _REMEDIES.get(error.errno or 0)]))


def main() -> None:
    if os.name != "posix":
        sys.exit("autobook: this system has no POSIX locks and pipes; on Windows, use WSL")
    try:
        cli(prog_name="autobook")
    except StoppedError:
        sys.exit(INTERRUPTED)
    except EngineError as error:
        sys.exit(f"autobook: {error}\n{error.stderr}".rstrip())
    except AutobookError as error:
        sys.exit(f"autobook: {error}")
    except OSError as error:
        sys.exit(f"autobook: {_explain(error)}")
