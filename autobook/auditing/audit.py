"""`audit`: the search for mistakes, then the rival, then the files that were asked for."""

import contextlib
import math
import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from autobook.auditing import mending
from autobook.auditing.findings import AuditResult, RivalResult, conclude
from autobook.auditing.inquiry import Inquiry
from autobook.auditing.options import AuditOptions
from autobook.auditing.report import as_sgf
from autobook.auditing.rival import play_rival, prepare_counter_book
from autobook.auditing.survey import Subject
from autobook.auditing.workspace import Answers, Timesheet
from autobook.book.records import ADVISOR, content_id
from autobook.book.repertoire import Repertoire
from autobook.errors import AutobookError, StoppedError, raise_if_set
from autobook.formats import fbook
from autobook.matches.result import Performance, Rating
from autobook.model.playing import Chooser
from autobook.play.backend import Stop, open_backend, run_workers
from autobook.play.runner import Runner
from autobook.progress import logger, without_repeats
from autobook.rating.scores import difference
from autobook.reading.books import any_book, as_fbook, exported, reader_of
from autobook.store.folder import PACK_SUFFIX, Folder, is_pack
from autobook.store.writer import Writer
from autobook.terminal.messages import spell_elapsed
from autobook.terminal.outputs import deliver, require_free, require_writable

#: Of the time, for each of the two counter-books.
COUNTER_BOOK = 0.25
#: In the audit's folder: the export of a BOOKDIR before it was mended.
BEFORE_MENDING = "before-mending.fbook"
#: Gets the advisor's answers in this sitting, and what is being done.
Progress = Callable[[int, str], None]


@without_repeats()
def run_audit(
    path: Path,
    options: AuditOptions,
    *,
    stop: threading.Event,
    on_progress: Progress = lambda *_: None,
) -> AuditResult:
    """Setting `stop` returns the findings so far, and mends nothing."""
    with contextlib.ExitStack() as stack:
        audit = _Audit(path, options, stack, stop, on_progress)
        audit.check_outputs()
        (result, values), rival = audit.search(), None
        if options.engine and values.engine and not stop.is_set():
            with contextlib.suppress(StoppedError):
                rival = audit.rival(f"{values.advisor.id} {values.engine.id}")
        result = replace(result, rival=rival, folder=audit.folder, complete=not stop.is_set())
        if options.sgf:
            deliver(as_sgf(result), options.sgf, [path])
        if options.mend and result.complete:
            audit.mend(options.mend, result, values)
        return result


class _Audit:
    def __init__(
        self,
        path: Path,
        options: AuditOptions,
        stack: contextlib.ExitStack,
        stop: threading.Event,
        on_progress: Progress,
    ) -> None:
        self._path, self._options, self._stack = path, options, stack
        self._stop, self._on_progress, self._answers = stop, on_progress, 0
        opened = any_book(path, options.settings, vary=options.vary, safety=options.safety)
        self._book = book = stack.enter_context(opened)
        self._settings, reader = book.settings, reader_of(book)
        state = (reader.snapshot(), options.safety) if reader else list(exported(book))
        self._specs = options.specs(self._settings, [options.engine] if options.engine else [])
        #: It changes with the book, so that another book gets the whole of the time.
        self._edition = content_id(self._settings.describe(), state, options.vary)
        named = path if path.name not in ("", "..") else path.resolve()
        self.folder = options.out or named.with_name(f"{named.name}.audit")
        require_free(self.folder, [path])
        self._times = Timesheet(self.folder)

    @cached_property
    def _export(self) -> Repertoire:
        return exported(self._book)

    def check_outputs(self) -> None:
        """Before the long work, so that a refusal comes at once."""
        sgf, mend = self._options.sgf, self._options.mend
        if mend and mend.is_dir():
            wanted = self._settings.as_dict() | {"depth": None}
            Folder.open(mend).require(wanted)
        if mend and (is_pack(mend) or mend.suffix.lower() == PACK_SUFFIX):
            raise AutobookError("a pack cannot be mended; give --mend a BOOKDIR or an fbook")
        for file in filter(None, [sgf, None if mend and mend.is_dir() else mend]):
            require_writable(file, [self._path])
            if str(file) == "-":
                raise AutobookError("--sgf and --mend take a file, since the report goes to stdout")
        if sgf and mend and os.path.realpath(sgf) == os.path.realpath(mend):
            raise AutobookError("--sgf and --mend name the same file")

    def search(self) -> tuple[AuditResult, Answers]:
        options, over = self._options, Stop(self._stop.is_set)
        with open_backend(replace(self._specs, workers=1), over) as backend:
            roster = backend.roster
            assert roster.advisor
            if not roster.advisor.gives_values:
                raise AutobookError(
                    f"{roster.advisor.title} gives no win rates or scores, so it cannot judge a "
                    "move; KataGo, Leela Zero and Pachi do"
                )
            # Each of these changes the questions, and so gets the whole of the time again.
            asked = self._edition, roster.advisor, *roster.players, options.tolerance
            part = content_id("search", *asked)[:8]
            budget = options.seconds * (1 - 2 * COUNTER_BOOK if options.engine else 1)
            resumed = f", after {spent:.0f} s" if (spent := self._times.spent(part)) else ""
            logger.info(
                f"auditing {self._path} with {roster.advisor.title} in {self.folder}{resumed}"
            )
            with self._times.timing(part) as clock:
                values = Answers(self.folder, self._settings, roster)
                self._stack.enter_context(values.writer)
                inquiry = Inquiry(
                    Subject(self._book),
                    values.looks,
                    options.tolerance,
                    has_engine=bool(options.engine),
                )
                before = values.looks.count

                def step(runner: Runner) -> bool:
                    if questions := inquiry.questions(values.pace.size):
                        values.ask(questions, backend.advisor, runner)
                    return bool(questions)

                def tick() -> None:
                    self._answers = values.looks.count - before
                    left = max(0, budget - clock())
                    note = f"{len(inquiry.cases):,} moves checked, {spell_elapsed(left)} left"
                    self._on_progress(self._answers, note)
                    if not left:
                        over.set()

                if spent < budget:
                    run_workers(backend, step, over, tick)
        result = conclude(inquiry, roster.advisor.title)
        if result.whole_book and not inquiry.survey.checked:
            raise AutobookError(f"{self._path} has no moves to play; `autobook export` says why")
        return result, values

    def rival(self, engines: str) -> RivalResult:
        """The control is prepared first, and the other counter-book gets as many positions."""
        options, empty = self._options, Repertoire(self._settings)
        played_with = engines, self._settings.describe(), options.seed, str(options.clock)
        paths = [
            self.folder / f"counter-book-{content_id(*played_with, edition)[:8]}"
            for edition in ("", self._edition)
        ]
        budget = math.inf if options.rival_positions else COUNTER_BOOK * options.seconds
        with self._times.timing(paths[0].name) as clock:
            # A limit of one position only counts those that are there.
            most = options.rival_positions if clock() < budget else 1
            sizes = [self._prepare(paths[0], empty, most, lambda: clock() >= budget)]
        sizes.append(self._prepare(paths[1], self._export, sizes[0], lambda: False))
        control, with_book = map(self._play, paths, (empty, self._export))
        score = difference(with_book.score, control.score)
        gain = Rating(score, difference(with_book.elo, control.elo))
        return RivalResult(sizes[1], sizes[0], with_book, control, gain)

    def _prepare(
        self, path: Path, target: Repertoire, most: int | None, is_late: Callable[[], bool]
    ) -> int:
        over, whom = Stop(self._stop.is_set), "the book" if target else "the engine alone"

        def show(positions: int) -> None:
            if positions and is_late():
                over.set()
            self._on_progress(self._answers + positions, f"preparing the rival against {whom}")

        positions = prepare_counter_book(
            path, self._specs, self._options, target, most, stop=over, on_progress=show
        )
        raise_if_set(self._stop)
        self._answers += positions
        return positions

    def _play(self, path: Path, target: Repertoire) -> Performance:
        games, how = self._options.games, "with the book" if target else "with no book"
        performance = play_rival(
            path, self._specs, self._options, target, games,
            stop=self._stop,
            on_progress=lambda n: self._on_progress(self._answers, f"{n} of {games} games {how}"),
        )  # fmt: skip
        raise_if_set(self._stop)
        return performance

    def mend(self, target: Path, result: AuditResult, values: Answers) -> None:
        old = self._path
        if target.is_dir():
            with Writer(target, Folder.open(target).settings) as writer:
                old = self.folder / BEFORE_MENDING
                before = exported(as_fbook(Chooser(writer.book)))
                deliver(fbook.for_pachi(before), old)
                opinions = values.writer.book.opinions(ADVISOR)
                mending.mend_folder(writer, result, values.advisor, opinions)
        elif isinstance(self._book, Chooser):
            deliver(mending.corrected_export(exported(as_fbook(self._book)), result), target, [old])
        else:
            deliver(mending.corrected_file(old.read_bytes(), self._book, result), target, [old])
        logger.info(f"mended {target}; `autobook diff {old} {target}` shows what changed")
