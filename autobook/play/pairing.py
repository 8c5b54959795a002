"""One game as it is asked of a runner, and as it comes back."""

from typing import NamedTuple

from autobook.errors import EngineError
from autobook.go.grid import Line
from autobook.play.scoring import Verdict


class Pairing(NamedTuple):
    """Who plays one game."""

    #: Indexes into `EngineSpecs.players`: Black, then White.
    players: tuple[int, int]
    seed: int
    #: Whether the first player uses its book. The others always do.
    use_book: bool = False
    #: Whether the first player searches before each book move, and so saves no time by it.
    charge_book: bool = False


class Outcome(NamedTuple):
    moves: Line
    #: Black's, then White's.
    names: tuple[str, str]
    #: None if an engine spoiled the game, and then `failure` says how.
    verdict: Verdict | None
    failure: EngineError | None = None
    #: Indexes of the moves that came from the book.
    book_moves: tuple[int, ...] = ()
    #: Each colour's mean time over its first few searched moves.
    opening_seconds: tuple[float, ...] = (0.0, 0.0)
    #: Each colour's thinking time, and the part of the first player's that went on book moves.
    seconds: tuple[float, ...] = (0.0, 0.0)
    charged_seconds: float = 0.0
