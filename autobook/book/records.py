"""The facts that a book's log holds. Everything else about a book is derived from them."""

import hashlib
import secrets
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from autobook.book.analysis import Identity, Weights
from autobook.go.grid import BLACK, Line

#: Kinds of opinion.
ENGINE, ADVISOR, FBOOK, WIN_RATES = "engine", "advisor", "fbook", "win-rates"
#: Asked for a suite of openings. These stay out of the figures, so the book plays as before.
OPENINGS = "openings"
#: The `scored_by` of a game that was lost on time.
ON_TIME = "time"


class Role(StrEnum):
    ENGINE = "engine"
    OPPONENT = "opponent"
    ADVISOR = "advisor"
    IMPORT = "import"
    OPENINGS = "openings"


class Record(Struct, frozen=True, omit_defaults=True, tag_field="type"):
    #: Unique across machines and copies. Records with one id count once.
    id: str


class Forecast(Struct, frozen=True):
    """What the advisor's value promised the engine where a game left the prepared lines."""

    ply: int
    #: In points.
    lead: float
    chance: float


class Account(Struct, frozen=True, array_like=True):
    """One writer's report of a real game."""

    id: str
    #: The program that wrote it, where the record says.
    writer: str
    #: The properties that the record has, which tell one unnamed program from another.
    layout: str = ""
    #: A digest of the name that it gives the game, if it gives one.
    name: str = ""


class Played(Record, frozen=True, tag="game"):
    """A finished game, ours or imported."""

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
    #: Those of the forced moves that the engine made, and the advisor listed.
    advised: tuple[int, ...] = ()
    #: Further SGF root properties, as pairs.
    details: tuple[tuple[str, ...], ...] = ()
    #: Source ids of the engine or the import, the opponent, and the book's advisor.
    source: str = ""
    opponent: str = ""
    advisor: str = ""
    forecast: Forecast | None = None
    #: Whether the book's engine played it outside a build, as in a tournament.
    real: bool = False
    #: Ids of later accounts of this game, such as a server's record, that were worked into it.
    #: Of two records with one id, the one that has added to this list stands.
    absorbed: tuple[str, ...] = ()
    #: Empty for a game that was only learnt, and in format 2.
    accounts: tuple[Account, ...] = ()

    def share(self, colour: int) -> float | None:
        """The colour's part of the point, or None if unknown."""
        black = {"B": 1.0, "W": 0.0, "0": 0.5}.get(self.result[:1])
        return black if black is None or colour == BLACK else 1 - black


class Voided(Record, frozen=True, tag="void"):
    """A game that an engine spoiled. It is kept, and counts for nothing."""

    moves: Line
    reason: str
    black: str = ""
    white: str = ""
    time: float = 0.0
    stderr: str = ""
    source: str = ""
    opponent: str = ""


class Counts(Record, frozen=True, tag="counts"):
    """Games of a shell book, of which only the opening is known."""

    moves: Line
    games: int
    black_wins: int


class Opinion(Record, frozen=True, tag="opinion"):
    """Candidates after `moves`, with mirror images pooled. Values are for the player to move."""

    moves: Line
    kind: str
    weights: Weights
    source: str = ""
    win_rate: float | None = None
    score: float | None = None
    #: Visits or playouts; 0 if unknown.
    effort: int = 0
    #: Whether it gave the book a move in a position that had none.
    extends: bool = False
    #: The advisor's own standard error of its win rate, where it reports one.
    error: float | None = None
    #: Whether the value is that of a whole book's search below the position, as in KataGo's books.
    backed_up: bool = False
    #: Win rates after single moves, for the player to move here.
    rates: dict[int, float] = {}


class Replies(Record, frozen=True, tag="replies"):
    """What an opponent answered, each time that it was asked for a move after `moves`."""

    moves: Line
    answers: Line
    source: str


class Transposition(Record, frozen=True, tag="transposition"):
    """`moves` lead to a position that the book knows by another order."""

    moves: Line


class Proof(Record, frozen=True, tag="proof"):
    """The winner under perfect play after `moves`."""

    moves: Line
    winner: int


class Steer(Record, frozen=True, tag="steer"):
    """An order about the last of `moves`. The highest serial in a position stands."""

    moves: Line
    #: `pin`, `ban`, `unpin` or `unban`.
    action: str
    serial: int


class Source(Record, frozen=True, tag="source"):
    """An author of evidence. An engine is a separate source in each role that it has."""

    role: str
    name: str
    version: str = ""
    #: The user's label, or a digest of the command. Empty for the sources of a format 1 book.
    label: str = ""
    #: If its evidence comes from another komi or rule set, the id that it had there.
    carried_from: str = ""

    @classmethod
    def of(cls, role: Role, identity: Identity) -> "Source":
        facts = role.value, identity.name, identity.version, identity.label
        return cls(content_id(*facts)[:8], *facts)

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()

    def __str__(self) -> str:
        return f"{self.title} [{self.label}]" if self.label else self.title


class Decision(Record, frozen=True, tag="decision"):
    """A decision about a source. Decisions apply in order of serial."""

    source: str
    #: One of `sources.Action`.
    action: str
    serial: int


class Calibration(Record, frozen=True, tag="calibration"):
    """How an advisor's analysis relates to real games. The highest serial stands."""

    source: str = ""
    serial: int = 0
    #: The lead, in points, that raises the engine's log-odds of winning by 1.
    scale: float = 4.0
    #: The engine's log-odds in a level position, as Black and as White.
    offsets: tuple[float, float] = (0.0, 0.0)
    #: Opponents choose replies in proportion to the advisor's weights raised to this power.
    power: float = 0.7
    #: How many observed replies that model is worth in one position.
    model_replies: float = 2.0
    #: Points that a reply loses: if it is the advisor's first choice, and for each unit of rarity.
    losses: tuple[float, float] = (0.1, 0.2)
    #: Points that an average reply loses. The engine is taken to lose as many without its book.
    mean_loss: float = 0.3
    #: The log-odds that the engine gains by each of the advisor's moves, beyond what the leads say.
    bonus: float = 0.0
    #: The games that the scale, the offsets and the bonus were fitted to.
    games: int = 0


class Milestone(Record, frozen=True, tag="milestone"):
    """What a book promised at one time of its building. It is plotted, and is no evidence."""

    time: float
    #: Of building, since the same run's last milestone or its start.
    seconds: float
    values: int
    #: From the start of a game, as the mean of the engine's two colours.
    value: float
    best_play: float
    book_moves: float


class Unknown(Record, frozen=True, tag="unknown"):
    """A kind of record from a later version, or one that makes no sense.

    It is kept, and counts for nothing.
    """


#: Records that say how to read the others.
Declaration = Source | Decision | Calibration | Steer


def best_first(weights: Weights) -> list[int]:
    return sorted(weights, key=lambda move: (-weights[move], move))


def fresh_id() -> str:
    return secrets.token_hex(12)


def content_id(*parts: object) -> str:
    """The same id wherever the same fact is found, so that copies count once."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def games_in(records: Iterable[Record]) -> int:
    return sum(r.games if isinstance(r, Counts) else isinstance(r, Played) for r in records)
