"""The `info move ...` reports of Leela Zero, which Pachi and KataGo also write."""

import contextlib
import math
import re
import time
from collections.abc import Callable

from autobook.book.analysis import Analysis, Weights
from autobook.engines.candidates import by_move, number, searched
from autobook.engines.player import Engine
from autobook.engines.process import FENCE
from autobook.errors import AutobookError, RefusalError
from autobook.go.game import Game
from autobook.go.grid import Grid
from autobook.text import printable

#: For each unit of effort, `lz-analyze` runs for so many visits, or else so many seconds.
VISITS, SECONDS = 500, 2.0
#: A search has ended if its reports show no progress for so many seconds.
STALL_SECONDS = 20.0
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


def lz_analyze(
    engine: Engine, game: Game, effort: int, visits: float = VISITS, seconds: float = SECONDS
) -> Analysis | None:
    command = f"lz-analyze {'bw'[game.position.to_move]} {CENTISECONDS}"
    return stream(engine, game, command, read_lz_report, effort, visits * effort, seconds * effort)


def stream(
    engine: Engine,
    game: Game,
    command: str,
    read: Callable[[Game, str], Analysis | None],
    effort: int,
    visits: float,
    seconds: float = math.inf,
) -> Analysis | None:
    """The last report of a search that we end after so many visits or seconds.

    None if the engine refuses, or reports nothing in time.
    """
    engine.show(game.moves)
    process, timeout = engine.start(), engine.time_for_search(effort)
    # All that a first search is allowed beyond the usual may pass before it reports.
    stall = min(engine.timeout, STALL_SECONDS) + timeout - engine.timeout * effort
    started, analysis = time.monotonic(), None
    deadline, end = started + stall, started + timeout
    try:
        process.send([command])
        while (line := process.read_line(command, end)) is not None:
            if line.startswith((b"=", b"?")):
                break
        else:
            raise process.failure(f"did not answer {command!r}")
        # A blank line ends the reply: the engine has refused, or has reached a limit of its own.
        while line:
            if report := read(game, printable(line.decode(errors="replace"))):
                if analysis is None or report.effort > analysis.effort:
                    deadline = min(time.monotonic() + STALL_SECONDS, started + seconds, end)
                analysis = report
            if time.monotonic() > deadline or (analysis and analysis.effort >= visits):
                break
            line = process.read_line(command, deadline)
    except AutobookError:
        engine.close(politely=False)
        raise
    # Any command interrupts the search, and the reports before its reply are skipped.
    with contextlib.suppress(RefusalError):
        engine.ask(FENCE)
    return analysis
