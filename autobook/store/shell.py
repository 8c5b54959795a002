"""Reading a book that Pachi's shell scripts built.

Each `stats` mixes 24 prior playouts into its counts. Taking them out gives exact games. The
prior's wins were overwritten at the first visit, so below the root the wins are an estimate.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autobook.book.records import Counts, content_id
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.errors import DamagedError, IllegalMoveError
from autobook.go.grid import BLACK, Line
from autobook.store.files import read_bounded, unlimited

#: The scripts have these built in.
SETTINGS = Settings(size=9, komi=7.5, rules="chinese")
PRIOR_GAMES, ROOT_PRIOR_WINS = 24, 12
MAX_STATS_BYTES = 4096


@dataclass
class _Visited:
    games: int
    #: For the player who made the move.
    wins: int
    children: dict[int, "_Visited"]


def _numbers(folder: Path) -> tuple[int, int]:
    try:
        wins, playouts = map(float, read_bounded(folder / "stats", MAX_STATS_BYTES).split())
        return math.floor(wins), int(playouts)
    except (ValueError, OverflowError):
        raise DamagedError(f"{folder / 'stats'} does not hold two numbers") from None


def is_shell_book(path: Path) -> bool:
    try:
        _numbers(path)
    except DamagedError:
        return False
    return True


def move_folders(folder: Path) -> dict[int, Path]:
    names = SETTINGS.grid.by_name
    return {names[p.name]: p for p in sorted(folder.iterdir()) if p.name in names and p.is_dir()}


def _read(folder: Path, line: Line, games: int, wins: int) -> _Visited:
    if len(line) > MAX_DEPTH:
        raise DamagedError(f"{folder} is deeper than the limit of {MAX_DEPTH} moves")
    try:
        SETTINGS.position(line)
    except IllegalMoveError as error:
        raise DamagedError(f"{folder} is an illegal move: {error}") from None
    folders = move_folders(folder)
    # An interrupted expansion leaves a folder whose stats are missing or empty.
    numbers = {
        move: _numbers(path)
        for move, path in folders.items()
        if (path / "stats").exists() and (path / "stats").stat().st_size
    }
    # UCT tries moves in order of prior, so a visited move's was at least the best one left.
    untried = [wins for wins, playouts in numbers.values() if playouts <= PRIOR_GAMES]
    prior = max(untried, default=ROOT_PRIOR_WINS)
    children = {
        move: _read(folders[move], (*line, move), playouts - PRIOR_GAMES, won - prior)
        for move, (won, playouts) in numbers.items()
        if playouts > PRIOR_GAMES
    }
    # The scripts take no locks, so a parent may have missed an update.
    games = max(games, sum(child.games for child in children.values()))
    return _Visited(games, min(games, max(0, wins)), children)


def _endings(node: _Visited, line: Line) -> Iterator[tuple[Line, int, int]]:
    """The games that stop at each node, with the children's wins nudged to fit the parent's."""
    children = list(node.children.values())
    ended, losses = node.games - sum(child.games for child in children), node.games - node.wins
    while (won := sum(child.wins for child in children)) > losses:
        max(children, key=lambda child: child.wins / child.games).wins -= 1
    while (won := sum(child.wins for child in children)) < losses - ended:
        min(children, key=lambda child: child.wins / child.games).wins += 1
    if ended:
        lost = losses - won
        yield line, ended, lost if SETTINGS.mover(len(line)) == BLACK else ended - lost
    for move, child in node.children.items():
        yield from _endings(child, (*line, move))


def read_counts(path: Path) -> list[Counts]:
    wins, playouts = _numbers(path)
    root = _read(Path(unlimited(path)), (), playouts - PRIOR_GAMES, wins - ROOT_PRIOR_WINS)
    endings = list(_endings(root, ()))
    # Copies of one shell book get the same ids, and so count once in a merge.
    book = content_id(endings)
    return [Counts(content_id(book, ending[0]), *ending) for ending in endings]
