"""After any commands, and any crash, the front's board is the engine's or is known to be unsure."""

import os
import re
import shlex
import signal
from pathlib import Path
from random import Random

import pytest

from autobook.book.repertoire import Playable
from autobook.book.settings import Settings
from autobook.go.grid import COLUMNS
from tests.front.support import inside
from tests.support import gnugo, named_by

SEEDS = int(os.environ.get("AUTOBOOK_RANDOM_SESSIONS", "1"))
COMMANDS_A_SESSION = 400
SIZES = (4, 5, 7)
RECORDS = {
    "plain": "(;SZ[5]KM[3.5];B[cc];W[bc];B[];W[cb];B[dd])",
    "handicap": "(;SZ[7]KM[0.5]HA[2]AB[ce][ec];W[dd];B[cc];W[ee])",
    "declared": "(;SZ[7]KM[0.5]HA[2];W[dd];B[cc])",
    "played": "(;SZ[7]KM[0.5]HA[2];B[ce];B[ec];W[dd];B[cc])",
    "setup": "(;SZ[5]KM[7.5]AB[aa][cc]AW[ba]PL[W];W[ab];B[dd])",
    "edited": "(;SZ[5]KM[7.5];B[cc];W[bb];AB[dd])",
    "branches": "(;SZ[5]KM[7.5];B[cc](;W[bb])(;W[dd];B[bb];W[aa]))",
    "illegal": "(;SZ[5]KM[7.5];B[cc];W[cc];B[bb])",
}
#: Each engine gets them all, and refuses those that it lacks.
TEMPLATES = [
    *["play {colour} {vertex}"] * 14,
    *["clear_board", "boardsize {size}", "undo", "genmove {colour}"] * 3,
    *"""play {colour} pass|play {colour} Z99|PLAY {colour} {vertex}|play {colour}|undo 2
    black {vertex}|white {vertex}|playwhite {vertex}|predict {colour} {vertex}
    gogui-play_sequence b {vertex} w {vertex} b {vertex}|gg-undo|gg-undo {count}
    boardsize {size}:{size}|boardsize {size} {size}|boardsize 99|rectangular_boardsize {size} {size}
    rectangular_boardsize {size} {size}|komi 7.5|komi 7.5|komi 7|komi x
    fixed_handicap {count}|place_free_handicap {count}|set_free_handicap {vertex} {vertex}
    set_free_handicap {vertex} pass|set_position|set_position b {vertex} w {vertex} w {vertex}
    gogui-setup b {vertex} w {vertex}|gogui-setup_player {colour}
    loadsgf {record}.sgf|loadsgf {record}.sgf {count}|loadsgf absent.sgf
    genmove_black|genmove_white|genmove_debug {colour}|kgs-genmove_cleanup {colour}
    reg_genmove {colour}|gg_genmove {colour} 1|restricted_genmove {colour} {vertex}
    kata-search {colour}|kata-search_cancellable {colour}|kata-search_analyze {colour}
    lz-genmove_analyze {colour} 10|lz-genmove_analyze 10|kata-genmove_analyze
    genmove_analyze {colour}
    kata-genmove_analyze {colour} ownership true|cgos-genmove_analyze {colour}
    lz-analyze {colour} 10|kata-analyze 10|kata-raw-nn all|trymove {colour} {vertex}|popgo
    orientation 0|clear_cache|kgs-rules chinese|time_left {colour} 100 0|top_moves|nonsense
    """.replace("\n", "|").split("|")[:-1],
]


class FirstMoves(Playable):
    """A book with a move in every position of under three stones."""

    def __init__(self, size):
        self.settings = Settings(size=size)

    def weights(self, game):
        board = game.position.board
        if board.count(0) + board.count(1) >= 3:
            return {}
        return dict.fromkeys(filter(game.allows, self.settings.grid.points), 1.0)


def random_command(rng, size):
    fields = {
        "colour": lambda: rng.choice(["b", "w", "black", "WHITE"]),
        "vertex": lambda: f"{rng.choice(COLUMNS[:size])}{rng.randint(1, size)}",
        "size": lambda: rng.choice(SIZES),
        "count": lambda: rng.randint(0, 4),
        "record": lambda: rng.choice(list(RECORDS)),
    }
    return re.sub(r"{(\w+)}", lambda field: str(fields[field[1]]()), rng.choice(TEMPLATES).strip())


def aborts_pachi(command, board):
    """Pachi exits at an illegal `predict`, and at a handicap that does not fit."""
    name, *words = command.split()
    if name == "predict":
        colour = "bw".index(words[0][0].lower())
        return not (board and board.game_for(colour).allows(board.grid.parse(words[1])))
    if name in ("fixed_handicap", "place_free_handicap"):
        return not board or board.grid.size < 7 or bool(board.turns or board.stones)
    return False


def diagram_of(showboard):
    """The rows, from the bottom."""
    width = len(re.search(r"(?m)^[= ]*(A B[ A-Z]*)$", showboard)[1].split())
    rows = re.findall(r"(?m)^ *\d+ (.*)", showboard)
    return ["".join(re.findall("[.XO]", row.replace("+", "."))[:width]) for row in reversed(rows)]


def drawn(board):
    points, size = "".join("XO."[point] for point in board.game.position.board), board.grid.size
    return [points[start : start + size] for start in range(0, len(points), size)]


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("name", ["GNUGO", "PACHI", "KATAGO", "FUEGO"])
def test_the_fronts_board_never_differs_from_the_engines(name, seed):
    engine = gnugo() if name == "GNUGO" else named_by(f"AUTOBOOK_{name}")
    engine = shlex.join(["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *shlex.split(engine)])
    for stem, text in RECORDS.items():
        Path(f"{stem}.sgf").write_text(text)
    rng, said, history, compared = Random(seed), [], [], 0
    with inside([*map(FirstMoves, SIZES)], engine, said.append) as (session, ask):
        ask("boardsize 5")
        tracker = session.tracker
        for step in range(COMMANDS_A_SESSION):
            command = random_command(rng, tracker.size or 5)
            if tracker.board is None and rng.random() < 0.3:
                command = "clear_board" if tracker.size else "boardsize 5"
            if name == "PACHI" and aborts_pachi(command, tracker.board):
                continue
            history.append(f"{command} -> {ask(command)[:40]!r}")
            if command.startswith("trymove"):
                ask("popgo")  # GNU Go aborts at most commands until then.
            if not tracker.board:
                continue
            if step % 50 == 49:
                os.kill(int(Path("pid").read_text()), signal.SIGKILL)
                history.append("killed")
            showboard, story = ask("showboard"), "\n".join(history[-25:])
            assert drawn(tracker.board) == diagram_of(showboard), story
            if tracker.komi is not None and (komi := ask("get_komi")).startswith("="):
                assert tracker.komi == float(komi[1:]), story
            if tracker.turn is not None and (turn := re.search(r"Next player: (.)", showboard)):
                assert "BW"[tracker.turn] == turn[1], story
            compared += 1
    assert compared > COMMANDS_A_SESSION / 2
    assert any(line.startswith("book move") for line in said)
    assert any("restarting" in line for line in said)
