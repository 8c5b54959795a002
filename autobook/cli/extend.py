"""`autobook extend`."""

import contextlib
import time
from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import clock, metered, pace, say
from autobook.errors import AutobookError


@click.command()
@click.argument("advisor", metavar="ADVISOR_CMD")
@shared.bookdir_argument
@click.option("--positions", type=shared.POSITIVE, default=20_000, help="How many more to add.")
@click.option("--time", "seconds", type=shared.Duration(), help="Stop after: 90, 20m, 2h.")
@click.option("--workers", type=shared.POSITIVE, default=1, help="Advisors at once.")
@click.option(
    "--move-timeout", type=shared.Duration(), default="300", metavar="SECONDS",
    help="An advisor that takes longer is restarted.",
)  # fmt: skip
def extend(advisor: str, bookdir: Path, **options: Any) -> None:
    """Widen BOOKDIR for opponents that its build never met. No games are played.

    The advisor fills the positions outside the book that are likeliest to come up. Give the
    command that `build --advisor` had: its games must have shown that those moves win more.
    """
    from autobook.cli.books import pool_of, read_records
    from autobook.cli.playing import stop_on_signals
    from autobook.jobs.extend import Extend
    from autobook.play.backend import LocalBackend, run_workers
    from autobook.play.runner import EngineSpecs
    from autobook.search.frontier import Frontier
    from autobook.search.picking import Picker
    from autobook.store.folder import Folder
    from autobook.store.writer import Writer

    folder = Folder.open(bookdir)
    picker = Picker(pool_of(folder, read_records(folder)))
    if not picker.trusted:
        raise AutobookError(
            f"the games in {bookdir} have not shown that an advisor's moves suit this engine; "
            "build with --advisor until `autobook status` says that it is trusted"
        )
    specs = EngineSpecs(folder.settings, (advisor,), options["move_timeout"])
    positions, seconds = options["positions"], options["seconds"]
    with contextlib.ExitStack() as stack:
        stop = stack.enter_context(stop_on_signals())
        backend = LocalBackend(specs, options["workers"], stop, say)
        stack.callback(backend.close)
        say(f"extending {bookdir} with {backend.open().players[0].title}")
        writer = stack.enter_context(Writer(bookdir, folder.settings, say))
        job = Extend(Frontier(picker), writer.add, positions, seconds)
        stack.callback(job.save)

        def describe() -> str:
            return pace(job.added, positions, time.monotonic() - job.started, seconds, "positions")

        with metered(describe) as tick:
            run_workers(backend, job.ask_one, stop, tick)
    if job.exhausted:
        say("no position is left within the book's depth; an advisor that ranks more finds more")
    say(f"added {job.added:,} positions in {clock(time.monotonic() - job.started)}")
