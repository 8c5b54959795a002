"""`openings`: a suite from a book's own evidence, or from an advisor's answers."""

import contextlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from autobook.book.records import OPENINGS
from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, StoppedError, Warn
from autobook.formats import openings as formats
from autobook.go.game import Game
from autobook.go.grid import Line
from autobook.openings.assessment import Assessment, Assessor
from autobook.openings.choosing import Criteria, openings
from autobook.openings.questioning import Questioner
from autobook.play.backend import Placement, open_backend
from autobook.play.runner import EngineSpecs
from autobook.reading.books import reading, settings_at
from autobook.store.files import is_stray
from autobook.store.folder import Folder
from autobook.store.writer import Writer

#: The search gives up after this many questions in a row that bring no opening.
PATIENCE = 1000

#: Called with the openings found so far, and the questions asked.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class OpeningsOptions:
    count: int
    criteria: Criteria = field(default_factory=Criteria)
    seed: int = 0
    advisor: str | EngineSpec | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    move_timeout: float = 300.0
    gtp_log: Path | None = None


class Suite(NamedTuple):
    settings: Settings
    lines: list[Line]
    #: The advisor's name and version, and how many positions it was asked about in this run.
    advisor: str | None = None
    asked: int = 0


def make_suite(
    path: Path,
    options: OpeningsOptions,
    *,
    warn: Warn,
    stop: threading.Event,
    on_progress: Progress = lambda *_: None,
) -> Suite:
    """Exactly `count` openings, or an error. Only with an advisor is the book written to."""

    def report(found: int, asked: int) -> None:
        if stop.is_set():
            raise StoppedError
        on_progress(found, asked)

    if options.advisor is None:
        return _from_book(path, options, warn, report)
    return _from_advisor(path, options.advisor, options, warn, stop, report)


def _from_book(path: Path, options: OpeningsOptions, warn: Warn, report: Progress) -> Suite:
    if not Folder.find(path):
        raise AutobookError(f"there is no book at {path}; with --advisor CMD a new one is made")
    lines: list[Line] = []
    with reading(path, warn, lambda: report(0, 0)) as book:
        book.folder.require(options.settings)
        assessor = Assessor(book, book.opinions(OPENINGS))

        def assess(game: Game) -> Assessment:
            report(len(lines), 0)
            return assessor.by_anyone(game.position)

        found = openings(book.settings, assess, options.criteria, options.seed)
        lines.extend(islice(found, options.count))
    if len(lines) < options.count:
        raise AutobookError(
            f"{path} holds {_shortfall(lines, options)}; --advisor CMD searches for more, "
            "or try another --length or a wider --margin"
        )
    return Suite(book.settings, lines)


def _from_advisor(
    path: Path,
    command: str | EngineSpec,
    options: OpeningsOptions,
    warn: Warn,
    stop: threading.Event,
    report: Progress,
) -> Suite:
    settings = settings_at(path, options.settings)
    specs = EngineSpecs(
        settings, (), options.move_timeout, advisor=command, gtp_log=options.gtp_log
    )
    with contextlib.ExitStack() as stack:
        backend = stack.enter_context(
            contextlib.closing(open_backend(specs, Placement(), stop, warn))
        )
        advisor = backend.open().advisor
        assert advisor
        if not advisor.gives_values:
            raise AutobookError(
                f"{advisor.title} gives no values, so it cannot tell which openings are even"
            )
        runner = stack.enter_context(contextlib.closing(backend.runner()))
        writer = stack.enter_context(Writer(path, settings, warn))
        questioner = Questioner(writer, runner, advisor, warn)
        stack.callback(questioner.save)
        lines = _search(settings, questioner, options, report)
    return Suite(settings, lines, advisor.title, questioner.asked)


def _search(
    settings: Settings, questioner: Questioner, options: OpeningsOptions, report: Progress
) -> list[Line]:
    lines: list[Line] = []
    allowance = PATIENCE

    def too_few(why: str) -> AutobookError:
        return AutobookError(
            f"the advisor found {_shortfall(lines, options)}: {why}; try a greater --length or a "
            f"wider --margin{_unfair_start(settings, questioner, options.criteria)}"
        )

    def assess(game: Game) -> Assessment:
        report(len(lines), questioner.asked)
        if questioner.asked >= allowance:
            raise too_few(f"its last {PATIENCE:,} answers brought none")
        return questioner.assess(game)

    for line in islice(openings(settings, assess, options.criteria, options.seed), options.count):
        lines.append(line)
        allowance = questioner.asked + PATIENCE
    if len(lines) < options.count:
        raise too_few("no plausible move is left")
    return lines


def _shortfall(lines: list[Line], options: OpeningsOptions) -> str:
    return (
        f"{len(lines):,} of the {options.count:,} even openings wanted at "
        f"--length {options.criteria.length}"
    )


def _unfair_start(settings: Settings, questioner: Questioner, criteria: Criteria) -> str:
    lead = questioner.assess(settings.game()).lead or 0.0
    if abs(lead) <= criteria.margin:
        return ""
    return f". The game is {abs(lead):.1f} points from even before the first move"


def suite_text(suite: Suite, options: OpeningsOptions) -> str:
    """Headed by the command that makes it. As in a book, no path or engine command is kept."""
    settings, criteria = suite.settings, options.criteria
    command = (
        f"autobook openings BOOKDIR --count {options.count} --length {criteria.length} "
        f"--margin {criteria.margin:g} --seed {options.seed} --size {settings.size} "
        f"--komi {settings.komi:g} --rules {settings.rules}"
    )
    if settings.handicap:
        command += f" --handicap {settings.handicap}"
    if suite.advisor:
        command += f" --advisor CMD\nCMD ran {suite.advisor}"
    return formats.as_text(settings, suite.lines, command)


def require_empty(folder: Path) -> None:
    """`gogui-twogtp` would play whatever else is there as openings too."""
    if folder.exists() and (
        not folder.is_dir() or not all(is_stray(entry.name) for entry in folder.iterdir())
    ):
        raise AutobookError(f"cannot write the SGF files to {folder}: it is not an empty folder")


def write_sgf_files(suite: Suite, folder: Path) -> None:
    require_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in formats.as_sgf_files(suite.settings, suite.lines).items():
        (folder / name).write_text(text, encoding="utf-8")
