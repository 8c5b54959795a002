"""A finished book: the moves to play in each position, and nothing about why."""

from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import Line, preimage
from autobook.go.position import Key


class Entry(NamedTuple):
    line: Line
    #: Best first. The rest are about as good.
    replies: Line


class Repertoire:
    def __init__(self, settings: Settings, entries: Iterable[Entry] = ()) -> None:
        """Of two entries for one position the later stands, as in Pachi."""
        self.settings = settings
        self._entries: dict[Key, tuple[Entry, Line]] = {}
        for entry in entries:
            key, onto = settings.position(entry.line).canonical()
            self._entries[key] = entry, tuple(onto[0][move] for move in entry.replies)

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        return (entry for entry, _ in self._entries.values())

    def replies(self, game: Game) -> Line:
        """The book's legal moves, best first. On a symmetric board, one mirror image of each."""
        key, onto = game.position.canonical()
        if key not in self._entries:
            return ()
        moves = (preimage(onto[0], move) for move in self._entries[key][1])
        return tuple(move for move in moves if game.allows(move))

    def reply(self, game: Game, rng: Random, *, vary: bool = False) -> int | None:
        """A legal book move. On a symmetric board any of its mirror images may come."""
        key, onto = game.position.canonical()
        if key not in self._entries:
            return None
        symmetry = rng.choice(onto)
        moves = [preimage(symmetry, move) for move in self._entries[key][1]]
        legal = [move for move in moves if game.allows(move)]
        if not legal:
            return None
        return rng.choice(legal) if vary else legal[0]
