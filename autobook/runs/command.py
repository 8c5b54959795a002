"""`autobook init` and `autobook run`."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from autobook.errors import StoppedError
from autobook.options import shared
from autobook.terminal.messages import emit, emit_json, plain, progress, say

if TYPE_CHECKING:
    from autobook.go.time_control import TimeControl
    from autobook.runs.result import RunProgress

_file_argument = click.argument("file", type=shared.PATH, default="autobook.toml")


@click.command()
@_file_argument
def init(file: Path) -> None:
    """Write FILE (autobook.toml) for the engines that are installed."""
    from autobook.runs.starter import write_starter

    found = write_starter(file)
    say(f"found {', '.join(found)}" if found else "found no engines, so the file uses builtin")
    say(f"wrote {file}; put your own engine in it, then try `autobook run --dry-run`")


@click.command()
@_file_argument
@click.option(
    "--time", "seconds", type=shared.Duration(),
    help="For the whole run: 20m, 8h.  [default: the file's, or 1h]",
)  # fmt: skip
@click.option("--dry-run", is_flag=True, help="Only try the engines, and show the plan.")
@click.option("--workers", type=shared.POSITIVE, help="Games at once.  [default: the file's, or 1]")
@click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster.")
@shared.clock_option
@shared.gtp_log_option
@shared.json_option
def run(
    file: Path,
    seconds: float | None,
    dry_run: bool,
    workers: int | None,
    scheduler: str | None,
    clock: "TimeControl | None",
    gtp_log: Path | None,
    as_json: bool,
) -> None:
    """Build the book of FILE (autobook.toml), measure it on fresh games, and write a report.

    Run the same command again to resume, or with a longer --time to build on.
    """
    from autobook.options.config_file import read_config
    from autobook.runs import run as job
    from autobook.runs import text as view
    from autobook.terminal.signals import stop_on_signals

    config = read_config(file)
    placement = config.placement._replace(
        workers=workers or config.placement.workers,
        scheduler=scheduler or config.placement.scheduler,
    )
    config = replace(
        config, seconds=seconds or config.seconds, placement=placement, clock=clock or config.clock
    )
    with stop_on_signals() as stop, _showing_progress(view.progress_note) as on_progress:
        listener = job.Listener(say, on_progress=on_progress)
        if dry_run:
            tryout = job.try_engines(config, listener, stop, gtp_log)
            data, text = tryout.as_json(), view.tryout_text(tryout)
        else:
            listener = replace(
                listener,
                on_tryout=lambda tryout: say(view.tryout_text(tryout)),
                on_measurement=lambda *found: say(view.measurement_line(*found)),
            )
            try:
                result = job.run(config, listener, stop, gtp_log)
            except StoppedError:
                say("stopped; the same command resumes")
                raise
            data, text = result.as_json(), view.result_text(result)
    if as_json:
        emit_json(data)
    else:
        emit(plain(text) + "\n")


@contextlib.contextmanager
def _showing_progress(
    note: Callable[["RunProgress"], str],
) -> Iterator[Callable[["RunProgress"], None]]:
    update = None

    def show(now: "RunProgress") -> None:
        nonlocal update
        if update is None:
            update = stack.enter_context(progress(None, now.seconds_left, "games"))
        update(now.played, note(now))

    with contextlib.ExitStack() as stack:
        yield show
