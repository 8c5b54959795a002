"""GNU Go's fuseki database, as `extract_fuseki` writes it and `compress_fuseki` reads it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autobook.book.game_lists import GameList
from autobook.book.paths import Oriented
from autobook.book.repertoire import Entry
from autobook.book.settings import Settings
from autobook.book.steering import Steering
from autobook.go.grid import BLACK, PASS
from autobook.go.position import EMPTY, Key, Position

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


def _popular(
    here: Oriented, found: GameList, steering: Steering, thresholds: Thresholds
) -> Iterator[Pattern]:
    """Popularity is the number of different players, so that one player's habit counts once."""
    mover, banned = here.position.to_move, steering.banned(here.key)
    games = {here.actual(move): each for move, each in found.games.items()}
    seen = sum(map(len, games.values()))
    players = {
        move: len({game.black if mover == BLACK else game.white for game in each})
        for move, each in games.items()
        if move != PASS and here.canonical(move) not in banned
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
        yield Pattern(here.position, move, value, remark)


def patterns(
    settings: Settings,
    chosen: Iterable[Entry],
    imported: dict[Key, GameList],
    steering: Steering,
    thresholds: Thresholds,
    depth: int | None,
) -> Iterator[Pattern]:
    """The book's own moves, and elsewhere what other players favour."""
    decided = set()
    for entry in chosen:
        position = settings.position(entry.line)
        decided.add(position.key)
        yield Pattern(position, entry.replies[0], PICK_VALUE, "the book's move")
    for key, found in sorted(imported.items(), key=lambda item: (len(item[1].line), item[1].line)):
        if key not in decided and (depth is None or len(found.line) < depth):
            here = Oriented.of(settings.position(found.line))
            yield from _popular(here, found, steering, thresholds)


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
