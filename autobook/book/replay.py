"""The positions at the ends of many lines, quickly and in any order."""

from functools import lru_cache, reduce
from operator import xor

from autobook.book.settings import Settings
from autobook.go.grid import Line, split_hashes
from autobook.go.position import NO_KO, Key, Position

_REMEMBERED_POSITIONS = 20_000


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
