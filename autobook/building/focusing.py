"""Reading the games on which `build --from` spends its effort."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from autobook.book.analysis import Identity
from autobook.book.settings import Settings
from autobook.building.focus import Focus
from autobook.errors import AutobookError, Warn
from autobook.go.grid import BLACK, WHITE
from autobook.importing.own_games import own_games


def read_focus(
    settings: Settings,
    paths: Sequence[Path],
    names: Collection[str],
    engine: Identity,
    warn: Warn,
    safety: float,
) -> Focus:
    """With `names`, only those players' games. Otherwise a game of strangers serves both sides."""
    skipped = Counter[str]()
    games = list(
        own_games(
            settings, paths, names, engine_names=(engine.title, engine.name),
            skip=lambda _, error: skipped.update([error.kind]),
        )
    )  # fmt: skip
    if names and games:
        ours = [game for game in games if game.colour is not None]
        skipped["not a game of the engine against another player"] = len(games) - len(ours)
        games = ours
    reasons = ", ".join(f"{kind} ({count:,})" for kind, count in (+skipped).most_common())
    if not games:
        raise AutobookError(f"--from has no game that suits the book: {reasons or 'it is empty'}")
    if reasons:
        warn(f"skipped: {reasons}")
    lost = sum(game.share == 0 for game in games)
    warn(f"working on the lines of {len(games):,} games, of which the engine lost {lost:,}")
    if unknown := sum(game.colour is None for game in games):
        warn(f"in {unknown:,} of them it prepares both colours; --as-engine names the engine")
    return Focus(
        [
            (game.moves, side, game.share)
            for game in games
            for side in (BLACK, WHITE)
            if game.colour in (None, side)
        ],
        safety,
    )
