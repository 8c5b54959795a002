"""A finished book: the moves to play in each position, and nothing about why."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from autobook.book.records import FBOOK, Opinion, content_id
from autobook.book.replay import Replayer
from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import Line, Symmetry, preimage
from autobook.go.position import Key

_WEIGHT_STEPS = 1000


class Entry(NamedTuple):
    line: Line
    #: Best first. The rest are about as good.
    replies: Line
    #: How often each is played beside the first. Empty where that is not known.
    weights: tuple[float, ...] = ()


def draw(moves: Line, weights: Sequence[float], rng: Random, *, vary: bool) -> int:
    """By the weights. Where they name no other move than the first, `vary` takes any."""
    if any(weights[1:]):
        return rng.choices(moves, weights)[0]
    return rng.choice(moves) if vary else moves[0]


def suggestion(settings: Settings, entry: Entry) -> Opinion:
    """The entry as an imported book's record. It has one id in every orientation."""
    line = settings.canonical(entry.line)
    weights: dict[int, float] = {}
    for rank, reply in enumerate(entry.replies):
        weights.setdefault(
            settings.canonical((*entry.line, reply))[-1], max(round(0.9**rank, 6), 1e-6)
        )
    return Opinion(content_id(FBOOK, line, weights), line, FBOOK, weights)


@cache
def _layout(numbers: int) -> struct.Struct:
    """Big-endian, so that packed entries sort as their numbers do."""
    return struct.Struct(f">{numbers}h")


def _unpacked(packed: bytes) -> Entry:
    numbers = _layout(len(packed) // 2).unpack(packed)
    start = numbers[0] + 2
    end = start + numbers[start - 1]
    weights = tuple([weight / _WEIGHT_STEPS for weight in numbers[end:]])
    return Entry(numbers[1 : start - 1], numbers[start:end], weights)


class Repertoire:
    def __init__(self, settings: Settings, entries: Iterable[Entry] = ()) -> None:
        """Of two entries for one position the later stands, as in Pachi."""
        self.settings = settings
        #: Packed, because an fbook may have millions: an entry's parts, after their lengths.
        self._entries: dict[Key, bytes] = {}
        replayer = Replayer(settings)
        for entry in entries:
            self.add(replayer.key(entry.line), entry)

    def add(self, key: Key, entry: Entry) -> None:
        """`key` is that of the position after the entry's line."""
        line, replies, weights = entry
        steps = [round(weight * _WEIGHT_STEPS) for weight in weights]
        numbers = len(line), *line, len(replies), *replies, *steps
        self._entries[key] = _layout(len(numbers)).pack(*numbers)

    def sort(self) -> None:
        """Shortest line first, and then by its moves."""
        entries = self._entries
        self._entries = {key: entries[key] for key in sorted(entries, key=entries.__getitem__)}

    @property
    def depth(self) -> int:
        """The moves of the longest line, with its reply."""
        return len(_unpacked(max(self._entries.values())).line) + 1 if self._entries else 0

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
        return tuple(self._legal(game, key, onto[0]))

    def shares(self, game: Game) -> dict[int, float]:
        """How often `reply` gives each of `replies`."""
        key, onto = game.position.canonical()
        weights = self._legal(game, key, onto[0]) if key in self._entries else {}
        if not any([*weights.values()][1:]):
            return {move: float(not rank) for rank, move in enumerate(weights)}
        return {move: weight / sum(weights.values()) for move, weight in weights.items()}

    def reply(self, game: Game, rng: Random, *, vary: bool = False) -> int | None:
        """A legal book move. On a symmetric board any of its mirror images may come."""
        key, onto = game.position.canonical()
        if key not in self._entries:
            return None
        legal = self._legal(game, key, rng.choice(onto))
        if not legal:
            return None
        return draw(tuple(legal), list(legal.values()), rng, vary=vary)

    def _legal(self, game: Game, key: Key, onto: Symmetry) -> dict[int, float]:
        """`onto` turns the game's position into its canonical orientation."""
        entry = self.entry(key)
        _, (from_entry, *_) = self.settings.position(entry.line).canonical()
        moves = (preimage(onto, from_entry[move]) for move in entry.replies)
        weighted = zip_longest(moves, entry.weights, fillvalue=0)
        return {move: weight for move, weight in weighted if game.allows(move)}
