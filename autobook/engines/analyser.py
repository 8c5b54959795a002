"""Candidate moves and values from any engine, by the best command that it has."""

import re
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Protocol

from autobook.book.analysis import Analysis, Identity
from autobook.engines import candidates, pachi
from autobook.engines.info import lz_analyze
from autobook.engines.katago import KataGo
from autobook.engines.player import Engine
from autobook.engines.weights import number, shortlist
from autobook.go.game import Game

MAX_EFFORT = 4
#: `autobook-analyze` may search this many times as long as for a move, for each unit of effort.
SEARCH_FACTOR = 4


class Analyser(Protocol):
    @property
    def warnings(self) -> list[str]: ...

    def identify(self) -> Identity:
        """Start the engine, and check that it takes the book's settings."""

    def analyse(self, requests: Sequence[tuple[Game, int]]) -> list[Analysis]:
        """One answer for each position and its effort, from 1 to MAX_EFFORT."""

    def close(self, *, politely: bool = True) -> None: ...


def read_analysis(game: Game, reply: str) -> Analysis:
    """The reply to `autobook-analyze`. Values that make no sense are dropped."""
    fields = dict(re.findall(r"\b(winrate|score|visits)[ \t]+(\S+)", reply.lower()))
    rate, visits = number(fields.get("winrate")), number(fields.get("visits"))
    return Analysis(
        shortlist(game, candidates.parse_pairs(game.position.grid, reply), sum),
        rate if rate is not None and 0 <= rate <= 1 else None,
        number(fields.get("score")),
        max(0, int(visits or 0)),
    )


class GtpAnalyser:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def warnings(self) -> list[str]:
        return self._engine.warnings

    def identify(self) -> Identity:
        engine = self._engine
        engine.show(())
        gives_values = self._method is not None
        # Values are optional in this command, so only an answer tells.
        if engine.knows("autobook-analyze") and not engine.spec.is_builtin:
            answer = self._autobook_analyze(engine.settings.game(), 1)
            gives_values = answer is not None and (answer.win_rate, answer.score) != (None, None)
        return engine.identify()._replace(gives_values=gives_values)

    def analyse(self, requests: Sequence[tuple[Game, int]]) -> list[Analysis]:
        answers = []
        for game, effort in requests:
            if self._engine.knows("set_random_seed"):
                # The answer then does not depend on what was asked before.
                self._engine.new_game(1 + zlib.crc32(repr(game.moves).encode()) % (1 << 30))
            answers.append(self._analyse_one(game, effort))
        return answers

    def _analyse_one(self, game: Game, effort: int) -> Analysis:
        analysis = self._method(game, min(max(effort, 1), MAX_EFFORT)) if self._method else None
        if analysis is None:
            return Analysis(candidates.candidates(self._engine, game))
        if not analysis.weights:
            return analysis._replace(weights=candidates.candidates(self._engine, game))
        return analysis

    def close(self, *, politely: bool = True) -> None:
        self._engine.close(politely=politely)

    @cached_property
    def _method(self) -> Callable[[Game, int], Analysis | None] | None:
        engine = self._engine
        if engine.knows("autobook-analyze"):
            return self._autobook_analyze
        if engine.knows("kata-raw-nn"):
            return KataGo(engine).analyse
        if engine.knows("pachi-result") and engine.knows("gogui-winrates"):
            return self._pachi
        if engine.knows("lz-analyze"):
            return partial(lz_analyze, engine)
        return None

    def _autobook_analyze(self, game: Game, effort: int) -> Analysis | None:
        command = f"autobook-analyze {{letter}} {effort}"
        reply = candidates.query(self._engine, game, command, SEARCH_FACTOR * effort)
        return None if reply is None else read_analysis(game, reply)

    def _pachi(self, game: Game, effort: int) -> Analysis | None:
        analysis = pachi.analyse(self._engine, game, effort)
        if analysis is None and self._engine.knows("lz-analyze"):
            # No move had enough playouts to be listed, and this search runs until one has.
            analysis = lz_analyze(self._engine, game, 1)
            return analysis and analysis._replace(weights=pachi.widened(game, analysis.weights))
        return analysis
