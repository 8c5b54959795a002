"""Growing a book without games: the advisor's analysis, and the opponents' real replies."""

import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from random import Random

from autobook.book.opinions import MAX_CANDIDATES, opinion_of
from autobook.book.records import (
    ADVISOR,
    Opinion,
    Record,
    Replies,
    Source,
    Transposition,
    fresh_id,
)
from autobook.building.focus import Focus, starts_after
from autobook.building.planning import Need, Question, plan
from autobook.errors import AutobookError, EngineError, Warn
from autobook.go.grid import PASS, RESIGN, Line
from autobook.go.position import Key
from autobook.model.backup import Aim
from autobook.model.calibration import recalibrate
from autobook.model.graph import BookReader
from autobook.play.backend import MAX_FAILURES, GameRunner
from autobook.store.writer import Writer

#: How the effort is shared between the aims, where there are opponents to ask.
SHARES = {Aim.EXPLORE: 0.45, Aim.DEEPEN: 0.3, Aim.BROADEN: 0.25}
#: A batch costs one sync, and a kill loses it.
BATCH_SECONDS, MAX_BATCH, SEEDED_BATCH = 3.0, 192, 8
#: A batch may always ask this share of what the advisor has answered so far.
BATCH_SHARE = 0.015
#: Beyond the first moves, the engine's own turn needs only its few best candidates.
WIDE_PLIES, OWN_CANDIDATES = 6, 8
#: The calibration is fitted again when the evidence has grown by this factor.
REFIT_GROWTH = 1.5


class Preparation:
    """Shared by all workers."""

    def __init__(
        self,
        writer: Writer,
        advisor: Source,
        opponents: Mapping[int, Source],
        warn: Warn,
        *,
        prefix: Line = (),
        focus: Focus | None = None,
        seed: int | None = None,
        most_positions: int | None = None,
    ) -> None:
        """`opponents` go by their index among the runner's players."""
        self._writer, self._advisor, self._opponents = writer, advisor, opponents
        self._warn, self._focus, self._most_positions = warn, focus, most_positions
        self._starts = starts_after(writer.settings, prefix)
        self._seeded, self._rng = seed is not None, Random(seed)
        self._lock = threading.Lock()
        self._spent = dict.fromkeys(Aim, 0)
        self._batch, self._turn = 2, 0
        self._fitted_at = 0, 0
        #: Questions that made an engine fail when asked alone.
        self._failed: set[Key] = set()
        self._failures_in_a_row = 0
        self._promised = 0
        self.last_failure: EngineError | None = None
        self.asking = self.analyses = self.replies = self.positions = 0

    @property
    def is_complete(self) -> bool:
        return self.positions == self._most_positions

    def step(self, runner: GameRunner) -> int:
        """Ask one batch of questions. Returns how many answers came; 0 if there was none to ask."""
        shares = SHARES if self._opponents else {Aim.BROADEN: 1.0}
        with self._lock:
            for aim in sorted(shares, key=lambda aim: self._spent[aim] / shares[aim]):
                reservation, questions = self._reserve(aim)
                if questions:
                    break
            else:
                return 0
            size = sum(question.replies or 1 for question in questions)
            promised = sum(question.extends for question in questions)
            self._spent[aim] += size
            self._promised += promised
            self.asking += 1
        records: list[Record] = []
        started, failure = time.monotonic(), None
        try:
            for record in self._answers(runner, questions):
                records.append(record)
        except EngineError as error:
            failure = error
        finally:
            self._writer.add(records, reservation)
            with self._lock:
                self._count(records)
                self._promised -= promised
                self.asking -= 1
        with self._lock:
            if failure:
                self._note_failure(failure, questions)
            else:
                self._failures_in_a_row = 0
                self._resize(len(questions), time.monotonic() - started)
            self.calibrate(REFIT_GROWTH)
        return size

    def _reserve(self, aim: Aim) -> tuple[str, list[Question]]:
        most = self._batch
        if self._most_positions is not None:
            most = min(most, self._most_positions - self.positions - self._promised)

        answered = self._writer.book.snapshot().contribution(self._advisor.id).opinions
        least = int(BATCH_SHARE * answered)

        def choose(book: BookReader, taken: Collection[Key]) -> list[Question]:
            if book.weighting.advisor != self._advisor.id:
                return []  # Another run has appointed another, or the user has retired ours.
            starts = self._focus.starts if self._focus else self._starts
            return plan(book, aim, most, {*taken, *self._failed}, starts, least)

        return self._writer.reserve_questions(choose) if most else ("", [])

    def _answers(self, runner: GameRunner, questions: list[Question]) -> Iterator[Record]:
        # Neighbouring lines share their first moves, which engines then need not play again.
        by_need = defaultdict(list)
        for question in sorted(questions, key=lambda question: question.line):
            by_need[question.need].append(question)
        yield from (Transposition(fresh_id(), each.line) for each in by_need[Need.TRANSPOSITION])
        if wanted := by_need[Need.ANALYSIS]:
            analyses = runner.analyse([(each.line, each.effort) for each in wanted])
            for each, analysis in zip(wanted, analyses, strict=True):
                narrow = each.side == each.here.position.to_move and len(each.line) >= WIDE_PLIES
                yield opinion_of(
                    analysis, each.line, each.here, ADVISOR, self._advisor.id,
                    most=OWN_CANDIDATES if narrow else MAX_CANDIDATES, extends=each.extends,
                )  # fmt: skip
        if wanted := by_need[Need.REPLIES]:
            yield from self._ask_opponents(runner, wanted)

    def _ask_opponents(self, runner: GameRunner, questions: list[Question]) -> Iterator[Replies]:
        players, requests = list(self._opponents), list[tuple[int, Line]]()
        with self._lock:
            seed = self._rng.getrandbits(62)
            for question in questions:
                turns = range(self._turn, self._turn + question.replies)
                requests += sorted((players[turn % len(players)], question.line) for turn in turns)
                self._turn = turns.stop
        answers = defaultdict(list)
        for request, move in zip(requests, runner.replies(requests, seed), strict=True):
            answers[request].append(PASS if move == RESIGN else move)
        for (player, line), moves in answers.items():
            yield Replies(fresh_id(), line, tuple(moves), self._opponents[player].id)

    def _count(self, records: list[Record]) -> None:
        for record in records:
            if isinstance(record, Opinion):
                self.analyses += 1
                self.positions += record.extends
            elif isinstance(record, Replies):
                self.replies += len(record.answers)

    def _resize(self, asked: int, seconds: float) -> None:
        # A seeded run must not depend on the clock.
        fitting = SEEDED_BATCH if self._seeded else int(BATCH_SECONDS * asked / seconds)
        self._batch = max(1, min(MAX_BATCH, 2 * self._batch, fitting))

    def _note_failure(self, failure: EngineError, questions: list[Question]) -> None:
        self.last_failure, self._batch = failure, 1
        self._failures_in_a_row += 1
        if len(questions) == 1 and self._failures_in_a_row > 1:
            self._failed.add(questions[0].key)
        if self._failures_in_a_row >= MAX_FAILURES:
            raise self.error(f"{MAX_FAILURES} questions in a row failed")
        self._warn(f"question failed: {failure}\n{failure.stderr}".rstrip())

    def error(self, problem: str) -> AutobookError:
        failure = self.last_failure
        assert failure
        return AutobookError(f"{problem}. In the last, {failure}.\n{failure.stderr}".rstrip())

    @property
    def gave_up(self) -> bool:
        return bool(self._failed)

    def calibrate(self, growth: float = 1.0) -> None:
        """If the replies or the games have grown by that factor since the last time."""
        book = self._writer.book
        overview = book.snapshot()
        replies = sum(each.replies for each in overview.contributions.values())
        evidence = replies, overview.contribution(self._advisor.id).games
        if book.weighting.advisor != self._advisor.id or not any(
            now > growth * before + 20
            for now, before in zip(evidence, self._fitted_at, strict=True)
        ):
            return
        self._fitted_at = evidence
        if calibration := recalibrate(book, overview.forecasts.get(self._advisor.id, [])):
            self._writer.add([calibration])
