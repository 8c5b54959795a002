"""The `autobook` command. Commands import their machinery only when they run."""

import errno
import os
import sys

import click

from autobook import __version__
from autobook.auditing import command as auditing
from autobook.building import command as building
from autobook.builtin import command as builtin
from autobook.errors import AutobookError, EngineError, StoppedError
from autobook.exploring import command as exploring
from autobook.front import command as front
from autobook.learning import command as learning
from autobook.matches import command as matches
from autobook.openings import command as openings
from autobook.runs import command as runs
from autobook.terminal.messages import say
from autobook.terminal.streams import install_streams
from autobook.upkeep import command as upkeep

INTERRUPTED = 130
_REMEDIES = {
    errno.ENOSPC: "the disk is full; free some space and run the command again",
    errno.EDQUOT: "the disk quota is used up; free some space and run the command again",
    errno.EROFS: "the folder is read-only; copy it somewhere writable",
    errno.EACCES: "it is read-only or belongs to someone else",
    errno.EFBIG: "the limit on a file's size is reached; see `ulimit -f`",
    errno.EBADF: "it is closed, or not open for writing",
}
#: These can cause any other error, such as an engine's failure to start.
_EXHAUSTION_REMEDIES = {
    errno.EMFILE: "raise the limit on open files with `ulimit -n`, or use fewer --workers",
    errno.ENFILE: "the system is out of open files; close other programs, or use fewer --workers",
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="autobook")
def cli() -> None:
    """Build an opening book for any GTP engine, and measure what it gains.

    \b
      autobook init
      autobook run --time 8h

    \b
      autobook build ENGINE_CMD OPPONENT_CMD BOOKDIR
      autobook export BOOKDIR > book.fbook
      autobook match ENGINE_CMD OPPONENT_CMD --book BOOKDIR --baseline
    """


for command in (
    runs.init,
    runs.run,
    building.build,
    building.extend,
    exploring.export,
    exploring.games,
    matches.match,
    openings.openings,
    front.gtp,
    builtin.builtin,
    learning.import_,
    exploring.status,
    exploring.show,
    upkeep.sources,
    learning.review,
    auditing.diff,
    exploring.serve,
    upkeep.check,
    upkeep.merge,
    upkeep.carry,
    upkeep.pin,
    upkeep.ban,
):
    cli.add_command(command)


def _exhaustion_remedy(error: BaseException | None) -> str | None:
    while error is not None:
        for number, remedy in _EXHAUSTION_REMEDIES.items():
            if isinstance(error, OSError) and error.errno == number:
                return remedy
            # The loader of compiled modules reports its errno only as text.
            if isinstance(error, ImportError) and os.strerror(number) in str(error):
                return remedy
        error = error.__cause__ or error.__context__
    return None


def _explain(error: Exception) -> str | None:
    """The message for the user, or None if the error is a bug."""
    remedy = _exhaustion_remedy(error)
    if isinstance(error, OSError):
        path = error.filename and os.fsdecode(error.filename)
        parts = [path, error.strerror or str(error), remedy or _REMEDIES.get(error.errno or 0)]
        return ": ".join(filter(None, parts))
    if remedy:
        return f"{error}: {remedy}"
    if isinstance(error, EngineError):
        return f"{error}\n{error.stderr}".rstrip()
    return str(error) if isinstance(error, AutobookError) else None


def main() -> None:
    install_streams()
    try:
        cli(prog_name="autobook")
    except StoppedError:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        say(f"autobook: {message}")
        sys.exit(1)
