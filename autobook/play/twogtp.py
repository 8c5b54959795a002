"""Playing a game out with GoGui's gogui-twogtp instead of our own runner."""

import shlex
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from sgfmill import sgf

from autobook.engines.player import START_SECONDS, Engine
from autobook.engines.process import Process
from autobook.errors import EngineStartError, IllegalMoveError
from autobook.formats.sgf_write import game_text
from autobook.go.game import Game
from autobook.go.grid import COLOUR_LETTERS, PASS
from autobook.play.game import move_limit
from autobook.play.scoring import Verdict, resignation, score


def _gogui_command(engine: Engine) -> str:
    """GoGui splits commands itself, and understands only double quotes."""
    words = engine.spec.arguments()
    if any('"' in word or word.endswith("\\") for word in words):
        raise EngineStartError(f"gogui-twogtp cannot take the quotes in {engine.spec.command!r}")
    return " ".join(f'"{word}"' for word in words)


def play_with_twogtp(
    program: str,
    game: Game,
    players: Sequence[Engine],
    referee: Engine | None,
    timeout: float,
    stopped: Callable[[], bool],
) -> Verdict:
    """Continue `game` in place. The moves are checked, and scored, as in our own runner."""
    settings = players[0].settings
    with tempfile.TemporaryDirectory(prefix="autobook-") as name:
        folder = Path(name)
        # Every SGF file in the openings folder is an opening, so results go elsewhere.
        (folder / "openings").mkdir()
        (folder / "openings" / "0.sgf").write_text(game_text(settings, tuple(game.moves)))
        options = {
            "-black": _gogui_command(players[0]),
            "-white": _gogui_command(players[1]),
            "-size": settings.size,
            "-komi": f"{settings.komi:g}",
            "-games": 1,
            "-maxmoves": move_limit(settings),
            "-openings": folder / "openings",
            "-sgffile": folder / "game",
        }
        words = [str(word) for option in options.items() for word in option]
        # It has no timeout of its own; with -verbose, silence means a hung engine.
        process = Process(f"{program} {shlex.join(['-auto', '-verbose', *words])}", stopped)
        process.command = program
        try:
            status = process.run(timeout + min(START_SECONDS, 10 * timeout))
        finally:
            process.close(politely=False)
        try:
            record = sgf.Sgf_game.from_bytes((folder / "game-0.sgf").read_bytes())
            *_, heading, row = (folder / "game.dat").read_text(errors="replace").splitlines()
            table = dict(zip(heading.split("\t"), row.split("\t"), strict=False))
            result, failed, message = table["RES_B"], table["ERR"] != "0", table.get("ERR_MSG")
        except (OSError, ValueError, KeyError):
            raise process.failure(f"exited with status {status} and left no game") from None
    points = [node.get_move() for node in record.get_main_sequence()]
    moves = [PASS if p is None else p[0] * settings.size + p[1] for colour, p in points if colour]
    try:
        for move in moves[len(game.moves) :]:
            game.play(move)
    except IllegalMoveError as error:
        raise process.failure(f"let an illegal move through: {error}") from None
    if failed and len(game.moves) < move_limit(settings):
        raise process.failure(f"reported: {message}")
    if result in ("B+R", "W+R"):
        return resignation(1 - COLOUR_LETTERS.index(result[0]))
    return score(settings, game, players, referee)
