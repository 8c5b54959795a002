"""What is known about a book as a whole: its declarations, and counts of its evidence."""

from collections import Counter

from msgspec import Struct, field, msgpack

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
from autobook.model.trial import ADVISED, UNADVISED, Trial

#: Leads beyond this many points are calibrated as this.
MAX_LEAD = 30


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
    #: The next three are by advisor.
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    trials: dict[str, Trial] = field(default_factory=dict)
    #: Games and the engine's points, by its colour and then its forecast lead in half points.
    forecasts: dict[str, list[dict[int, tuple[int, float]]]] = field(default_factory=dict)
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

    def count_game(self, game: Played, engine: int, *, inherited: bool) -> None:
        """Count a game of a build, none of whose sources is retired."""
        names, points = (game.black, game.white), game.share(engine) or 0.0
        # A server has hundreds of opponents. Each is a source, but here they are one entry.
        opponent = REAL_GAMES.name if game.real else names[1 - engine]
        counted = [(self.engines, names[engine]), (self.opponents, opponent)]
        counted += [(self.scored_by, game.scored_by), *((self.notes, n) for n in game.notes)]
        for counts, name in counted:
            counts[name] = counts.get(name, 0) + 1
        if ADVISED in game.notes or UNADVISED in game.notes:
            self._contribution(game.advisor or FORMAT_1_ADVISOR).games += 1
            self.trials.setdefault(game.advisor or FORMAT_1_ADVISOR.id, Trial()).add(game, points)
        if game.forecast and not inherited:
            by_lead = self.forecasts.setdefault(game.advisor, [{}, {}])[engine]
            lead = round(2 * max(-MAX_LEAD, min(MAX_LEAD, game.forecast.lead)))
            games, total = by_lead.get(lead, (0, 0.0))
            by_lead[lead] = games + 1, total + points

    def copy(self) -> "Overview":
        return msgpack.decode(msgpack.encode(self), type=Overview)

    def contribution(self, source_id: str) -> Contribution:
        return self.contributions.get(source_id) or Contribution()


def commonest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(Counter(dict(sorted(counts.items()))).most_common())
