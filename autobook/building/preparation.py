"""Growing a book without games: the advisor's analysis, and the opponents' real replies.

Each step plans, asks and writes in turn. Several threads take steps at once, so the advisor is
answering one batch while the last is written and the next is planned.
"""

import contextlib
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random

from autobook.book.analysis import Analysis
from autobook.book.opinions import MAX_CANDIDATES, opinion_of
from autobook.book.records import (
    ADVISOR,
    Milestone,
    Record,
    Replies,
    Source,
    Transposition,
    fresh_id,
)
from autobook.building.calibration import Calibrator
from autobook.building.focus import Start
from autobook.building.planning import Planner, Question
from autobook.errors import EngineError, StoppedError
from autobook.go.grid import PASS, RESIGN, Line
from autobook.go.position import Key
from autobook.model.graph import PositionGraph
from autobook.model.stats import chance
from autobook.play.advisor import Pace
from autobook.play.runner import Runner
from autobook.store.writer import Writer

#: The wait for the next milestone is this share of the run so far, within these seconds.
SPACING, LEAST_SECONDS, MOST_SECONDS = 0.05, 1.0, 120.0

#: The planner gives up its locks after so many positions, and waits while so many replies are due.
MAX_VISITS, MAX_BACKLOG = 2000, 2000
#: Beyond the first moves, the engine's own turn needs only its few best candidates.
WIDE_PLIES, OWN_CANDIDATES = 6, 8
#: While one waits for its answers, the other writes and plans.
THREADS_PER_ADVISOR = 2
#: How long a thread with nothing to do waits before it looks again.
IDLE_SECONDS = 0.05

Analyse = Callable[[Sequence[tuple[Line, int]]], list[Analysis]]


class Milestones:
    """Notes now and then what the book promises, for the page's charts. Threads may share it."""

    def __init__(self) -> None:
        self._started = self._last = self._due = time.monotonic()
        self._lock = threading.Lock()

    def next(self, book: PositionGraph) -> Milestone | None:
        """None until one is due, and while the book has no values."""
        summary, fit = book.find(book.settings.start).summary, book.weighting.calibration
        with self._lock:
            if (now := time.monotonic()) < self._due or summary.lead is None:
                return None
            seconds, self._last = now - self._last, now
            self._due = now + min(MOST_SECONDS, max(LEAST_SECONDS, SPACING * (now - self._started)))
        value = best_play = book_moves = 0.0
        for offset, outlook in zip(fit.offsets, summary.outlooks, strict=True):
            start = offset + fit.bonus * outlook.length
            value += chance(start + outlook.expected / fit.scale) / 2
            best_play += chance(start + outlook.best_play / fit.scale) / 2
            book_moves += outlook.length / 2
        values = book.overview.total.values
        figures = round(value, 4), round(best_play, 4), round(book_moves, 2)
        return Milestone(fresh_id(), round(time.time(), 2), round(seconds, 2), values, *figures)


def _take(queue: deque[Question], size: int, room: int | None = None) -> list[Question]:
    """A batch of about that many answers. `room` is the most new positions."""
    batch, cost = list[Question](), 0
    while queue and cost < size and (room is None or room > 0):
        batch.append(question := queue.popleft())
        cost += question.effort + question.replies
        room = room and room - question.is_new
    return batch


class Preparation:
    """Shared by all threads."""

    def __init__(
        self,
        writer: Writer,
        advisor: Source,
        analyse: Analyse,
        opponents: Mapping[int, Source],
        starts: Callable[[], Sequence[Start]],
        *,
        safety: float,
        seed: int | None = None,
        most_positions: int | None = None,
    ) -> None:
        """`opponents` go by their index among the runner's players."""
        self._writer, self._advisor, self._analyse = writer, advisor, analyse
        self._opponents, self._most_positions = opponents, most_positions
        self.planner = Planner(advisor.id, starts, safety, has_opponents=bool(opponents))
        self._calibrator, self._milestones = Calibrator(advisor.id), Milestones()
        self._calibrating = threading.Lock()
        self._rng, self._turn = Random(seed), 0
        self._changed = threading.Condition()
        self._advisor_pace, self._opponent_pace = (Pace(seeded=seed is not None) for _ in "ao")
        self._promised = 0
        self.last_failure: EngineError | None = None
        #: Answers of the advisor, those of them about new positions, and answers of the opponents.
        self.analyses = self.positions = self.replies = 0

    @property
    def is_complete(self) -> bool:
        return self.positions == self._most_positions

    @property
    def is_dismissed(self) -> bool:
        """Whether another run has appointed another advisor, or the user has retired ours."""
        return self._writer.book.weighting.advisor != self._advisor.id

    @property
    def is_exhausted(self) -> bool:
        with self._changed:
            return self.planner.is_exhausted or self.is_dismissed

    def wait(self) -> None:
        """For a thread with nothing to do: until there may be something."""
        with self._changed:
            self._changed.wait(IDLE_SECONDS)

    def note_game(self) -> None:
        with self._changed:
            self.planner.wake()
            self._changed.notify_all()
        self._calibrate()

    def ask_advisor(self) -> int:
        """One batch. Returns its cost in answers; 0 if there was nothing to ask."""
        planner, pace, book = self.planner, self._advisor_pace, self._writer.book
        with self._changed:
            if self.is_dismissed:
                return 0
            backlog = len(planner.replies)
            if can_plan := backlog < MAX_BACKLOG and not planner.is_idle:
                book.consult(lambda graph: planner.advance(graph, pace.size, MAX_VISITS))
            room = self._most_positions and self._most_positions - self.positions - self._promised
            planned = _take(planner.analyses, pace.size, room)
            promised = sum(question.is_new for question in planned)
            self._promised += promised
            lines, planner.transpositions = dict.fromkeys(planner.transpositions), []
            is_still_planning = can_plan and not planned and not planner.analyses
            # Only for new work: two idle threads would otherwise keep waking each other.
            if len(planner.replies) > backlog:
                self._changed.notify_all()
        records: list[Record] = [Transposition(fresh_id(), line) for line in lines]
        try:
            reservation, questions = self._reserve(planned)
            cost = self._ask(questions, pace, self._opinions, records, reservation)
            return cost or int(is_still_planning)
        finally:
            with self._changed:
                self._promised -= promised

    def _reserve(self, planned: list[Question]) -> tuple[str, list[Question]]:
        """Those that no other build is asking, or has answered since they were planned."""

        def still_open(book: PositionGraph, taken: Collection[Key]) -> list[Question]:
            free = (each for each in planned if each.key not in taken)
            return [each for each in free if not self._is_answered(book, each)]

        if not planned:
            return "", []
        reservation, questions = self._writer.reserve_questions(still_open)
        if len(questions) < len(planned):
            ours = {question.key for question in questions}
            left = [each for each in planned if each.key not in ours]
            with self._changed:
                # The pass has yet to go on from a new position, but not from one that is known.
                self.planner.settle([each for each in left if each.is_new], later=True)
                self.planner.settle([each for each in left if not each.is_new])
        return reservation, questions

    def _is_answered(self, book: PositionGraph, question: Question) -> bool:
        stats, usual = book.stats_at(question.here), self.planner.usual_effort
        if question.is_new:
            return book.weighting.advice(stats) is not None
        ours = stats.advice.get(self._advisor.id)
        return bool(ours and usual and 2 * ours.effort >= question.effort * usual)

    def ask_opponents(self, runner: Runner) -> int:
        """As `ask_advisor`."""
        with self._changed:
            questions = _take(self.planner.replies, self._opponent_pace.size)
        return self._ask(questions, self._opponent_pace, lambda q: self._replies(runner, q), [])

    def _ask(
        self,
        questions: list[Question],
        pace: Pace,
        answer: Callable[[list[Question]], list[Record]],
        records: list[Record],
        reservation: str = "",
    ) -> int:
        started, failure = time.perf_counter(), None
        cost = sum(question.effort + question.replies for question in questions)
        try:
            # Neighbouring lines share their first moves, which engines then need not play again.
            records += answer(sorted(questions, key=lambda q: q.place.line)) if questions else []
        except EngineError as error:
            failure = error
        finally:
            seconds = time.perf_counter() - started
            if records or reservation:
                self._writer.add(records, reservation)
        if not questions:
            return 0
        with self._changed:
            self.planner.settle(reversed(questions), later=failure is not None)
            if failure:
                self.last_failure = failure
                if pace.note_failure(failure, len(questions)):
                    self.planner.failed.add(questions[0].key)
            else:
                pace.note(cost, seconds)
                self.analyses += sum(question.effort > 0 for question in questions)
                self.positions += sum(each.is_new for each in questions if each.effort)
                self.replies += sum(question.replies for question in questions)
            self._changed.notify_all()
        self._calibrate()
        return cost

    def _opinions(self, questions: list[Question]) -> list[Record]:
        analyses = self._analyse([(each.place.line, each.effort) for each in questions])
        records = list[Record]()
        for (place, here, _, effort, is_new, _), analysis in zip(questions, analyses, strict=True):
            narrow = place.side == here.position.to_move and len(place.line) >= WIDE_PLIES
            opinion = opinion_of(
                analysis, place.line, here, ADVISOR, self._advisor.id,
                most=OWN_CANDIDATES if narrow else MAX_CANDIDATES, extends=is_new,
            )  # fmt: skip
            records.append(opinion)
            self._note_effort(effort, opinion.effort)
        return records

    def _note_effort(self, multiple: int, visits: int) -> None:
        planner = self.planner
        with self._changed:
            if planner.usual_effort is None:
                planner.usual_effort = visits
                planner.max_effort = planner.max_effort if visits else 1
            elif multiple > 1 and 2 * visits < multiple * planner.usual_effort:
                # It searches no longer than this, so asking again would only repeat the answer.
                planner.max_effort = min(planner.max_effort, multiple // 4)

    def _replies(self, runner: Runner, questions: list[Question]) -> list[Record]:
        players, requests = list(self._opponents), list[tuple[int, Line]]()
        with self._changed:
            seed = self._rng.getrandbits(62)
            for question in questions:
                turns, line = range(self._turn, self._turn + question.replies), question.place.line
                requests += sorted((players[turn % len(players)], line) for turn in turns)
                self._turn = turns.stop
        answers = defaultdict(list)
        for request, move in zip(requests, runner.replies(requests, seed), strict=True):
            answers[request].append(PASS if move == RESIGN else move)
        return [
            Replies(fresh_id(), line, tuple(moves), self._opponents[player].id)
            for (player, line), moves in answers.items()
        ]

    def _calibrate(self) -> None:
        # A fit builds on the last one, so that must be in the book first.
        with self._calibrating:
            if fit := self._writer.book.consult(self._calibrator.refit):
                self._writer.add([fit])
        if milestone := self._writer.book.consult(self._milestones.next):
            self._writer.add([milestone])

    @contextlib.contextmanager
    def in_background(
        self, threads: int, step: Callable[[], object], stop: threading.Event
    ) -> Iterator[None]:
        """Repeat `step` in more threads until the block ends. An error in one sets `stop`."""
        over = threading.Event()

        def repeat() -> None:
            try:
                while not (over.is_set() or stop.is_set()):
                    if not step():
                        self.wait()
            except StoppedError:
                pass
            except BaseException:
                stop.set()
                raise

        with ThreadPoolExecutor(max(1, threads)) as pool:
            futures = [pool.submit(repeat) for _ in range(threads)]
            try:
                yield
            finally:
                over.set()
        for future in futures:
            future.result()
