"""`extend`: preparation alone, with no games."""

import contextlib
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
from autobook.errors import AutobookError, Warn
from autobook.model.weighting import Weighting
from autobook.play.backend import open_backend
from autobook.play.enrolment import describe, enrol_advisor, known_as
from autobook.play.lineup import EngineSpecs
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
    # Format 1 did not name its advisor. One that thinks longer has the same name and version.
    if advisors[:1] == [FORMAT_1_ADVISOR] or any(each.title == advisor.title for each in advisors):
        return
    has = f"the advisor {describe(advisors[0])}" if advisors else "no advisor"
    raise AutobookError(
        f"{path} has {has}, and no game has tested the moves of {describe(advisor)}; "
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
            f"the games in {book.folder.path} show that the moves of {describe(advisor)} lose "
            "more, so the book would not play them"
        )


def run_extend(
    command: str | EngineSpec,
    path: Path,
    options: ExtendOptions,
    *,
    warn: Warn,
    stop: threading.Event,
    on_progress: Callable[[ExtendResult], None] | None = None,
) -> ExtendResult:
    if not options.trust:
        Folder.open(path)
    settings = settings_at(path, options.settings)
    specs = EngineSpecs(
        settings, options.opponents, options.move_timeout, advisor=command,
        gtp_log=options.gtp_log, clock=options.clock,
    )  # fmt: skip
    with contextlib.ExitStack() as stack:
        backend = open_backend(specs, options.placement, stop, warn)
        stack.callback(backend.close)
        roster = backend.open()
        assert roster.advisor
        if not options.trust:
            # Only read, so that a refusal changes nothing.
            with reading(path, lambda _: None) as book:
                _require_trust(book, Source.of(Role.ADVISOR, roster.advisor))
        warn(f"extending {path} with {roster.advisor.title}")
        writer = stack.enter_context(Writer(path, settings, warn))
        _require_unrejected(writer.book, known_as(writer.book, roster.advisor))
        advisor, opponents = enrol_advisor(writer, roster, warn, vouch=options.trust)
        starts = starts_after(settings)
        preparation = Preparation(
            writer, advisor, backend.advisor().analyse, dict(enumerate(opponents)), lambda: starts,
            warn, safety=options.safety, seed=options.seed, most_positions=options.positions,
        )  # fmt: skip
        started, planner = time.monotonic(), preparation.planner

        def result() -> ExtendResult:
            counts = preparation.positions, preparation.analyses, preparation.replies
            exhausted = planner.is_complete or planner.is_exhausted
            return ExtendResult(*counts, round(time.monotonic() - started, 3), exhausted)

        def is_over() -> bool:
            # With time to spend, a book that has every position gets longer looks.
            if options.seconds:
                return time.monotonic() - started >= options.seconds
            return planner.is_complete

        threads = THREADS_PER_ADVISOR * options.advisors if options.seed is None else 0
        preparation.run_alone(
            backend, threads, stop, lambda: on_progress(result()) if on_progress else None, is_over
        )
        if result().exhausted and planner.failed:
            raise preparation.error("every question that is left makes an engine fail")
        return result()
