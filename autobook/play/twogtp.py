"""Playing a game out with GoGui's gogui-twogtp instead of our own runner."""

import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from sgfmill import sgf

from autobook.engines import launcher
from autobook.engines.player import Engine
from autobook.engines.process import Process, start_timeout
from autobook.engines.spec import join_words
from autobook.errors import IllegalMoveError
from autobook.formats.sgf_write import game_text
from autobook.go.game import Game
from autobook.go.grid import COLOUR_LETTERS, PASS
from autobook.play.game import move_limit
from autobook.play.lineup import EngineSpecs
from autobook.play.scoring import Scorer, Verdict, resignation


def _gogui_command(engine: Engine, plan: Path) -> str:
    """GoGui starts its own processes, so a launcher gives them the rules, set-up and seed."""
    spec = engine.spec
    contents = {
        "arguments": spec.arguments(),
        "folder": None if spec.folder is None else str(spec.folder),
        "environment": dict(spec.environment),
        "commands": engine.commands_for_a_copy(),
    }
    plan.write_text(json.dumps(contents), "utf-8")
    # GoGui splits commands itself, and understands only double quotes.
    return " ".join(f'"{word}"' for word in (sys.executable, "-I", "-S", launcher.__file__, plan))


def play_with_twogtp(
    specs: EngineSpecs,
    game: Game,
    players: Sequence[Engine],
    scorer: Scorer,
    stopped: Callable[[], bool],
) -> Verdict:
    """Continue `game` in place. The moves are checked, and scored, as in our own runner."""
    settings, program = specs.settings, str(specs.twogtp)
    with tempfile.TemporaryDirectory(prefix="autobook-") as name:
        folder = Path(name)
        # Every SGF file in the openings folder is an opening, so results go elsewhere.
        (folder / "openings").mkdir()
        (folder / "openings" / "0.sgf").write_bytes(game_text(settings, tuple(game.moves)).encode())
        options = {
            "-black": _gogui_command(players[0], folder / "black.json"),
            "-white": _gogui_command(players[1], folder / "white.json"),
            "-size": settings.size,
            "-komi": f"{settings.komi:g}",
            "-games": 1,
            "-maxmoves": move_limit(settings),
            "-openings": folder / "openings",
            "-sgffile": folder / "game",
        }
        words = [str(word) for option in options.items() for word in option]
        # It has no timeout of its own; with -verbose, silence means a hung engine.
        command = f"{program} {join_words(['-auto', '-verbose', *words])}"
        process = Process(command, stopped, log_folder=specs.gtp_log)
        process.command = program
        try:
            status = process.run(start_timeout(specs.move_timeout))
        finally:
            process.close(politely=False)
        try:
            record = sgf.Sgf_game.from_bytes((folder / "game-0.sgf").read_bytes())
            *_, heading, row = (folder / "game.dat").read_text("utf-8", "replace").splitlines()
            table = dict(zip(heading.split("\t"), row.split("\t"), strict=False))
            result, failed, message = table["RES_B"], table["ERR"] != "0", table.get("ERR_MSG")
        except (OSError, ValueError, KeyError):
            raise process.failure(f"exited with status {status} and left no game") from None
    points = [node.get_move() for node in record.get_main_sequence()]
    moves = [PASS if p is None else p[0] * settings.size + p[1] for colour, p in points if colour]
    try:
        for move in moves[len(game.moves) :]:
            game.play(move)
            if game.cycled:
                return scorer.score(game, players)
    except IllegalMoveError as error:
        raise process.failure(f"let an illegal move through: {error}") from None
    if failed and len(game.moves) < move_limit(settings):
        raise process.failure(f"reported: {message}")
    if result in ("B+R", "W+R"):
        return resignation(1 - COLOUR_LETTERS.index(result[0]))
    return scorer.score(game, players)
