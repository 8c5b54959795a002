"""GNU Go's fuseki database, as `extract_fuseki` writes it and `compress_fuseki` reads it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.pool import Place, Pool
from autobook.book.records import Played
from autobook.book.repertoire import Repertoire
from autobook.go.grid import BLACK, PASS
from autobook.go.position import EMPTY, Position

#: GNU Go looks no further.
MAX_STONES = 30
PICK_VALUE = 100


@dataclass(frozen=True)
class Thresholds:
    min_position: int = 4
    #: Of the number of players of the position's most popular move.
    min_percent: float = 1.0
    min_players: int = 2
    by_results: bool = False


class Pattern(NamedTuple):
    position: Position
    move: int
    value: int
    remark: str


def _popular(pool: Pool, place: Place, thresholds: Thresholds) -> Iterator[Pattern]:
    """Popularity is the number of different players, so that one player's habit counts once."""
    mover = place.position.to_move
    games: dict[int, list[Played]] = {
        move: [game for game in each if game.engine is None] for move, each in place.games.items()
    }
    seen = sum(map(len, games.values()))
    players = {
        move: len({game.black if mover == BLACK else game.white for game in each})
        for move, each in games.items()
        if move != PASS and not pool.steering.is_banned(place.position, move)
    }
    if seen < thresholds.min_position:
        return
    least = max(
        thresholds.min_players, thresholds.min_percent * max(players.values(), default=0) / 100
    )
    for move in sorted(players, key=lambda move: (-players[move], move)):
        if players[move] < least:
            break
        shares = [share for game in games[move] if (share := game.share(mover)) is not None]
        value = players[move]
        if thresholds.by_results:
            # An even record leaves ten a player; a few games move it only a little.
            value = max(1, round(20 * value * (sum(shares) + 2) / (len(shares) + 4)))
        remark = (
            f"{len(games[move])} of {seen} games, {players[move]} players, {sum(shares):g} wins"
        )
        yield Pattern(place.position, move, value, remark)


def patterns(
    pool: Pool, picks: Repertoire, thresholds: Thresholds, depth: int | None
) -> Iterator[Pattern]:
    """The book's own `picks`, and elsewhere what other players favour."""
    decided = set()
    for entry in picks:
        position = pool.settings.position(entry.line)
        decided.add(position.canonical()[0])
        yield Pattern(position, entry.replies[0], PICK_VALUE, "the book's move")
    for key, place in pool.places.items():
        if key not in decided and (depth is None or len(place.line) < depth):
            yield from _popular(pool, place, thresholds)


def to_db(found: Iterable[Pattern]) -> str:
    """Empty if there is no pattern."""
    parts: list[str] = []
    for position, move, value, remark in found:
        size, board = position.grid.size, position.board
        if len(board) - board.count(EMPTY) > MAX_STONES:
            continue
        cells = ["." if c == EMPTY else "O" if c == position.to_move else "X" for c in board]
        cells[move] = "*"
        rows = [
            f"|{''.join(cells[row * size : (row + 1) * size])}|" for row in reversed(range(size))
        ]
        edge = f"+{'-' * size}+"
        lines = [f"Pattern Fuseki{len(parts) + 1}", f"# {remark}", "", edge, *rows, edge, ""]
        parts.append("\n".join([*lines, f":8,-,value({value})", "", ""]))
    return "attribute_map value_only\n\n\n" + "\n".join(parts) if parts else ""
