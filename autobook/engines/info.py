"""The `info move ...` reports of Leela Zero, which Pachi and KataGo also write."""

import contextlib
import re
import time

from autobook.book.analysis import Analysis, Weights
from autobook.engines.output import printable
from autobook.engines.player import Engine
from autobook.engines.process import FENCE
from autobook.engines.weights import by_move, number, searched
from autobook.errors import AutobookError, RefusalError
from autobook.go.game import Game
from autobook.go.grid import Grid

#: For each unit of effort, `lz-analyze` runs for so many visits, or else so many seconds.
VISITS, SECONDS = 500, 2.0
#: How many times longer we wait for its first report.
FIRST_REPORT_FACTOR = 10
#: Pachi keeps this setting when it plays, and a shorter one would change its timing.
CENTISECONDS = 10

_FIELD = re.compile(r"\b(move|visits|winrate|scoreLead|prior|isSymmetryOf) (\S+)")

Fields = dict[str, str]


def parse_report(line: str) -> tuple[list[Fields], Fields]:
    """The fields of each move, best first, and those of KataGo's `rootInfo`."""
    moves, _, root = line.partition("rootInfo")
    entries = [dict(_FIELD.findall(part)) for part in moves.split("info ")[1:]]
    return [entry for entry in entries if "move" in entry], dict(_FIELD.findall(root))


def column(grid: Grid, entries: list[Fields], field: str) -> Weights:
    return by_move(grid, [(entry["move"], number(entry.get(field))) for entry in entries])


def report_weights(game: Game, entries: list[Fields]) -> Weights:
    grid = game.position.grid
    # KataGo searches one of a set of mirror images, and repeats its visits for the others.
    originals = [entry for entry in entries if "isSymmetryOf" not in entry]
    return searched(game, column(grid, originals, "visits"), column(grid, entries, "prior"))


def read_lz_report(game: Game, line: str) -> Analysis | None:
    entries, _ = parse_report(line)
    visits = column(game.position.grid, entries, "visits")
    if not visits:
        return None
    rate = number(entries[0].get("winrate"))
    win_rate = rate / 10_000 if rate is not None and 0 <= rate <= 10_000 else None
    return Analysis(report_weights(game, entries), win_rate, None, int(sum(visits.values())))


def lz_analyze(engine: Engine, game: Game, effort: int) -> Analysis | None:
    """None if the engine refuses, or reports nothing in time."""
    engine.show(game.moves)
    process, command = engine.start(), f"lz-analyze {'bw'[game.position.to_move]} {CENTISECONDS}"
    started, analysis = time.monotonic(), None
    deadline = started + min(engine.timeout, FIRST_REPORT_FACTOR * SECONDS * effort)
    try:
        process.send([command])
        while (line := process.read_line(command, deadline)) is not None:
            if line.startswith((b"=", b"?")):
                break
        else:
            raise process.failure(f"did not answer {command!r}")
        # A blank line ends the reply: the engine has refused, or has reached a limit of its own.
        while line:
            if report := read_lz_report(game, printable(line)):
                analysis, deadline = report, min(deadline, started + SECONDS * effort)
            if time.monotonic() > deadline or (analysis and analysis.effort >= VISITS * effort):
                break
            line = process.read_line(command, deadline)
    except AutobookError:
        engine.close(politely=False)
        raise
    # Any command interrupts the search, and the reports before its reply are skipped.
    with contextlib.suppress(RefusalError):
        engine.ask(FENCE)
    return analysis
