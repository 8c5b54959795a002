"""The rival: the book's own engine, with a counter-book that was prepared against its opponent."""

import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from autobook.book.records import fresh_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.building.extend import extend_book
from autobook.building.options import ExtendOptions
from autobook.matches.options import MatchOptions
from autobook.matches.result import Performance
from autobook.matches.running import run_match
from autobook.options.groups import PlayingOptions
from autobook.play.backend import open_backend
from autobook.play.lineup import EngineSpecs
from autobook.store.writer import Writer


def prepare_counter_book(
    path: Path,
    specs: EngineSpecs,
    options: PlayingOptions,
    target: Repertoire,
    most_positions: int | None,
    *,
    stop: threading.Event,
    on_progress: Callable[[int], None],
) -> int:
    """Against the one player of `specs` with the `target` book, which may be empty.

    It returns, and gives `on_progress`, the count of its positions, earlier ones included.
    """
    specs = replace(specs, referee=None, books=(target,))
    with (
        open_backend(specs, stop) as backend,
        Writer(path, replace(specs.settings, depth=Settings.depth)) as writer,
    ):
        before = writer.book.overview.total.positions
        if (wanted := (most_positions or sys.maxsize) - before) <= 0:
            return before
        extending = ExtendOptions(positions=wanted, trust=True, safety=0.0, seed=options.seed)
        result = extend_book(
            writer, backend, extending, stop, lambda now: on_progress(before + now.positions)
        )
        return before + result.positions


def play_rival(
    counter_book: Path,
    specs: EngineSpecs,
    options: PlayingOptions,
    target: Repertoire,
    games: int,
    *,
    stop: threading.Event,
    on_progress: Callable[[int], None],
) -> Performance:
    """The target's, in new games beside the counter-book: the engine may have changed unseen."""
    out = counter_book.with_name(f"{counter_book.name}-games-{fresh_id()[:8]}")
    match = MatchOptions.like(
        options, referee=specs.referee, book_for=((2, counter_book),), safety=0.0,
        vary=False, games=games, out=out, komi=specs.settings.komi, rules=specs.settings.rules,
    )  # fmt: skip
    return run_match(
        specs.players * 2, match, book=target or None, stop=stop,
        on_progress=lambda now: on_progress(now.played),
    ).performance  # fmt: skip
