"""The facts that a book's log holds. Everything else about a book is derived from them."""

import hashlib
import uuid
from collections.abc import Iterable
from typing import NamedTuple

from autobook.book.settings import Settings
from autobook.go.grid import BLACK, Line

#: Where candidate moves came from.
ENGINE, ADVISOR, FBOOK, WIN_RATES = "engine", "advisor", "fbook", "win-rates"

Weights = dict[int, float]


class Played(NamedTuple):
    """A finished game, ours or imported."""

    id: str
    moves: Line
    #: As in SGF; `?` when the winner is unknown.
    result: str
    black: str = ""
    white: str = ""
    #: The colour of the book's engine; None in other players' games.
    engine: int | None = None
    #: Indexes of the moves that the search chose, rather than the player.
    forced: tuple[int, ...] = ()
    scored_by: str = ""
    notes: tuple[str, ...] = ()
    time: float = 0.0
    #: Those of the forced moves that were the advisor's first choice, in place of a search.
    advised: tuple[int, ...] = ()
    #: SGF root properties of an imported game, as pairs.
    details: tuple[tuple[str, ...], ...] = ()

    def share(self, colour: int) -> float | None:
        """The colour's part of the point, or None if unknown."""
        black = {"B": 1.0, "W": 0.0, "0": 0.5}.get(self.result[:1])
        return black if black is None or colour == BLACK else 1 - black


class Voided(NamedTuple):
    """A game that an engine spoiled. It is kept, and counts for nothing."""

    id: str
    moves: Line
    reason: str
    black: str = ""
    white: str = ""
    time: float = 0.0


class Counts(NamedTuple):
    """Games of a shell book, of which only the opening is known."""

    id: str
    moves: Line
    games: int
    black_wins: int


class Evaluation(NamedTuple):
    """Candidates after `moves`. Both are in canonical orientation."""

    id: str
    moves: Line
    source: str
    weights: Weights


class Advice(NamedTuple):
    """The last of `moves` is the advisor's choice in a position where the book had none."""

    id: str
    moves: Line


class Proof(NamedTuple):
    """The winner under perfect play after `moves`."""

    id: str
    moves: Line
    winner: int


class Steer(NamedTuple):
    """An order about the last of `moves`. The highest serial in a position stands."""

    id: str
    moves: Line
    #: `pin`, `ban`, `unpin` or `unban`.
    action: str
    serial: int


Record = Played | Voided | Counts | Evaluation | Advice | Proof | Steer
#: Records that belong to the whole book, and get no place in its tree.
OffTree = Voided | Advice | Steer


def best_first(weights: Weights) -> list[int]:
    return sorted(weights, key=lambda move: (-weights[move], move))


def fresh_id() -> str:
    return uuid.uuid4().hex[:24]


def content_id(*parts: object) -> str:
    """The same id wherever the same fact is found, so that copies count once."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def placed(record: Record, settings: Settings) -> Record:
    """The record as the tree holds it: `moves` is its path from the root."""
    if isinstance(record, Played):
        line = settings.canonical(record.moves[: settings.depth])
        return record._replace(moves=line, details=())
    if isinstance(record, Counts | Proof):
        return record._replace(moves=settings.canonical(record.moves))
    return record


def games_in(records: Iterable[Record]) -> int:
    return sum(r.games if isinstance(r, Counts) else isinstance(r, Played) for r in records)
