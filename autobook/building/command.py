"""`autobook build` and `autobook extend`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.building.options import BuildOptions, ExtendOptions
from autobook.go.grid import COLOURS_BY_LETTER
from autobook.options import kinds
from autobook.options.declaring import takes
from autobook.options.from_file import config_option
from autobook.options.groups import bookdir_argument, json_option
from autobook.terminal.messages import emit_json, progress, say, spell_elapsed

if TYPE_CHECKING:
    from autobook.building.build import BuildResult
    from autobook.building.extend import ExtendResult
    from autobook.options.config_file import Config


def _build_defaults(config: "Config") -> dict[str, Any]:
    players = {"engine": config.engine, "opponent": config.opponents[0]}
    return players | {"bookdir": config.book, "advisor": config.advisor, "referee": config.referee}


def _extend_defaults(config: "Config") -> dict[str, Any]:
    advisor = config.advisor or config.engine
    return {"bookdir": config.book, "advisor": advisor, "opponents": config.opponents}


@click.command()
@click.argument("engine", type=kinds.ENGINE, metavar="ENGINE_CMD")
@click.argument("opponent", type=kinds.ENGINE, metavar="OPPONENT_CMD")
@bookdir_argument
@config_option(_build_defaults)
@takes(BuildOptions)
@json_option
def build(
    engine: str,
    opponent: kinds.EngineCommand,
    bookdir: Path,
    config: "Config | None",
    options: BuildOptions,
    as_json: bool,
) -> None:
    """Grow ENGINE_CMD's book in BOOKDIR against OPPONENT_CMD.

    Quote each command. `builtin` is a small engine that needs no installing. Without --games or
    --time the build runs until Ctrl-C. Any number of builds may share one BOOKDIR.
    """
    from autobook.building.build import run_build
    from autobook.terminal.signals import stop_on_signals

    opponents = config.opponents if config and opponent is config.opponents[0] else (opponent,)
    with stop_on_signals() as stop, progress(options.games, options.seconds, "games") as update:
        result = run_build(
            (engine, *opponents), bookdir, options, stop=stop,
            on_progress=lambda so_far: update(so_far.played, _progress_note(so_far)),
        )  # fmt: skip
    _summarise(result, options.line)
    if as_json:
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
        winner = COLOURS_BY_LETTER[result.proven]
        say(f"proven: {winner} wins {where}, so there is nothing left to play")
    if result.analysed:
        say(f"prepared with {result.analysed:,} values and {result.replies:,} replies")
    voided = f" ({result.voided} more voided)" if result.voided else ""
    elapsed = spell_elapsed(result.seconds)
    say(f"played {result.played:,} games{voided} in {elapsed}; the book has {result.games:,}")


@click.command()
@click.argument("advisor", type=kinds.ENGINE, metavar="ADVISOR_CMD")
@bookdir_argument
@config_option(_extend_defaults)
@takes(ExtendOptions)
@json_option
def extend(advisor: str, bookdir: Path, options: ExtendOptions, as_json: bool, **_: object) -> None:
    """Grow BOOKDIR with an advisor's moves in the likeliest positions. No games are played.

    Give the book's own advisor, or vouch for one with --trust, which also starts a new
    book. Without --opponent it widens the book for opponents that it has never met.
    """
    from autobook.building.extend import run_extend
    from autobook.terminal.signals import stop_on_signals

    limits = options.positions, options.seconds
    with stop_on_signals() as stop, progress(*limits, "positions") as show:
        result = run_extend(
            advisor, bookdir, options, stop=stop,
            on_progress=lambda so_far: show(so_far.positions, _second_looks(so_far)),
        )  # fmt: skip
    if result.exhausted:
        say("no position is left within the book's depth; an advisor that ranks more finds more")
    looks = f", and {_second_looks(result)}," if result.analysed > result.positions else ""
    say(f"added {result.positions:,} positions{looks} in {spell_elapsed(result.seconds)}")
    if as_json:
        emit_json(asdict(result))


def _second_looks(result: "ExtendResult") -> str:
    again = result.analysed - result.positions
    return f"looked again at {again:,}" if again else ""
