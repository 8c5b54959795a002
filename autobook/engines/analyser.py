"""Candidate moves and values from any engine, by the best command that it has."""

import contextlib
import re
import threading
import zlib
from collections.abc import Callable, Sequence
from functools import cached_property

from autobook.book.analysis import Analysis, Identity
from autobook.engines import candidates
from autobook.engines.candidates import number, shortlist
from autobook.engines.dialects import rule_commands
from autobook.engines.info import lz_analyze
from autobook.engines.katago import KataGo
from autobook.engines.pachi import Pachi
from autobook.engines.player import Engine, Query
from autobook.errors import RefusalError
from autobook.go.game import Game
from autobook.go.rules import Scoring

#: `autobook-analyze` may search this many times as long as for a move, for each unit of effort.
SEARCH_FACTOR = 4
#: The most that an engine's `autobook-analyze` must accept.
ASSURED_EFFORT = 4
#: The only komi that Leela Zero's networks know.
LEELA_KOMI = 7.5

Requests = Sequence[tuple[Game, int]]


def read_analysis(game: Game, reply: str) -> Analysis:
    """The reply to `autobook-analyze`. Values that make no sense are dropped."""
    fields = dict(re.findall(r"\b(winrate|score|visits)[ \t]+(\S+)", reply.lower()))
    return Analysis(
        shortlist(game, candidates.parse_pairs(game.position.grid, reply), sum),
        number(fields.get("winrate")),
        number(fields.get("score")),
        int(number(fields.get("visits")) or 0),
    )


def fixed_komi(engine: Engine) -> float | None:
    """The komi that the engine keeps in place of ours, as under `ignoreGTPAndForceKomi`."""
    if engine.settings.ruleset.counted and engine.knows("get_komi"):
        with contextlib.suppress(RefusalError):
            komi = number(engine.ask_at((), "get_komi"))
            return komi if komi is not None and abs(komi - engine.settings.komi) > 0.1 else None
    return None


class GtpAnalyser:
    """Threads take turns with it. A process that has failed is started again by the next call."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._turn = engine, threading.Lock()

    @property
    def warnings(self) -> list[str]:
        return self._engine.warnings

    @cached_property
    def obstacle(self) -> str | None:
        """Why the engine's values would be wrong for this book."""
        engine, settings = self._engine, self._engine.settings
        if self._method is None or not settings.ruleset.counted:
            return None
        if (komi := fixed_komi(engine)) is not None:
            return f"{engine.name} keeps komi {komi:g}, whatever it is told"
        rules = settings.ruleset
        adds_stones = "kgs-rules chinese" in rule_commands(rules, engine.commands)
        if adds_stones and settings.handicap and not rules.compensation:
            return f"{engine.name} adds the handicap to the komi, and {rules.name} rules do not"
        counted = settings.komi + rules.compensation * settings.handicap, rules.scoring
        if engine.name.startswith("Leela Zero") and counted != (LEELA_KOMI, Scoring.AREA):
            return f"{engine.name} values every position for area scoring with komi {LEELA_KOMI}"
        return None

    def identify(self) -> Identity:
        """Start the engine, and check that it takes the book's settings."""
        with self._turn:
            engine = self._engine
            engine.show(())
            gives_values = self._method is not None and not self.obstacle
            # Values are optional in this command, so only an answer tells.
            if gives_values and engine.knows("autobook-analyze") and not engine.spec.is_builtin:
                [answer] = self._analyse([(engine.settings.game(), 1)])
                gives_values = (answer.win_rate, answer.score) != (None, None)
            return engine.identify()._replace(gives_values=gives_values)

    def analyse(self, requests: Requests) -> list[Analysis]:
        """One answer for each position, at that multiple of the engine's configured effort."""
        with self._turn:
            return self._analyse(requests) if requests else []

    def _analyse(self, requests: Requests) -> list[Analysis]:
        method = None if self.obstacle else self._method
        found = method(requests) if method else [None] * len(requests)
        answers = []
        for (game, _), answer in zip(requests, found, strict=True):
            analysis = (answer or Analysis({})).checked(len(game.position.board))
            if not analysis.weights:
                if (seed := self._seed_for(game)) is not None:
                    self._engine.new_game(seed)
                analysis = analysis._replace(weights=candidates.candidates(self._engine, game))
            answers.append(analysis if analysis.effort else analysis._replace(effort=1))
        return answers

    def _seed_for(self, game: Game) -> int | None:
        if not self._engine.knows("set_random_seed"):
            return None
        return 1 + zlib.crc32(repr(game.moves).encode()) % (1 << 30)

    def close(self, *, politely: bool = True) -> None:
        with self._turn:
            self._engine.close(politely=politely)

    @cached_property
    def _method(self) -> Callable[[Requests], list[Analysis | None]] | None:
        engine = self._engine
        if engine.knows("autobook-analyze"):
            return self._autobook_analyze
        if engine.knows("kata-raw-nn"):
            return KataGo(engine).analyse
        if engine.knows("pachi-result") and engine.knows("gogui-winrates"):
            return Pachi(engine).analyse
        if engine.knows("lz-analyze"):
            return lambda requests: [lz_analyze(engine, *request) for request in requests]
        return None

    def _autobook_analyze(self, requests: Requests) -> list[Analysis | None]:
        questions = [
            Query(
                game,
                f"autobook-analyze {'bw'[game.position.to_move]} {effort}",
                SEARCH_FACTOR * effort,
                seed=self._seed_for(game),
            )
            for game, effort in requests
        ]
        answers = self._engine.ask_each(questions, read_analysis)
        for index, (game, effort) in enumerate(requests):
            if answers[index] is None and effort > ASSURED_EFFORT:
                [answers[index]] = self._autobook_analyze([(game, ASSURED_EFFORT)])
        return answers
