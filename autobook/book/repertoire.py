"""A finished book: the moves to play in each position, and nothing about why."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, reduce
from itertools import zip_longest
from operator import xor
from random import Random
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.paths import Oriented
from autobook.book.records import FBOOK, Opinion, content_id
from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import Line, preimage, split_hashes
from autobook.go.position import NO_KO, Key, Position

_WEIGHT_STEPS = 1000

_REMEMBERED_POSITIONS = 20_000


class Entry(NamedTuple):
    line: Line
    #: Best first. The rest are about as good.
    replies: Line
    #: How often each is played beside the first. Empty where that is not known.
    weights: tuple[float, ...] = ()


class Playable(ABC):
    """A book that can be asked for its move in a game."""

    #: Whether to vary among equally good moves even where the book itself does not.
    vary = False

    @abstractmethod
    def weights(self, game: Game) -> Weights:
        """Its legal moves, best first, and one of each set of mirror images."""

    def replies(self, game: Game) -> Line:
        return tuple(self.weights(game))

    def shares(self, game: Game) -> Weights:
        """How often it plays each of its replies."""
        return shares_of(self.weights(game), vary=self.vary)

    def reply(self, game: Game, rng: Random) -> int | None:
        """On a symmetric board any mirror image of its move may come."""
        if not (shares := self.shares(game)):
            return None
        here, move = Oriented.of(game.position), draw(shares, rng)
        image = preimage(rng.choice(here.onto), here.canonical(move))
        return image if game.allows(image) else move


def shares_of(weights: Weights, *, vary: bool) -> Weights:
    """Where the weights name no other move than the first, `vary` takes any."""
    if not any([*weights.values()][1:]):
        weights = {move: float(vary or not rank) for rank, move in enumerate(weights)}
    return {move: weight / sum(weights.values()) for move, weight in weights.items()}


def draw(shares: Weights, rng: Random) -> int:
    moves = [move for move, share in shares.items() if share]
    return rng.choices(moves, [shares[move] for move in moves])[0] if moves[1:] else moves[0]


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


class Repertoire(Playable):
    #: The engine whose way of choosing among replies its fbook asks for.
    varies_as: str | None = None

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

    def digest(self) -> str:
        """It changes with any line, reply or weight."""
        return content_id(list(self))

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

    def canonical_weights(self, key: Key) -> Weights:
        """Empty if the book lacks the position."""
        if key not in self._entries:
            return {}
        line, replies, weights = self.entry(key)
        written, found = Oriented.of(self.settings.position(line)), Weights()
        for move, weight in zip_longest(map(written.canonical, replies), weights, fillvalue=0):
            found[move] = found.get(move, 0.0) + weight
        return found

    def weights(self, game: Game) -> Weights:
        """As for any book, there are none after a pass."""
        key, (onto, *_) = game.position.canonical()
        if key not in self._entries or game.position.passes:
            return {}
        line, replies, weights = self.entry(key)
        _, (from_entry, *_) = self.settings.position(line).canonical()
        moves = (preimage(onto, from_entry[move]) for move in replies)
        weighted = zip_longest(moves, weights, fillvalue=0)
        return {move: weight for move, weight in weighted if game.allows(move)}


class Replayer:
    """Most opening lines capture nothing, and need not be played move by move.

    Put all of a line's stones down at once. If they are on different points and every chain has
    a liberty, then so it had at each earlier move: all moves were legal, in Go and in NoGo.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        grid = settings.grid
        # A spare column keeps a shift from wrapping round the edge.
        self._width = grid.size + 1
        bits = [1 << (point + point // grid.size) for point in grid.points]
        self._bit = [*bits, 0].__getitem__
        self._board = sum(bits)
        self._handicap = sum(map(self._bit, settings.stones))
        self._codes = [codes.__getitem__ for codes in grid.stone_hashes]
        self._position = lru_cache(maxsize=_REMEMBERED_POSITIONS)(self._play)

    def key(self, line: Line, replies: Line = ()) -> Key:
        """IllegalMoveError unless the line is legal, and each reply after it."""
        start, bit = self.settings.start, self._bit
        first, second = line[::2], line[1::2]
        blacks, whites = (second, first) if start.to_move else (first, second)
        black, white = sum(map(bit, blacks), self._handicap), sum(map(bit, whites))
        stones, to_move = len(line) + len(self.settings.stones), (start.to_move + len(line)) % 2
        mine, theirs = (white, black) if to_move else (black, white)
        if not replies and not self._no_captures(mine, theirs, stones):
            return self._position(line).key
        for reply in replies:
            if not self._no_captures(mine | bit(reply), theirs, stones + 1):
                return self._played_key(line, replies)
        hashes = start.hashes ^ start.grid.turn_hashes[to_move][NO_KO]
        hashes = reduce(xor, map(self._codes[0], blacks), hashes)
        return min(split_hashes(reduce(xor, map(self._codes[1], whites), hashes)))

    def _no_captures(self, mine: int, theirs: int, stones: int) -> bool:
        # A pass, or a point played twice, leaves too few bits.
        if (mine | theirs).bit_count() != stones:
            return False
        width, empty = self._width, self._board & ~(mine | theirs)
        beside_empty = empty << 1 | empty >> 1 | empty << width | empty >> width
        for colour in (mine, theirs):
            free = colour & beside_empty
            while free != colour:
                grown = colour & (free | free << 1 | free >> 1 | free << width | free >> width)
                if grown == free:
                    return False
                free = grown
        return True

    def _played_key(self, line: Line, replies: Line) -> Key:
        position = self._position(line)
        for reply in replies:
            self.settings.ruleset.play(position, reply)
        return position.key

    def _play(self, line: Line) -> Position:
        if not line:
            return self.settings.start
        return self.settings.ruleset.play(self._position(line[:-1]), line[-1])
