"""An audit's folder. It keeps every answer, and the time spent, so that an audit resumes."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from autobook.auditing.survey import EFFORTS, LONG_LOOK, NO_ADVICE, OWN_MOVES, Look, Looks
from autobook.book.opinions import opinion_of
from autobook.book.paths import Oriented
from autobook.book.records import ADVISOR, Opinion, Replies, Source, content_id
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.errors import AutobookError, EngineError
from autobook.go.grid import PASS, RESIGN
from autobook.model.graph import advice_of
from autobook.play.advisor import BATCH_SECONDS, Advisor, Pace
from autobook.play.enrolment import enrol_advisor
from autobook.play.lineup import Roster
from autobook.play.runner import Runner
from autobook.store.files import names_in, read_bounded, write_durably
from autobook.store.writer import Writer

TIMES_FILE, MAX_TIMES_BYTES = "audit.json", 1 << 20
#: The engine is asked for so many moves in each position.
OWN_SAMPLES = 4


class Timesheet:
    """The seconds that each part of the work has had, in all sittings."""

    def __init__(self, folder: Path) -> None:
        self._path, self._seconds = folder / TIMES_FILE, dict[str, float]()
        if self._path.exists():
            try:
                data = read_bounded(self._path, MAX_TIMES_BYTES)
                self._seconds = msgspec.json.decode(data, type=dict[str, float])
            except msgspec.DecodeError as error:
                raise AutobookError(f"{self._path} is not an audit's: {error}") from None
        elif folder.exists() and names_in(folder):
            raise AutobookError(f"{folder} holds other files; give the audit another with --out")

    def spent(self, part: str) -> float:
        return self._seconds.get(part, 0.0)

    @contextlib.contextmanager
    def timing(self, part: str) -> Iterator[Callable[[], float]]:
        """Yields a function to call often, which saves the part's time and returns it."""
        started = time.monotonic() - self.spent(part)

        def note(step: float = BATCH_SECONDS) -> float:
            if (spent := time.monotonic() - started) >= self.spent(part) + step:
                self._seconds[part] = spent
                write_durably(self._path, json.dumps(self._seconds).encode())
            return spent

        self._path.parent.mkdir(parents=True, exist_ok=True)
        note(0)
        yield note
        note(0)


class Answers:
    """Puts questions to the advisor and the engine, and keeps their answers in a BOOKDIR.

    A record's id comes from its question, which is how a later sitting knows the look's length.
    """

    def __init__(self, folder: Path, settings: Settings, roster: Roster) -> None:
        assert roster.advisor
        settings = replace(settings, depth=MAX_DEPTH)
        name = content_id(settings.describe(), roster.advisor.title, roster.advisor.label)[:8]
        self.writer = Writer(folder / f"values-{name}", settings)
        self.advisor, engines = enrol_advisor(self.writer, roster, vouch=True)
        self.engine: Source | None = next(iter(engines), None)
        self.looks, self.pace = Looks(), Pace()
        for record in self.writer.book.records():
            if isinstance(record, Opinion | Replies):
                self._take(record, Oriented.of(settings.position(record.moves)))

    def _id(self, here: Oriented, effort: int) -> str:
        source = self.engine if effort == OWN_MOVES else self.advisor
        return content_id("audit", source and source.id, here.key, effort)

    def _take(self, record: Opinion | Replies, here: Oriented) -> None:
        if isinstance(record, Opinion):
            for effort in (each for each in EFFORTS if record.id == self._id(here, each)):
                self.looks.add(here.key, effort, advice_of(record, here))
        elif record.id == self._id(here, OWN_MOVES):
            answers = record.answers
            shares = {move: answers.count(move) / len(answers) for move in answers}
            self.looks.own_moves[here.key] = here.pooled(shares)

    def ask(self, questions: Sequence[Look], advisor: Advisor, runner: Runner) -> None:
        """After a failure the questions stay open, until one has failed twice by itself."""
        started = time.monotonic()
        # Neighbouring lines share their first moves, which engines then need not play again.
        questions = sorted(questions, key=lambda each: each.place.line)
        try:
            if questions[0].effort == OWN_MOVES:
                records = [self._own_moves(question, runner) for question in questions]
            else:
                records = self._opinions(questions, advisor)
        except EngineError as error:
            place, effort = questions[0]
            is_given_up = self.pace.note_failure(error, len(questions))
            if is_given_up and effort == OWN_MOVES:
                self.looks.own_moves[place.here.key] = {}
            elif is_given_up:
                self.looks.add(place.here.key, effort, NO_ADVICE)
            return
        self.writer.add(records)
        for record, question in zip(records, questions, strict=True):
            self._take(record, question.place.here)
        self.pace.note(
            sum(each.effort or LONG_LOOK for each in questions), time.monotonic() - started
        )

    def _opinions(self, questions: list[Look], advisor: Advisor) -> list[Opinion | Replies]:
        analyses = advisor.analyse([(place.line, effort) for place, effort in questions])
        return [
            msgspec.structs.replace(
                opinion_of(analysis, place.line, place.here, ADVISOR, self.advisor.id),
                id=self._id(place.here, effort),
            )
            for (place, effort), analysis in zip(questions, analyses, strict=True)
        ]

    def _own_moves(self, question: Look, runner: Runner) -> Opinion | Replies:
        assert self.engine
        line, here = question.place.line, question.place.here
        moves = runner.replies([(0, line)] * OWN_SAMPLES, here.key)
        answers = tuple(PASS if move == RESIGN else move for move in moves)
        return Replies(self._id(here, OWN_MOVES), line, answers, self.engine.id)
