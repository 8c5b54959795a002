"""`autobook build`."""

import contextlib
import time
from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import clock, metered, pace, say
from autobook.cli.values import NumberRange
from autobook.errors import AutobookError


@click.command()
@click.argument("engine", metavar="ENGINE_CMD")
@click.argument("opponent", metavar="OPPONENT_CMD")
@shared.bookdir_argument
@click.option("--games", type=click.IntRange(min=0), help="Play exactly this many more games.")
@click.option("--time", "seconds", type=shared.Duration(), help="Start no game after: 90, 20m, 2h.")
@click.option("--opponent", "opponents", multiple=True, metavar="CMD", help="One more opponent.")
@click.option("--advisor", metavar="CMD", help="A stronger engine that suggests candidates.")
@click.option("--line", default="", metavar="MOVES", help='Play every game from here: "E5 C3".')
@click.option(
    "--policy", type=click.Choice(["thompson", "shell"]), default="thompson",
    help="The tree search; shell is the original scripts' UCT.",
)  # fmt: skip
@click.option(
    "--vary", type=NumberRange(0, 1), default=0.2, metavar="SHARE",
    help="How often to replace a reply that the opponent always gives.",
)  # fmt: skip
@click.option("--twogtp", metavar="PATH", help="Play the games with this gogui-twogtp.")
@shared.game_options
@click.option("--depth", type=int, help="Moves of each game that a new book counts.  [default: 30]")
@shared.playing_options
def build(engine: str, opponent: str, bookdir: Path, **options: Any) -> None:
    """Grow ENGINE_CMD's book in BOOKDIR by playing it against OPPONENT_CMD.

    Quote each command. `builtin` is a small engine that needs no installing. Without --games or
    --time the build runs until Ctrl-C. Any number of builds may share one BOOKDIR.
    """
    import shlex

    from autobook.book.settings import Settings
    from autobook.book.tree import main_line
    from autobook.cli.books import parse_line
    from autobook.cli.playing import placement_of, stop_on_signals
    from autobook.go.grid import COLOUR_NAMES
    from autobook.jobs.build import Build, Plan
    from autobook.play.backend import open_backend, run_workers
    from autobook.play.runner import EngineSpecs
    from autobook.search.policy import Shell, Thompson
    from autobook.store.folder import Folder
    from autobook.store.writer import Writer

    wanted = shared.wanted_settings(options)
    if folder := Folder.find(bookdir):
        folder.require(wanted)
    settings = folder.settings if folder else Settings.choose(**wanted)
    prefix = parse_line(settings, [options["line"]])
    if len(prefix) >= settings.depth or (
        settings.ruleset.counted and settings.game(prefix).finished
    ):
        raise AutobookError(f"--line must leave moves to play within the depth of {settings.depth}")
    if options["advisor"] and options["policy"] == "shell":
        raise click.UsageError("the shell policy takes no --advisor")
    twogtp = options["twogtp"]
    if twogtp and not settings.ruleset.counted:
        raise AutobookError(f"gogui-twogtp cannot referee {settings.ruleset.game}; leave it out")
    specs = EngineSpecs(
        settings, (engine, opponent, *options["opponents"]), options["move_timeout"],
        options["referee"], options["advisor"],
        shlex.quote(twogtp) if twogtp and Path(twogtp).exists() else twogtp,
        gtp_log=options["gtp_log"],
    )  # fmt: skip
    policy = Shell() if options["policy"] == "shell" else Thompson(vary=options["vary"])

    with contextlib.ExitStack() as stack:
        stop = stack.enter_context(stop_on_signals())
        backend = open_backend(specs, placement_of(options), stop, say)
        stack.callback(backend.close)
        names = [player.title for player in backend.open().players]
        plan = Plan(
            settings, policy, names, bool(specs.advisor),
            options["games"], options["seconds"], prefix, options["seed"],
        )  # fmt: skip
        writer = stack.enter_context(Writer(bookdir, settings, say))
        if folder and folder.is_shell:
            say(f"converted the shell book; the original is {bookdir / 'shell-original.tar.gz'}")
        say(f"building {bookdir} ({settings.describe()}): {' against '.join(plan.names[:2])}")
        job = Build(plan, writer, stop, say)

        def describe() -> str:
            progress = pace(job.played, plan.games, time.monotonic() - job.started, plan.seconds)
            return f"{progress}, best line: {settings.grid.spell(main_line(writer)) or 'none yet'}"

        with metered(describe) as tick:
            run_workers(backend, job.play_one, stop, tick)
        total = writer.read(()).total.all_games
    if job.proven is not None:
        where = f"after {settings.grid.spell(prefix)}" if prefix else "from the start"
        say(f"proven: {COLOUR_NAMES[job.proven]} wins {where}, so there is nothing left to play")
    voided = f" ({job.voided} more voided)" if job.voided else ""
    elapsed = clock(time.monotonic() - job.started)
    say(f"played {job.played:,} games{voided} in {elapsed}; the book has {total:,}")
