"""`openings`: a suite from a book's own evidence, or from an advisor's answers."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from autobook.book.analysis import Identity
from autobook.book.opinions import opinion_of
from autobook.book.paths import Oriented
from autobook.book.records import OPENINGS, Opinion, Role, Source
from autobook.book.settings import Settings
from autobook.errors import AutobookError, EngineError, raise_if_set
from autobook.formats import openings as formats
from autobook.go.game import Game
from autobook.go.grid import Line
from autobook.openings.choosing import Assessment, Assessor, openings
from autobook.openings.options import OpeningsOptions
from autobook.play.advisor import BATCH_SECONDS, Advisor, Pace
from autobook.play.backend import open_backend
from autobook.play.enrolment import bind, declare, require_active
from autobook.progress import on_tick
from autobook.reading.books import reading, settings_at
from autobook.store.folder import Folder
from autobook.store.writer import Writer

#: The search gives up after this many questions in a row that bring no opening.
PATIENCE = 1000

#: Called with the openings found so far, and the questions asked.
Progress = Callable[[int, int], None]


class Suite(NamedTuple):
    settings: Settings
    lines: list[Line]
    #: The advisor's name and version, and how many positions it was asked about in this run.
    advisor: str | None = None
    asked: int = 0


class Questioner:
    """Assesses by one advisor, which is asked only what the book does not hold from it."""

    def __init__(self, writer: Writer, advisor: Advisor, identity: Identity) -> None:
        self._writer, self._advisor = writer, advisor
        # In a role of its own, it neither becomes the book's advisor nor changes the book's moves.
        source = Source.of(Role.OPENINGS, identity)
        require_active(writer.book, [source])
        declare(writer, [source], [])
        self._source, self._as_advisor = source.id, Source.of(Role.ADVISOR, identity).id
        self._assessor = Assessor(writer.book, writer.book.opinions(OPENINGS))
        self._unsaved: list[Opinion] = []
        self._saved_at, self._pace = time.monotonic(), Pace()
        self.asked = 0

    def assess(self, game: Game) -> Assessment:
        position, line = game.position, tuple(game.moves)
        while (known := self._assessor.by_one(position, self._source, self._as_advisor)) is None:
            try:
                [analysis] = self._advisor.analyse([(line, 1)])
            except EngineError as error:
                self._pace.note_failure(error, 1)
                continue
            self._pace.note(1, 0.0)
            answer = opinion_of(analysis, line, Oriented.of(position), OPENINGS, self._source)
            self.asked += 1
            self._assessor.add(answer)
            self._unsaved.append(answer)
            if time.monotonic() - self._saved_at > BATCH_SECONDS:
                self.save()
        return known

    def save(self) -> None:
        answers, self._unsaved = self._unsaved, []
        if answers:
            self._writer.add(answers)
        self._saved_at = time.monotonic()


def make_suite(
    path: Path, options: OpeningsOptions, stop: threading.Event, on_progress: Progress
) -> Suite:
    """Exactly `count` openings, or an error. Only with an advisor is the book written to."""

    def report(found: int, asked: int) -> None:
        raise_if_set(stop)
        on_progress(found, asked)

    if options.advisor is None:
        return _from_book(path, options, report)
    settings = settings_at(path, options.settings)
    with open_backend(options.specs(settings, ()), stop) as backend:
        roster = backend.roster
        assert roster.advisor
        name = roster.advisor.title
        if not roster.advisor.gives_values:
            raise AutobookError(
                f"{name} gives no values, so it cannot tell which openings are even"
            )
        with Writer(path, settings) as writer:
            known = bind(writer, roster).advisor or roster.advisor
            questioner = Questioner(writer, backend.advisor, known)
            try:
                lines = _search(settings, questioner, options, report)
            finally:
                questioner.save()
    return Suite(settings, lines, name, questioner.asked)


def _from_book(path: Path, options: OpeningsOptions, report: Progress) -> Suite:
    if not Folder.find(path):
        raise AutobookError(f"there is no book at {path}; with --advisor CMD a new one is made")
    lines: list[Line] = []
    with on_tick(lambda: report(0, 0)), reading(path) as book:
        book.folder.require(options.settings)
        assessor = Assessor(book, book.opinions(OPENINGS))

        def assess(game: Game) -> Assessment:
            report(len(lines), 0)
            return assessor.by_anyone(game.position)

        lines.extend(openings(book.settings, assess, options))
    if len(lines) < options.count:
        raise AutobookError(
            f"{path} holds {_shortfall(lines, options)}; --advisor CMD searches for more, "
            "or try another --length or a wider --margin"
        )
    return Suite(book.settings, lines)


def _search(
    settings: Settings, questioner: Questioner, options: OpeningsOptions, report: Progress
) -> list[Line]:
    lines: list[Line] = []
    allowance = PATIENCE

    def too_few(why: str) -> AutobookError:
        lead = abs(questioner.assess(settings.game()).lead or 0.0)
        unfair = f". The game is {lead:.1f} points from even before the first move"
        return AutobookError(
            f"the advisor found {_shortfall(lines, options)}: {why}; try a greater --length or a "
            f"wider --margin{unfair if lead > options.margin else ''}"
        )

    def assess(game: Game) -> Assessment:
        report(len(lines), questioner.asked)
        if questioner.asked >= allowance:
            raise too_few(f"its last {PATIENCE:,} answers brought none")
        return questioner.assess(game)

    for line in openings(settings, assess, options):
        lines.append(line)
        allowance = questioner.asked + PATIENCE
    if len(lines) < options.count:
        raise too_few("no plausible move is left")
    return lines


def _shortfall(lines: list[Line], options: OpeningsOptions) -> str:
    return (
        f"{len(lines):,} of the {options.count:,} even openings wanted at --length {options.length}"
    )


def suite_text(suite: Suite, options: OpeningsOptions) -> str:
    """Headed by the command that makes it. As in a book, no path or engine command is kept."""
    settings = suite.settings
    command = (
        f"autobook openings BOOKDIR --count {options.count} --length {options.length} "
        f"--margin {options.margin:g} --seed {options.seed} --size {settings.size} "
        f"--komi {settings.komi:g} --rules {settings.rules}"
    )
    if settings.handicap:
        command += f" --handicap {settings.handicap}"
    if suite.advisor:
        command += f" --advisor CMD\nCMD ran {suite.advisor}"
    return formats.as_text(settings, suite.lines, command)
