"""`review`: real games, followed through a book that is only read."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import Played
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.errors import AutobookError, RecordError, Warn
from autobook.go.game import Game
from autobook.go.grid import Line
from autobook.importing.own_games import (
    LISTED_NAMES,
    attributed,
    guess_names,
    names_of_engine,
    players_of,
    usable_games,
)
from autobook.importing.real_games import name_key
from autobook.learning.findings import ExitFinder, Review, ReviewedGame
from autobook.learning.options import ReviewOptions
from autobook.learning.review_text import ReviewReport, Skipped, skipped_lines
from autobook.model.playing import Chooser
from autobook.reading.books import is_fbook, load_one_size, reading, stated_settings
from autobook.store.folder import Tick, no_progress


class _Book(NamedTuple):
    settings: Settings
    replies: Callable[[Game], Line]
    engine_names: Sequence[str]
    has_komi: bool
    #: No line of it can be longer.
    depth: int


@contextlib.contextmanager
def _opened(path: Path, options: ReviewOptions, warn: Warn, tick: Tick) -> Iterator[_Book]:
    if not is_fbook(path):
        with reading(path, warn, tick) as book:
            book.folder.require(options.settings)
            replies = Chooser(book, vary=options.vary, safety=options.safety).replies
            names = names_of_engine(book.weighting.sources)
            yield _Book(book.settings, replies, names, has_komi=True, depth=book.settings.depth)
    else:
        fbook = load_one_size(path, options.settings, warn)
        has_komi = options.komi is not None or "komi" in stated_settings(path)
        yield _Book(fbook.settings, fbook.replies, (), has_komi, MAX_DEPTH)


def review_games(
    path: Path,
    sources: Sequence[Path],
    options: ReviewOptions,
    warn: Warn,
    tick: Tick = no_progress,
) -> ReviewReport:
    """`path` is any kind of book. AutobookError if no game can be reviewed."""
    skipped: list[Skipped] = []

    def skip(where: str, error: RecordError) -> None:
        skipped.append(Skipped(where, error.kind, error.detail, str(error)))

    with _opened(path, options, warn, tick) as book:
        settings, any_komi = book.settings, options.any_komi or not book.has_komi
        found = usable_games(
            settings, sources, any_komi=any_komi, encoding=options.encoding, skip=skip, tick=tick
        )
        finder, games, names = ExitFinder(settings, book.replies), [], list[str]()
        if found:
            names = _our_names([each.game for each in found], options.as_engine, book, warn)
            for where, _, game in attributed(settings, found, names, skip):
                tick()
                if game.engine is None:
                    players = f"{game.black!r} against {game.white!r}"
                    skip(where, RecordError("other players' game", players))
                else:
                    left = finder.find(game.moves, game.engine)
                    games.append(ReviewedGame(where, game, game.engine, left))
    if not games:
        reasons = "".join(f"\n{line}" for line in skipped_lines(skipped, 1))
        raise AutobookError(f"there is no game to review ({settings.describe()}){reasons}")
    return ReviewReport(settings, names, Review.of(settings, games, book.depth), skipped)


def _our_names(games: Sequence[Played], given: Sequence[str], book: _Book, warn: Warn) -> list[str]:
    """At least one of them is in some game."""
    names = given or guess_names(games, book.engine_names)
    present = {player for game in games for player in players_of(game)}
    absent = " or ".join(repr(name) for name in names if name_key(name) not in present)
    if found := [name.strip() for name in names if name_key(name) in present]:
        if absent:
            warn(f"warning: no usable game has the player {absent}")
        return found
    counts = Counter(name for game in games for name in dict.fromkeys((game.black, game.white)))
    del counts[""]
    listed = ", ".join(f"{name!r} ({n:,})" for name, n in counts.most_common(LISTED_NAMES))
    players = f"the commonest are {listed}" if listed else "the records name no player"
    if given:
        raise AutobookError(f"no usable game has the player {absent}; {players}")
    raise AutobookError(f"say which player is ours with --as-engine NAME; {players}")
