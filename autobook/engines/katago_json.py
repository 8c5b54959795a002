"""KataGo's JSON analysis engine, which searches many positions at once."""

import threading
import time
from collections.abc import Callable, Sequence
from itertools import count, pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from autobook.book.analysis import Analysis, Identity
from autobook.book.settings import Settings
from autobook.engines.candidates import by_move, policy_weights, searched
from autobook.engines.dialects import katago_rules
from autobook.engines.fingerprint import fingerprint, start_time
from autobook.engines.katago import UNLIMITED
from autobook.engines.process import Process, start_timeout
from autobook.engines.spec import EngineSpec
from autobook.errors import EngineError, EngineStartError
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


_OVERRIDES = {"reportAnalysisWinratesAs": "SIDETOMOVE", "playoutDoublingAdvantage": 0}
_DECODER = msgspec.json.Decoder(_Answer)


def is_json_engine(spec: EngineSpec) -> bool:
    """Whether the command is `katago analysis ...`, perhaps behind a wrapper such as ssh."""
    return any(
        word == "analysis" and "katago" in PureWindowsPath(before).name.lower()
        for before, word in pairwise(spec.words)
    )


class _Batch:
    def __init__(self, size: int, timeout: float) -> None:
        self.answers = [_Answer()] * size
        self.missing, self.timeout = size, timeout


class _Session:
    """One process and its open queries. One of the threads that wait reads for them all."""

    def __init__(self, process: Process, warnings: list[str]) -> None:
        self.process, self._warnings = process, warnings
        self.error: BaseException | None = None
        self._ids = count()
        self._open: dict[str, tuple[_Batch, int]] = {}
        self._changed, self._is_read = threading.Condition(), False

    def ask(self, queries: list[dict[str, Any]], timeout: float) -> list[_Answer]:
        """The timeout is for the wait between two answers, which come in any order."""
        batch = _Batch(len(queries), timeout)
        with self._changed:
            lines = []
            for index, query in enumerate(queries):
                self._open[id_ := str(next(self._ids))] = batch, index
                lines.append(msgspec.json.encode(query | {"id": id_}).decode())
            self.process.send(lines)
            self._changed.wait_for(lambda: not (batch.missing and self._is_read))
            if not batch.missing:
                return batch.answers
            if self.error:
                raise self.error
            self._is_read = True
        try:
            while batch.missing:
                self._deliver(self._next_answer())
        except BaseException as error:
            self.error = error
            raise
        finally:
            with self._changed:
                self._is_read = False
                self._changed.notify_all()
        return batch.answers

    def _deliver(self, answer: _Answer) -> None:
        with self._changed:
            batch, index = self._open.pop(answer.id)
            batch.answers[index] = answer
            batch.missing -= 1
            if not batch.missing:
                self._changed.notify_all()

    def _next_answer(self) -> _Answer:
        process, started = self.process, time.monotonic()
        with self._changed:
            # Queries are searched in order, so the oldest is among those that are running.
            timeout = next(iter(self._open.values()))[0].timeout
        while True:
            line = process.read_line("an analysis query", started + timeout)
            if line is None or time.monotonic() > started + timeout:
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
                if (text := f"{process.name} warns: {answer.warning[:300]}") not in self._warnings:
                    self._warnings.append(text)
            elif answer.id in self._open and not answer.is_during_search:
                return answer


class JsonAnalyser:
    """The batches of several threads are in flight together."""

    obstacle = None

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
        self._session: _Session | None = None
        self._starting = threading.Lock()
        self._identity = spec.identity("KataGo", "")
        #: The visits of a search at its configured limits, which no query reveals but by searching.
        self._visits = 0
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
        }

    def identify(self) -> Identity:
        self._exchange([], 1)
        return self._identity._replace(gives_values=True)

    def analyse(self, requests: Sequence[tuple[Game, int]]) -> list[Analysis]:
        longest = max((effort for _, effort in requests), default=1)
        if longest > 1 and not self._visits:
            [usual] = self._exchange([self._query(self._settings.game(), 1)], 1)
            self._visits = max(1, usual.root_info.visits)
        answers = self._exchange([self._query(*request) for request in requests], longest)
        return [_read(game, answer) for (game, _), answer in zip(requests, answers, strict=True)]

    def close(self, *, politely: bool = True) -> None:
        with self._starting:
            session, self._session = self._session, None
        if session:
            session.process.close(politely=False)  # It has no `quit`.

    def _query(self, game: Game, effort: int) -> dict[str, Any]:
        names, mover = self._settings.grid.names, self._settings.mover
        moves = [[COLOUR_LETTERS[mover(ply)], names[move]] for ply, move in enumerate(game.moves)]
        limits = UNLIMITED | {"maxVisits": self._visits * effort} if effort > 1 else {}
        return self._common | {"moves": moves, "overrideSettings": _OVERRIDES | limits}

    def _exchange(self, queries: list[dict[str, Any]], patience: int) -> list[_Answer]:
        with self._starting:
            if self._session and self._session.error:
                self._session.process.close(politely=False)
                self._session = None
            session = self._session = self._session or self._start()
        return session.ask(queries, self._timeout * patience) if queries else []

    def _start(self) -> _Session:
        started, patient = start_time(), start_timeout(self._timeout)
        process = Process(self._spec, self._stopped, log_folder=self._log_folder)
        session = _Session(process, self.warnings)
        try:
            [answer] = session.ask([{"action": "query_version"}], patient)
            process.name = self._spec.identity("KataGo", answer.version).title
            # One evaluation shows whether it takes our rules, size and komi.
            session.ask([self._query(self._settings.game(), 1) | {"maxVisits": 1}], patient)
        except BaseException as error:
            if isinstance(error, EngineError):
                error.stderr = process.opening_output()
            process.close(politely=False)
            raise
        digest = self._identity.fingerprint or fingerprint(self._spec, process.pid, started)
        self._identity = self._spec.identity("KataGo", answer.version, digest)
        return session


def _read(game: Game, answer: _Answer) -> Analysis:
    grid, root = game.position.grid, answer.root_info
    moves = sorted(answer.move_infos, key=lambda move: move.order)
    visits = by_move(grid, [(move.move, move.visits) for move in moves if not move.is_symmetry_of])
    weights = searched(game, visits, policy_weights(grid, answer.policy))
    analysis = Analysis(weights, root.winrate, root.score_lead, root.visits)
    analysis = analysis.checked(len(grid.points))
    return analysis if analysis.effort else analysis._replace(effort=1)
