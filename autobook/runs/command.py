"""`autobook init` and `autobook run`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autobook.errors import StoppedError
from autobook.options import kinds
from autobook.options.declaring import takes
from autobook.options.from_file import config_argument
from autobook.options.groups import json_option
from autobook.runs.options import RunOptions
from autobook.terminal.messages import emit, emit_json, progress, say

if TYPE_CHECKING:
    from autobook.options.config_file import Config


@click.command()
@click.argument("file", type=kinds.PATH, default="autobook.toml")
def init(file: Path) -> None:
    """Write FILE (autobook.toml) for the engines that are installed."""
    from autobook.runs.starter import write_starter

    found = write_starter(file)
    say(f"found {', '.join(found)}" if found else "found no engines, so the file uses builtin")
    say(f"wrote {file}; put your own engine in it, then try `autobook run --dry-run`")


@click.command()
@config_argument
@takes(RunOptions)
@json_option
def run(config: "Config", options: RunOptions, as_json: bool) -> None:
    """Build the book of FILE (autobook.toml), measure it on fresh games, and write a report.

    Options replace the file's values. Run the same command again to resume, or with a longer
    --time to build on.
    """
    from autobook.runs import run as job
    from autobook.runs import text as view
    from autobook.runs.result import Tryout
    from autobook.terminal.signals import stop_on_signals

    update = None

    def show(played: int, seconds_left: float, note: str) -> None:
        nonlocal update
        update = update or stack.enter_context(progress(None, seconds_left, "games"))
        update(played, note)

    with stop_on_signals() as stop, contextlib.ExitStack() as stack:
        try:
            result = job.run(config, options, stop, show)
        except StoppedError:
            if not options.dry_run:
                say("stopped; the same command resumes")
            raise
    if as_json:
        emit_json(result.as_json())
    else:
        text = view.tryout_text(result) if isinstance(result, Tryout) else view.result_text(result)
        emit(text + "\n")
