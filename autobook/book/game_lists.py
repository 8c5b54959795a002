"""The games behind each move of some positions. The graph keeps only their counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field

from autobook.book.paths import positions_along
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.go.grid import Line, shortest_first
from autobook.go.position import Key


@dataclass
class GameList:
    #: The least canonical line that reaches the position.
    line: Line
    #: By canonical move.
    games: defaultdict[int, list[Played]] = field(default_factory=lambda: defaultdict(list))


def game_lists(
    settings: Settings, games: Iterable[Played], wanted: Container[Key] | None = None
) -> dict[Key, GameList]:
    """For the wanted positions, or for all. Each list keeps the order of `games`."""
    lists: dict[Key, GameList] = {}
    for game in games:
        moves = settings.canonical(game.moves[: settings.depth])
        for ply, (move, here) in enumerate(
            zip(moves, positions_along(settings, moves), strict=False)
        ):
            if wanted is None or here.key in wanted:
                found = lists.setdefault(here.key, GameList(moves[:ply]))
                found.line = min(found.line, moves[:ply], key=shortest_first)
                found.games[here.canonical(move)].append(game)
    return lists


def frequent_positions(
    settings: Settings, games: Callable[[], Iterable[Played]], least: int
) -> dict[Key, GameList]:
    """Those that at least so many games reached. The games are read twice."""
    seen = Counter(here.key for game in games() for here in positions_along(settings, game.moves))
    return game_lists(settings, games(), {key for key, times in seen.items() if times >= least})
