"""KataGo's JSON analysis engine, which searches a whole batch of positions at once."""

import json
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any

import msgspec

from autobook.book.analysis import Analysis, Identity
from autobook.book.settings import Settings
from autobook.engines.candidates import policy_weights
from autobook.engines.fingerprint import fingerprint, start_time
from autobook.engines.greeting import start_timeout
from autobook.engines.process import Process
from autobook.engines.rule_commands import katago_rules
from autobook.engines.spec import EngineSpec
from autobook.engines.weights import by_move, searched
from autobook.errors import AutobookError, EngineError, EngineStartError
from autobook.go.game import Game
from autobook.go.grid import COLOUR_LETTERS


class _Move(msgspec.Struct, rename="camel"):
    move: str
    visits: int
    order: int
    is_symmetry_of: str | None = None


class _Root(msgspec.Struct, rename="camel"):
    visits: int = 0
    winrate: float | None = None
    score_lead: float | None = None


class _Answer(msgspec.Struct, rename="camel"):
    id: str = ""
    error: str = ""
    warning: str = ""
    version: str = ""
    is_during_search: bool = False
    move_infos: list[_Move] = []
    root_info: _Root = msgspec.field(default_factory=_Root)
    policy: list[float] = []


_DECODER = msgspec.json.Decoder(_Answer)


def is_json_engine(spec: EngineSpec) -> bool:
    """Whether the command is `katago analysis ...`, perhaps behind a wrapper such as ssh."""
    return any(
        word == "analysis" and "katago" in PurePath(before).name.lower()
        for before, word in pairwise(spec.words)
    )


class JsonAnalyser:
    def __init__(
        self,
        spec: EngineSpec,
        settings: Settings,
        timeout: float,
        stopped: Callable[[], bool] = bool,
        log_folder: Path | None = None,
    ) -> None:
        if not settings.ruleset.counted:
            raise EngineStartError(f"KataGo's analysis engine cannot play {settings.ruleset.game}")
        if spec.setup:
            raise EngineStartError(f"{spec.command!r} speaks JSON, so it takes no GTP commands")
        self._spec, self._settings, self._timeout = spec, settings, timeout
        self._stopped, self._log_folder = stopped, log_folder
        self._process: Process | None = None
        self._identity = spec.identity("KataGo", "")
        self._asked = 0
        self.warnings: list[str] = []
        self._common = {
            "boardXSize": settings.size,
            "boardYSize": settings.size,
            "komi": settings.komi,
            "rules": katago_rules(settings.ruleset),
            "initialStones": [["B", settings.grid.names[stone]] for stone in settings.stones],
            "initialPlayer": COLOUR_LETTERS[settings.start.to_move],
            "includePolicy": True,
            "analysisPVLen": 1,
            "overrideSettings": {"reportAnalysisWinratesAs": "SIDETOMOVE"},
        }

    def identify(self) -> Identity:
        # One evaluation shows whether it takes our rules, size and komi.
        self._exchange([self._query(self._settings.game()) | {"maxVisits": 1}])
        assert self._process
        digest = fingerprint(self._spec, self._process._child.pid, self._started)
        return self._spec.identity(*self._identity[:2], digest)._replace(gives_values=True)

    def analyse(self, requests: Sequence[tuple[Game, int]]) -> list[Analysis]:
        """Each search has the visits that the user configured, whatever the effort."""
        answers = self._exchange([self._query(game) for game, _ in requests])
        return [_read(game, answer) for (game, _), answer in zip(requests, answers, strict=True)]

    def close(self, *, politely: bool = True) -> None:
        process, self._process = self._process, None
        if process:
            process.close(politely=False)  # It has no `quit`.

    def _query(self, game: Game) -> dict[str, Any]:
        names, mover = self._settings.grid.names, self._settings.mover
        moves = [[COLOUR_LETTERS[mover(ply)], names[move]] for ply, move in enumerate(game.moves)]
        return self._common | {"moves": moves}

    def _exchange(self, queries: list[dict[str, Any]]) -> list[_Answer]:
        try:
            if self._process is None:
                self._started = start_time()
                self._process = Process(self._spec, self._stopped, log_folder=self._log_folder)
                self._greet(self._process)
            return self._collect(self._process, queries, self._timeout) if queries else []
        except AutobookError:
            self.close()
            raise

    def _greet(self, process: Process) -> None:
        query = {"action": "query_version"}
        try:
            [answer] = self._collect(process, [query], start_timeout(self._timeout))
        except EngineError as error:
            error.stderr = process.opening_output()
            raise
        self._identity = self._spec.identity("KataGo", answer.version)
        process.name = self._identity.title

    def _collect(
        self, process: Process, queries: list[dict[str, Any]], timeout: float
    ) -> list[_Answer]:
        """Answers come in any order. The timeout is for the wait between two of them."""
        ids = [str(self._asked + number) for number in range(len(queries))]
        self._asked += len(queries)
        process.send([json.dumps(q | {"id": id_}) for q, id_ in zip(queries, ids, strict=True)])
        answers: dict[str, _Answer] = {}
        waiting, deadline = set(ids), time.monotonic() + timeout
        while waiting:
            line = process.read_line("an analysis query", deadline)
            if line is None or time.monotonic() > deadline:
                raise process.failure(f"did not answer a query within {timeout:g} seconds")
            if not line.startswith(b"{"):
                process.keep_for_errors(line)
                continue
            try:
                answer = _DECODER.decode(line)
            except msgspec.DecodeError as error:
                raise process.failure(f"sent an answer that we cannot read: {error}") from None
            if answer.error:
                raise process.failure(f"refused a query: {answer.error[:200]}")
            if answer.warning:
                self._note(f"{self._identity.title} warns: {answer.warning[:300]}")
            elif answer.id in waiting and not answer.is_during_search:
                waiting.remove(answer.id)
                answers[answer.id], deadline = answer, time.monotonic() + timeout
        return [answers[id_] for id_ in ids]

    def _note(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def _read(game: Game, answer: _Answer) -> Analysis:
    grid, root = game.position.grid, answer.root_info
    moves = sorted(answer.move_infos, key=lambda move: move.order)
    visits = by_move(grid, [(move.move, move.visits) for move in moves if not move.is_symmetry_of])
    weights = searched(game, visits, policy_weights(grid, answer.policy))
    return Analysis(weights, root.winrate, root.score_lead, root.visits)
