"""The `autobook` command. Commands import their machinery only when they run."""

import errno
import os
import sys

import click

from autobook import __version__
from autobook.cli import (
    build,
    engines,
    export,
    importing,
    inspect,
    maintain,
    match,
    openings,
    review,
    run,
    serve,
    steer,
)
from autobook.cli.streams import install_streams
from autobook.cli.terminal import say
from autobook.errors import AutobookError, EngineError, StoppedError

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
    run.init,
    run.run,
    build.build,
    build.extend,
    export.export,
    export.games,
    match.match,
    openings.openings,
    engines.gtp,
    engines.builtin,
    importing.import_,
    inspect.status,
    inspect.show,
    inspect.sources,
    review.review,
    review.diff,
    serve.serve,
    maintain.check,
    maintain.merge,
    maintain.carry,
    steer.pin,
    steer.ban,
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
    if os.name != "posix":
        sys.exit("autobook: this system has no POSIX locks and pipes; on Windows, use WSL")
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
