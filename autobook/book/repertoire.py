"""A finished book: the moves to play in each position, and nothing about why."""

import struct
from array import array
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from autobook.book.replay import Replayer
from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import Line, Symmetry, preimage
from autobook.go.position import Key


class Entry(NamedTuple):
    line: Line
    #: Best first. The rest are about as good.
    replies: Line


def _unpacked(packed: bytes) -> Entry:
    length, *moves = array("h", packed)
    return Entry(tuple(moves[:length]), tuple(moves[length:]))


class Repertoire:
    def __init__(self, settings: Settings, entries: Iterable[Entry] = ()) -> None:
        """Of two entries for one position the later stands, as in Pachi."""
        self.settings = settings
        #: Packed, because an fbook may have millions: the line's length, the line, the replies.
        self._entries: dict[Key, bytes] = {}
        replayer = Replayer(settings)
        for entry in entries:
            self.add(replayer.key(entry.line), entry)

    def add(self, key: Key, entry: Entry) -> None:
        """`key` is that of the position after the entry's line."""
        self._entries[key] = array("h", (len(entry.line), *entry.line, *entry.replies)).tobytes()

    def sort(self) -> None:
        """Shortest line first, and then by its moves."""

        def order(key: Key) -> bytes:
            length, *moves = array("h", self._entries[key])
            return struct.pack(f">{1 + length}H", length, *(move + 1 for move in moves[:length]))

        self._entries = {key: self._entries[key] for key in sorted(self._entries, key=order)}

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        return map(_unpacked, self._entries.values())

    def items(self) -> Iterator[tuple[Key, Entry]]:
        return zip(self._entries, self, strict=True)

    def entry(self, key: Key) -> Entry:
        """KeyError if the book lacks the position."""
        return _unpacked(self._entries[key])

    def replies(self, game: Game) -> Line:
        """The book's legal moves, best first. On a symmetric board, one mirror image of each."""
        key, onto = game.position.canonical()
        if key not in self._entries:
            return ()
        return self._legal(game, key, onto[0])

    def reply(self, game: Game, rng: Random, *, vary: bool = False) -> int | None:
        """A legal book move. On a symmetric board any of its mirror images may come."""
        key, onto = game.position.canonical()
        if key not in self._entries:
            return None
        legal = self._legal(game, key, rng.choice(onto))
        if not legal:
            return None
        return rng.choice(legal) if vary else legal[0]

    def _legal(self, game: Game, key: Key, onto: Symmetry) -> Line:
        """`onto` turns the game's position into its canonical orientation."""
        entry = self.entry(key)
        _, (from_entry, *_) = self.settings.position(entry.line).canonical()
        moves = (preimage(onto, from_entry[move]) for move in entry.replies)
        return tuple(filter(game.allows, moves))
