"""`autobook build` and `autobook extend`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.options import shared
from autobook.options.from_file import build_defaults, config_option, extend_defaults
from autobook.options.kinds import NumberRange
from autobook.terminal.messages import clock, emit_json, progress, say

if TYPE_CHECKING:
    from autobook.building.build import BuildResult

_depth_option = click.option(
    "--depth", type=int, help="Moves of each game that a new book counts.  [default: 30]"
)


@click.command()
@click.argument("engine", type=shared.ENGINE, metavar="ENGINE_CMD")
@click.argument("opponent", type=shared.ENGINE, metavar="OPPONENT_CMD")
@shared.bookdir_argument
@config_option(build_defaults)
@click.option("--games", type=click.IntRange(min=0), help="Play exactly this many more games.")
@click.option("--time", "seconds", type=shared.Duration(), help="Start nothing after: 90, 20m, 2h.")
@click.option("--opponent", "opponents", multiple=True, metavar="CMD", help="One more opponent.")
@click.option(
    "--advisor", type=shared.ENGINE, metavar="CMD",
    help="A stronger engine, for candidates and values.  [default: the engine, if it gives values]",
)  # fmt: skip
@click.option(
    "--prepare", type=NumberRange(0, 1, max_open=True), metavar="SHARE",
    help="The time for values and replies; 0 plays only games.  [default: the build decides]",
)  # fmt: skip
@click.option("--line", default="", metavar="MOVES", help='Play every game from here: "E5 C3".')
@click.option(
    "--from", "from_games", type=click.Path(exists=True, path_type=Path), multiple=True,
    metavar="SOURCE", help="Work on the lines of these games, lost ones first. May be repeated.",
)  # fmt: skip
@click.option(
    "--as-engine", metavar="NAME", multiple=True, help="The engine's name in those games."
)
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
@_depth_option
@shared.clock_option
@shared.playing_options
@shared.json_option
def build(engine: str, opponent: str, bookdir: Path, **options: Any) -> None:
    """Grow ENGINE_CMD's book in BOOKDIR against OPPONENT_CMD.

    Quote each command. `builtin` is a small engine that needs no installing. Without --games or
    --time the build runs until Ctrl-C. Any number of builds may share one BOOKDIR.
    """
    from autobook.building.build import BuildOptions, run_build
    from autobook.options.playing import job_options
    from autobook.terminal.signals import stop_on_signals

    if options["policy"] == "shell" and (options["advisor"] or options["prepare"]):
        raise click.UsageError("the shell policy takes no --advisor, and does not --prepare")
    config, opponents = options["config"], (opponent,)
    if config and opponent is config.opponents[0]:
        opponents = config.opponents
    players = engine, *opponents, *options["opponents"]
    chosen = BuildOptions(**job_options(BuildOptions, options))
    with stop_on_signals() as stop, progress(chosen.games, chosen.seconds, "games") as update:
        result = run_build(
            players, bookdir, chosen, warn=say, stop=stop,
            on_progress=lambda so_far: update(so_far.played, _progress_note(so_far)),
        )  # fmt: skip
    _summarise(result, chosen.line)
    if options["as_json"]:
        emit_json(asdict(result))


def _progress_note(result: "BuildResult") -> str:
    parts = []
    if result.engine_score is not None:
        parts.append(f"wins {result.engine_score:.0%}")
    if result.analysed:
        parts.append(f"{result.analysed:,} values")
    if result.book_moves:
        parts.append(f"lasts {result.book_moves:.1f} moves")
    return ", ".join([*parts, f"best line: {' '.join(result.best_line) or 'none yet'}"])


def _summarise(result: "BuildResult", line: str) -> None:
    if result.proven:
        where = f"after {line.upper()}" if line else "from the start"
        winner = "Black" if result.proven == "B" else "White"
        say(f"proven: {winner} wins {where}, so there is nothing left to play")
    if result.analysed:
        say(f"prepared with {result.analysed:,} values and {result.replies:,} replies")
    voided = f" ({result.voided} more voided)" if result.voided else ""
    elapsed = clock(result.seconds)
    say(f"played {result.played:,} games{voided} in {elapsed}; the book has {result.games:,}")


@click.command()
@click.argument("advisor", type=shared.ENGINE, metavar="ADVISOR_CMD")
@shared.bookdir_argument
@config_option(extend_defaults)
@click.option("--positions", type=shared.POSITIVE, default=20_000, help="How many more to add.")
@click.option("--time", "seconds", type=shared.Duration(), help="Stop after: 90, 20m, 2h.")
@click.option(
    "--opponent", "opponents", type=shared.ENGINE, multiple=True, metavar="CMD",
    help="Ask this engine for its replies; repeat it for more.",
)  # fmt: skip
@click.option("--trust", is_flag=True, help="Vouch for the advisor, so that no games are needed.")
@shared.game_options
@_depth_option
@shared.clock_option
@shared.playing_options
@shared.json_option
def extend(advisor: str, bookdir: Path, **options: Any) -> None:
    """Grow BOOKDIR with an advisor's moves in the likeliest positions. No games are played.

    Give the advisor that the book trusts, or vouch for one with --trust, which also starts a new
    book. Without --opponent it widens the book for opponents that it has never met.
    """
    from autobook.building.extend import ExtendOptions, run_extend
    from autobook.options.playing import job_options
    from autobook.terminal.signals import stop_on_signals

    if options["referee"]:
        raise click.UsageError("extend plays no games, so it takes no --referee")
    chosen = ExtendOptions(**job_options(ExtendOptions, options))
    with stop_on_signals() as stop, progress(chosen.positions, chosen.seconds, "positions") as show:
        result = run_extend(
            advisor, bookdir, chosen, warn=say, stop=stop,
            on_progress=lambda so_far: show(so_far.positions, ""),
        )  # fmt: skip
    if result.exhausted:
        say("no position is left within the book's depth; an advisor that ranks more finds more")
    say(f"added {result.positions:,} positions in {clock(result.seconds)}")
    if options["as_json"]:
        emit_json(asdict(result))
