"""The `autobook` command. Commands import their machinery only when they run."""

import errno
import gc
import importlib
import os
import sys
from collections.abc import Iterator, Mapping

import click

from autobook import __version__
from autobook.errors import AutobookError, EngineError, StoppedError
from autobook.terminal.messages import say, show_messages
from autobook.terminal.streams import install_streams

#: Each command's function, as the package of its `command.py` and its name there, and its summary.
_COMMANDS = {
    "init": ("runs.init", "Write autobook.toml for the installed engines."),
    "run": ("runs.run", "Build a book, measure it and write a report."),
    "build": ("building.build", "Grow an engine's book against opponents."),
    "extend": ("building.extend", "Grow a book with an advisor alone."),
    "import": ("learning.import_", "Add game records to a book."),
    "gtp": ("front.gtp", "Play from a book, as a GTP engine."),
    "export": ("exploring.export", "Write a book for an engine, or for people."),
    "match": ("matches.match", "Measure engines and books against each other."),
    "openings": ("openings.openings", "Write even openings for matches."),
    "status": ("exploring.status", "Summarise a book."),
    "show": ("exploring.show", "Show one position."),
    "serve": ("exploring.serve", "Explore a book in a browser."),
    "games": ("exploring.games", "Write a book's games as SGF."),
    "review": ("learning.review", "Show where real games left the book."),
    "audit": ("auditing.audit", "Find a book's mistakes before a rival does."),
    "diff": ("auditing.diff", "List the moves in which two books differ."),
    "pin": ("upkeep.pin", "Make a book play a move."),
    "ban": ("upkeep.ban", "Keep a book from playing a move."),
    "sources": ("upkeep.sources", "List, retire and restore a book's sources."),
    "carry": ("upkeep.carry", "Make a book for another komi or rule set."),
    "merge": ("upkeep.merge", "Join books."),
    "check": ("upkeep.check", "Check a book, or repair it."),
    "builtin": ("builtin.builtin", "Run the small built-in engine."),
}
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


class _LazyCommands(Mapping[str, click.Command]):
    """Declaring options takes time, so a command is imported only when it is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        package, function = _COMMANDS[name][0].split(".")
        module = importlib.import_module(f"autobook.{package}.command")
        command: click.Command = getattr(module, function)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class _Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(
    cls=_Group,
    commands=_LazyCommands(),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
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
    if isinstance(error, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
        return f"this locale cannot spell {error.object!r}; set PYTHONUTF8=1"
    if isinstance(error, EngineError):
        return f"{error}\n{error.stderr}".rstrip()
    return str(error) if isinstance(error, AutobookError) else None


def main() -> None:
    install_streams()
    show_messages()
    # A build keeps many thousands of rows alive, which frequent collections would walk for nothing.
    gc.set_threshold(100_000)
    try:
        cli(prog_name="autobook")
    except StoppedError:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if (message := _explain(error)) is None:
            raise
        say(f"autobook: {message}")
        sys.exit(1)
