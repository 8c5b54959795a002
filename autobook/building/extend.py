"""`extend`: preparation alone, with no games."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autobook.book.analysis import Identity
from autobook.book.records import Role, Source
from autobook.book.sources import FORMAT_1_ADVISOR, Action
from autobook.building.focus import starts_after
from autobook.building.options import ExtendOptions
from autobook.building.preparation import THREADS_PER_ADVISOR, Preparation
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.model.weighting import Weighting
from autobook.play.backend import Backend, open_backend, run_workers
from autobook.play.enrolment import enrol_advisor, known_as
from autobook.play.lineup import giving_up
from autobook.play.runner import Runner
from autobook.progress import logger
from autobook.reading.books import reading, settings_at
from autobook.store.folder import Folder
from autobook.store.reader import Reader
from autobook.store.writer import Writer


@dataclass(frozen=True)
class ExtendResult:
    #: Positions that had no analysis before.
    positions: int
    #: All of the advisor's answers. Those beyond `positions` were second looks.
    analysed: int
    replies: int
    seconds: float
    #: Whether no position was left within the book's depth.
    exhausted: bool


def _require_trust(book: Reader, advisor: Source) -> None:
    """With no games to test it, a wrong advisor would replace the book's moves unnoticed."""
    sources, path = book.weighting.sources, book.folder.path
    advisors = [sources.known[each] for each in sources.advisors if each in sources.known]
    is_known = any(advisor.id in (each.id, each.carried_from) for each in advisors)
    # Format 1 did not name its advisor.
    if is_known or advisors[:1] == [FORMAT_1_ADVISOR]:
        return
    has = f"the advisor {advisors[0]}" if advisors else "no advisor"
    raise AutobookError(
        f"{path} has {has}, and no game has tested the moves of {advisor}; "
        "give it to `autobook build --advisor` first, or vouch for it with --trust"
    )


def _require_unrejected(book: Reader, identity: Identity) -> None:
    """Judges the book as it would be with this advisor, so that a refusal appoints nobody."""
    advisor, overview = Source.of(Role.ADVISOR, identity), book.snapshot()
    for record in book.weighting.sources.decide((Action.APPOINT, advisor.id)):
        overview.declare(record)
    weighting = Weighting(book.settings, overview)
    if weighting.advisor == advisor.id and weighting.is_misled:
        raise AutobookError(
            f"the games in {book.folder.path} show that the moves of {advisor} lose "
            "more, so the book would not play them"
        )


def run_extend(
    command: str | EngineSpec,
    path: Path,
    options: ExtendOptions,
    *,
    stop: threading.Event,
    on_progress: Callable[[ExtendResult], None] | None = None,
) -> ExtendResult:
    if not options.trust:
        Folder.open(path)
    specs = options.specs(settings_at(path, options.settings), options.opponents, advisor=command)
    with open_backend(specs, stop) as backend:
        advisor = backend.roster.advisor
        assert advisor
        if not options.trust:
            # Only read, so that a refusal changes nothing.
            with reading(path) as book:
                _require_trust(book, Source.of(Role.ADVISOR, known_as(book, advisor)))
        logger.info(f"extending {path} with {advisor.title}")
        with Writer(path, specs.settings) as writer:
            _require_unrejected(writer.book, known_as(writer.book, advisor))
            return extend_book(writer, backend, options, stop, on_progress)


def extend_book(
    writer: Writer,
    backend: Backend,
    options: ExtendOptions,
    stop: threading.Event,
    on_progress: Callable[[ExtendResult], None] | None,
) -> ExtendResult:
    """All of the backend's players are opponents."""
    advisor, opponents = enrol_advisor(writer, backend.roster, vouch=options.trust)
    starts, started = starts_after(writer.settings), time.monotonic()
    preparation = Preparation(
        writer, advisor, backend.advisor.analyse, dict(enumerate(opponents)), lambda: starts,
        safety=options.safety, seed=options.seed, most_positions=options.positions,
    )  # fmt: skip
    planner = preparation.planner
    # In a seeded run the workers ask the advisor too.
    threads = THREADS_PER_ADVISOR * options.advisors if options.seed is None else 0

    def result() -> ExtendResult:
        counts = preparation.positions, preparation.analyses, preparation.replies
        exhausted = planner.is_complete or planner.is_exhausted
        return ExtendResult(*counts, round(time.monotonic() - started, 3), exhausted)

    def is_over() -> bool:
        if preparation.is_complete or preparation.is_exhausted:
            return True
        # With time to spend, a book that has every position gets longer looks.
        seconds = options.seconds
        return time.monotonic() - started >= seconds if seconds else planner.is_complete

    def advise() -> int:
        return 0 if is_over() else preparation.ask_advisor()

    def work(runner: Runner) -> bool:
        if is_over():
            return False
        if not (preparation.ask_opponents(runner) or (not threads and advise())):
            preparation.wait()
        return True

    with preparation.in_background(threads, advise, stop):
        run_workers(backend, work, stop, lambda: on_progress(result()) if on_progress else None)
    if result().exhausted and planner.failed and (failure := preparation.last_failure):
        raise giving_up("every question that is left makes an engine fail", failure)
    return result()
