"""Pachi's values, from searches whose length is a multiple of what its `-t` option sets."""

import contextlib
import math
import re
import statistics
import time
from collections.abc import Sequence
from functools import cached_property

from autobook.book.analysis import Analysis, Weights
from autobook.engines.candidates import RANK_DECAY, by_move, number, query, shortlist
from autobook.engines.info import lz_analyze
from autobook.engines.player import Engine
from autobook.errors import RefusalError
from autobook.go.game import Game
from autobook.go.grid import PASS
from autobook.go.position import EMPTY

MIN_MOVES = 8
#: The share of the weight that goes to moves that Pachi did not list.
UNLISTED_SHARE = 0.15


def read_win_rates(game: Game, reply: str) -> Weights:
    """From `gogui-winrates`: the moves with 100 playouts or more, the most searched first."""
    labels = re.findall(r"^LABEL (\w+) (\d+)", reply, re.MULTILINE)
    # The percentages are rounded, so 0 and 100 are not certainties.
    rates = [(name, min(max(int(percent), 0.25), 99.75) / 100) for name, percent in labels]
    return by_move(game.position.grid, rates)


class Pachi:
    """No command sets the playouts of a search, and only `lz-analyze` lets us count them.

    So `gogui-winrates` gives the usual search, and `lz-analyze` runs for a multiple of its time.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._prepared = engine, 0

    def analyse(self, requests: Sequence[tuple[Game, int]]) -> list[Analysis | None]:
        return [self._analyse(game, effort) for game, effort in requests]

    def _analyse(self, game: Game, effort: int) -> Analysis | None:
        engine = self._engine
        if self._prepared != engine.start().pid:
            # Dynamic komi would bring every value nearer to a half.
            with contextlib.suppress(RefusalError):
                engine.ask("pachi-setoption dynkomi=none")
            self._prepared = engine.start().pid
        seconds, playouts = self._usual_search
        analysis = self._search_for(game, effort, seconds) if effort > 1 else None
        if analysis is None:
            analysis = self._search_as_usual(game, playouts)
        # If no move had enough playouts to be listed, this runs until one has.
        analysis = analysis or self._search_for(game, 1, seconds)
        return analysis and analysis._replace(weights=widened(game, analysis.weights))

    @cached_property
    def _usual_search(self) -> tuple[float, int]:
        """Its seconds, and the playouts that it makes in so long."""
        engine, game = self._engine, self._engine.settings.game()
        times = []
        for _ in range(2):  # The first may load its patterns.
            self._search_as_usual(game, 0)
            times.append(engine.thought)
        started = time.monotonic()
        analysis = self._search_for(game, 1, min(times))
        share = min(times) / (time.monotonic() - started)
        return min(times), round(share * analysis.effort) if analysis else 0

    def _search_as_usual(self, game: Game, playouts: int) -> Analysis | None:
        rates = read_win_rates(game, query(self._engine, game, "gogui-winrates") or "")
        ranks = {move: RANK_DECAY**rank for rank, move in enumerate(rates)}
        if not rates:
            return None
        rate = statistics.fmean(rates.values(), list(ranks.values()))
        return Analysis(shortlist(game, ranks, max), rate, None, playouts)

    def _search_for(self, game: Game, effort: int, seconds: float) -> Analysis | None:
        engine = self._engine
        if not engine.knows("lz-analyze"):
            return None
        if analysis := lz_analyze(engine, game, effort, math.inf, seconds):
            # Its reports leave out the moves with few playouts. This is COLOUR MOVE PLAYOUTS ...
            with contextlib.suppress(RefusalError, IndexError):
                playouts = number(engine.ask("pachi-result").split()[2])
                return analysis._replace(effort=max(analysis.effort, int(playouts or 0)))
        return analysis


def widened(game: Game, weights: Weights) -> Weights:
    """A short search lists few moves. Add the points that lie nearest to the play."""
    position, grid = game.position, game.position.grid
    if not 0 < len(weights) < MIN_MOVES:
        return weights
    focus = [divmod(move, grid.size) for move in (*game.moves[-2:], *weights) if move != PASS]

    def nearness(point: int) -> float:
        row, column = divmod(point, grid.size)
        pull = sum(1 / (1 + (row - r) ** 2 + (column - c) ** 2) for r, c in focus)
        return pull * (0.05, 0.4, 1.0)[min(grid.height(point), 2)]

    listed = {position.identify(move) for move in weights}
    empty = {point: nearness(point) for point in grid.points if position.board[point] == EMPTY}
    ranked = shortlist(game, {point: value for point, value in empty.items() if value}, max)
    extra = [move for move in ranked if position.identify(move) not in listed]
    extra = extra[: MIN_MOVES - len(weights)]
    share = UNLISTED_SHARE * sum(weights.values()) / max(1, len(extra))
    return weights | dict.fromkeys(extra, min(share, RANK_DECAY * min(weights.values())))
