"""What is known about a book as a whole: its declarations, and counts of its evidence."""

from collections import Counter

from msgspec import Struct, field, msgpack
from msgspec.structs import astuple

from autobook.book.records import (
    Calibration,
    Counts,
    Decision,
    Declaration,
    Opinion,
    Played,
    Record,
    Replies,
    Source,
    Steer,
    Unknown,
    Voided,
)
from autobook.book.sources import FORMAT_1_ADVISOR, REAL_GAMES, authors

#: The engine's colour, the advisor's last lead in whole points, and the advisor's moves played.
Exit = tuple[int, int, int]
#: Greater leads, and more moves, are counted as these.
MAX_LEAD, MAX_ADVISED = 20, 10


class Contribution(Struct):
    """What one source has added, whether or not it is retired."""

    games: int = 0
    opinions: int = 0
    #: Opinions with a win rate or a score.
    values: int = 0
    replies: int = 0
    #: Opinions that gave the book a move where it had none.
    positions: int = 0


class Overview(Struct):
    sources: dict[str, Source] = field(default_factory=dict)
    decisions: dict[str, Decision] = field(default_factory=dict)
    orders: dict[str, Steer] = field(default_factory=dict)
    #: The next two are by advisor.
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    #: The present engine's games and points, by how it left the book.
    exits: dict[str, dict[Exit, tuple[int, float]]] = field(default_factory=dict)
    contributions: dict[str, Contribution] = field(default_factory=dict)
    #: Retired sources' games are among `games`, as in the tree, and in no count below it.
    games: int = 0
    voided: int = 0
    unknown_records: int = 0
    scored_by: dict[str, int] = field(default_factory=dict)
    notes: dict[str, int] = field(default_factory=dict)
    engines: dict[str, int] = field(default_factory=dict)
    opponents: dict[str, int] = field(default_factory=dict)

    def declare(self, record: Declaration) -> None:
        if isinstance(record, Source):
            self.sources[record.id] = record
        elif isinstance(record, Decision):
            self.decisions[record.id] = record
        elif isinstance(record, Steer):
            self.orders[record.id] = record
        else:
            known = self.calibrations.get(record.source, record)
            self.calibrations[record.source] = max(known, record, key=lambda c: (c.serial, c.id))

    def credit(self, record: Record) -> None:
        """Count any record of evidence."""
        games = record.games if isinstance(record, Counts) else int(isinstance(record, Played))
        self.games += games
        self.voided += isinstance(record, Voided)
        self.unknown_records += isinstance(record, Unknown)
        for author in authors(record):
            contribution = self._contribution(author)
            contribution.games += games
            if isinstance(record, Opinion):
                contribution.opinions += 1
                contribution.values += record.score is not None or record.win_rate is not None
                contribution.positions += record.extends
            elif isinstance(record, Replies):
                contribution.replies += len(record.answers)

    def _contribution(self, author: Source | str) -> Contribution:
        if isinstance(author, Source):
            self.sources.setdefault(author.id, author)
            author = author.id
        return self.contributions.setdefault(author, Contribution())

    def count_game(self, game: Played, engine: int, *, former: bool) -> None:
        """Count a game of a build, none of whose sources is retired."""
        names, points = (game.black, game.white), game.share(engine)
        # A server has hundreds of opponents. Each is a source, but here they are one entry.
        opponent = REAL_GAMES.name if game.real else names[1 - engine]
        counted = [(self.engines, names[engine]), (self.opponents, opponent)]
        counted += [(self.scored_by, game.scored_by), *((self.notes, n) for n in game.notes)]
        for counts, name in counted:
            counts[name] = counts.get(name, 0) + 1
        # Format 1 did not name the advisor, but noted which games used it.
        if game.advisor or {"advised", "unadvised"}.intersection(game.notes):
            self._contribution(game.advisor or FORMAT_1_ADVISOR).games += 1
            if not former and points is not None:
                exits = self.exits.setdefault(game.advisor or FORMAT_1_ADVISOR.id, {})
                games, total = exits.get(place := _exit(game, engine), (0, 0.0))
                exits[place] = games + 1, total + points

    def copy(self) -> "Overview":
        return msgpack.decode(msgpack.encode(self), type=Overview)

    def contribution(self, source_id: str) -> Contribution:
        return self.contributions.get(source_id) or Contribution()

    @property
    def total(self) -> Contribution:
        """Of all sources. A game counts once for each of its authors."""
        return Contribution(*map(sum, zip(*map(astuple, self.contributions.values()), strict=True)))


def _exit(game: Played, engine: int) -> Exit:
    lead, advised = game.forecast.lead if game.forecast else 0.0, len(game.advised)
    if game.forecast and "advised" in game.notes and not advised:
        # Format 2 did not list the moves of an advisor that gave values.
        advised = sum(ply < game.forecast.ply for ply in game.forced)
    return engine, round(max(-MAX_LEAD, min(MAX_LEAD, lead))), min(MAX_ADVISED, advised)


def commonest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(Counter(dict(sorted(counts.items()))).most_common())
