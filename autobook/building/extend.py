"""`extend`: preparation alone, with no games."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autobook.book.records import Role, Source
from autobook.book.sources import FORMAT_1_ADVISOR, Action
from autobook.building.options import ExtendOptions
from autobook.building.preparation import Preparation
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, Warn
from autobook.play.backend import (
    TICK_SECONDS,
    Backend,
    GameRunner,
    open_backend,
    run_workers,
)
from autobook.play.enrolment import declare, describe, recognises, require_active
from autobook.play.runner import EngineSpecs
from autobook.reading.books import reading, settings_at
from autobook.store.folder import Folder
from autobook.store.reader import Reader
from autobook.store.writer import Writer

_VOUCH = "or vouch for this one with --trust"


@dataclass(frozen=True)
class ExtendResult:
    #: Positions in which the book has gained a move.
    positions: int
    analysed: int
    replies: int
    seconds: float
    #: Whether no question was left within the book's depth.
    exhausted: bool


def _decisions(
    book: Reader, advisor: Source, backend: Backend, trust: bool
) -> list[tuple[Action, str]]:
    """What makes the advisor the book's own. Trust that another one earned is not passed on."""
    weighting = book.weighting
    require_active(book, [advisor])
    actions = [] if weighting.advisor == advisor.id else [(Action.APPOINT, advisor.id)]
    if advisor.id in weighting.in_use:
        vouch = trust and advisor.id not in weighting.sources.vouched
        return [*actions, (Action.VOUCH, advisor.id)] if vouch else actions
    if advisor.id in weighting.rejected:
        raise AutobookError(
            f"the games in {book.folder.path} show that the moves of {describe(advisor)} lose "
            "more, so the book would not play them"
        )
    if FORMAT_1_ADVISOR.id in weighting.in_use and recognises(book, backend):
        return [*actions, (Action.RECOGNISE, advisor.id)]
    # What it earned under another komi or rule set is its own.
    known = weighting.sources.known.values()
    carried = weighting.in_use & {each.id for each in known if each.carried_from == advisor.id}
    if carried & weighting.valuers and not trust:
        return actions
    if trust or carried:
        return [*actions, (Action.VOUCH, advisor.id)]
    raise _refusal(book, advisor)


def _refusal(book: Reader, advisor: Source | None) -> AutobookError:
    weighting, path = book.weighting, book.folder.path
    trusted = next((each for each in weighting.sources.advisors if each in weighting.in_use), None)
    if trusted is None or advisor is None:
        return AutobookError(
            f"the games in {path} have not shown that an advisor's moves suit this engine; "
            f"build with --advisor until `autobook status` says that it is trusted, {_VOUCH}"
        )
    if trusted == FORMAT_1_ADVISOR.id:
        other = "an advisor whose recorded opinions differ from this one's"
    else:
        other = f"the advisor {describe(weighting.sources.known[trusted])}"
    return AutobookError(
        f"{path} trusts {other}, not {describe(advisor)}; give the trusted one's command, {_VOUCH}"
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
        advisor = Source.of(Role.ADVISOR, roster.advisor)
        opponents = [Source.of(Role.OPPONENT, each) for each in roster.players]
        actions = [(Action.APPOINT, advisor.id), (Action.VOUCH, advisor.id)]
        if Folder.find(path):
            # Only read, so that a refusal changes nothing.
            with reading(path, lambda _: None) as book:
                require_active(book, opponents)
                actions = _decisions(book, advisor, backend, options.trust)
        warn(f"extending {path} with {advisor.title}")
        writer = stack.enter_context(Writer(path, settings, warn))
        declare(writer, [advisor, *opponents], actions)
        preparation = Preparation(
            writer, advisor, dict(enumerate(opponents)), warn,
            seed=options.seed, most_positions=options.positions,
        )  # fmt: skip
        started, exhausted = time.monotonic(), False

        def result() -> ExtendResult:
            counts = preparation.positions, preparation.analyses, preparation.replies
            return ExtendResult(*counts, round(time.monotonic() - started, 3), exhausted)

        def work(runner: GameRunner) -> bool:
            nonlocal exhausted
            if preparation.is_complete or time.monotonic() - started >= (options.seconds or 1e30):
                return False
            waiting = preparation.asking or writer.folder.live(writer.read(()).questions)
            if preparation.step(runner):
                return True
            # Other workers' answers may raise new questions.
            if waiting or preparation.asking:
                return not stop.wait(TICK_SECONDS / 4)
            exhausted = not preparation.is_complete
            return False

        run_workers(backend, work, stop, lambda: on_progress(result()) if on_progress else None)
        if exhausted and preparation.gave_up:
            raise preparation.error("every question that is left makes an engine fail")
        return result()
