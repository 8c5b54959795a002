"""Asking an advisor about positions for a suite of openings, and keeping its answers."""

import time

from autobook.book.analysis import Analysis, Identity
from autobook.book.opinions import opinion_of
from autobook.book.paths import Oriented
from autobook.book.records import OPENINGS, Opinion, Role, Source
from autobook.errors import EngineError, Warn
from autobook.go.game import Game
from autobook.go.grid import Line
from autobook.openings.assessment import Assessment, Assessor
from autobook.play.backend import GameRunner
from autobook.play.enrolment import declare, require_active
from autobook.store.writer import Writer

#: Each save costs a sync, and a kill loses the answers since the last.
SAVE_SECONDS = 2.0
RETRIES = 2


class Questioner:
    """Assesses by one advisor, which is asked only what the book does not hold from it."""

    def __init__(self, writer: Writer, runner: GameRunner, advisor: Identity, warn: Warn) -> None:
        self._writer, self._runner, self._warn = writer, runner, warn
        # In a role of its own, it neither becomes the book's advisor nor changes the book's moves.
        source = Source.of(Role.OPENINGS, advisor)
        require_active(writer.book, [source])
        declare(writer, [source], [])
        self._source, self._as_advisor = source.id, Source.of(Role.ADVISOR, advisor).id
        self._assessor = Assessor(writer.book, writer.book.opinions(OPENINGS))
        self._unsaved: list[Opinion] = []
        self._saved_at = time.monotonic()
        self.asked = 0

    def assess(self, game: Game) -> Assessment:
        while (known := self._known(game)) is None:
            self._ask(game)
        return known

    def _known(self, game: Game) -> Assessment | None:
        return self._assessor.by_one(game.position, self._source, self._as_advisor)

    def _ask(self, game: Game) -> None:
        line, here = tuple(game.moves), Oriented.of(game.position)
        answer = opinion_of(self._analyse(line), line, here, OPENINGS, self._source)
        self.asked += 1
        self._assessor.add(answer)
        self._unsaved.append(answer)
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()

    def _analyse(self, line: Line) -> Analysis:
        for _ in range(RETRIES):
            try:
                return self._runner.analyse([(line, 1)])[0]
            except EngineError as error:
                self._warn(f"question failed: {error}\n{error.stderr}".rstrip())
        return self._runner.analyse([(line, 1)])[0]

    def save(self) -> None:
        answers, self._unsaved = self._unsaved, []
        if answers:
            self._writer.add(answers)
        self._saved_at = time.monotonic()
