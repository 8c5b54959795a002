"""The book by position, with mirror images and transpositions pooled.

It is a function of the records: any order and any batching give the same figures.

Most positions are reached by one game and nothing else. Such a position is kept only as a
pointer to that game, and gets figures of its own when a second record arrives.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from autobook.book.paths import Oriented, positions_along
from autobook.book.records import (
    ADVISOR,
    OPENINGS,
    Counts,
    Declaration,
    Opinion,
    Played,
    Proof,
    Record,
    Replies,
    Role,
    Source,
    Steer,
    Transposition,
)
from autobook.book.settings import Settings
from autobook.book.sources import FORMAT_1_ADVISOR, author_ids
from autobook.errors import IllegalMoveError, RecountError
from autobook.go.grid import BLACK, WHITE, Line
from autobook.go.position import Key, Position
from autobook.model.backup import affected_sides, summarise
from autobook.model.overview import Overview
from autobook.model.stats import BLANK, Advice, PositionStats, Summary, Tally
from autobook.model.weighting import Weighting


class SingleVisit(NamedTuple):
    game_id: str
    ply: int


Row = PositionStats | SingleVisit


class BookReader(Protocol):
    """A position in, its figures out. The search, the exports and the views all read this."""

    @property
    def settings(self) -> Settings: ...
    @property
    def weighting(self) -> Weighting: ...
    def find(self, position: Position) -> PositionStats:
        """Blank if the book has nothing there. The caller must not change it."""


class Storage(Protocol):
    """Where the rows that are not in memory are kept."""

    def row(self, key: Key) -> Row | None: ...
    def game(self, game_id: str) -> Played: ...
    def analysed(self) -> Iterable[list[Key]]:
        """The keys of all positions that have advice, deepest first, in batches."""


class PositionGraph:
    def __init__(self, settings: Settings, overview: Overview, storage: Storage) -> None:
        self.settings, self.overview, self._storage = settings, overview, storage
        #: The rows in memory, and the keys of those that differ from the storage's.
        self.rows: dict[Key, Row] = {}
        self.changed: set[Key] = set()
        self._stale: dict[Key, PositionStats] = {}
        self._linked: dict[Line, Oriented] = {}
        self._weigh()

    def _start(self) -> Summary:
        row = self._row(self.settings.start.key)
        return row.summary if isinstance(row, PositionStats) else BLANK

    def _weigh(self) -> None:
        self.weighting = Weighting(self.settings, self.overview, self._start())

    def _row(self, key: Key) -> Row | None:
        row = self.rows.get(key)
        if row is None and (row := self._storage.row(key)) is not None:
            self.rows[key] = row
        return row

    def find(self, position: Position) -> PositionStats:
        return self.figures(position, self._row(position.key))

    def stats_at(self, here: Oriented) -> PositionStats:
        """As `find`, for a caller that has the key already."""
        row = self._row(here.key)
        return row if isinstance(row, PositionStats) else self.figures(here.position, row)

    def figures(self, position: Position, row: Row | None) -> PositionStats:
        """What a row says about its position."""
        if row is None or position.passes > 1:
            return PositionStats(position.key, position.to_move)
        if isinstance(row, SingleVisit):
            row = self._from_single_visit(row)
            row.summary = summarise(row, self.weighting)
        return row

    def declare(self, records: Iterable[Record]) -> None:
        """Take in the declarations among the records. Repeating it changes nothing."""
        overview, before = self.overview, self.weighting.sources
        if not (declarations := [each for each in records if isinstance(each, Declaration)]):
            return
        # A game may come before the record that declares its engine.
        roles = {each.id: each.role for each in overview.sources.values()}
        roles |= {each.id: each.role for each in declarations if isinstance(each, Source)}
        engines = [
            each for each in overview.contributions if roles.get(each) in (None, Role.ENGINE)
        ]
        for record in declarations:
            overview.declare(record)
        self._weigh()
        if overview.contributions and (
            before.admission(engines) != self.weighting.sources.admission(engines)
        ):
            raise RecountError("a decision changes which evidence counts")

    def add(self, records: Sequence[Record], tick: Callable[[], None] = lambda: None) -> None:
        """After RecountError, start a new graph and `declare` all the records to it first."""
        basis, games, sources = (
            self.weighting.basis,
            self.overview.games,
            len(self.overview.sources),
        )
        self.declare(records)
        for record in records:
            tick()
            self.overview.credit(record)
            if not self.weighting.sources.counts(record):
                continue
            if isinstance(record, Opinion) and record.kind == OPENINGS:
                continue
            if isinstance(record, Played | Counts):
                self._add_game(record)
            elif isinstance(record, Opinion | Replies | Proof | Transposition):
                self._add_at_line(record)
            elif isinstance(record, Steer):
                self._linked.clear()
                for order in self.overview.orders.values():
                    for ply in range(len(order.moves)):
                        self._link_line(order.moves[:ply])
        if (self.overview.games, len(self.overview.sources)) != (games, sources):
            self._weigh()
        self._back_up(tick)
        if self.weighting.basis != basis:
            for keys in self._storage.analysed():
                for key in keys:
                    self._mark_stale(key)
                self._back_up(tick)
        self.weighting = self.weighting.starting_from(self._start())

    def _is_former(self, game: Played | Counts) -> bool:
        if isinstance(game, Counts) or game.engine is None:
            return False
        return self.weighting.sources.is_former_engine(author_ids(game)[0])

    def _add_game(self, game: Played | Counts) -> None:
        path, former = list(positions_along(self.settings, game.moves)), self._is_former(game)
        if isinstance(game, Played) and game.engine is not None:
            self.overview.count_game(game, game.engine, former=former)
        # Format 1 kept the advisor's moves only in the game.
        advised = game.advised if isinstance(game, Played) and not game.advisor else ()
        shared = max(advised, default=0) if isinstance(game, Played) else len(path)
        for ply, here in enumerate(path):
            if ply > shared and self._row(here.key) is None:
                self.rows[here.key] = SingleVisit(game.id, ply)
                self.changed.add(here.key)
            else:
                self._count(self._stats(here, game.moves[:ply]), game, path, ply, former)
        for ply in advised:
            if ply < min(len(path), len(game.moves)):
                advice = Advice({path[ply].canonical(game.moves[ply]): 1.0})
                self._stats(path[ply], game.moves[:ply]).advise(FORMAT_1_ADVISOR.id, advice)

    def _count(
        self,
        stats: PositionStats,
        game: Played | Counts,
        path: list[Oriented],
        ply: int,
        former: bool,
    ) -> None:
        stats.counted = stats.counted or Tally()
        stats.counted.count(game, ply - 1, 1 - stats.to_move, former)
        if ply:
            _add_parent(stats, path[ply - 1], game.moves[ply - 1])
        if ply < min(len(game.moves), self.settings.depth):
            edge = stats.edge(path[ply].canonical(game.moves[ply]))
            edge.counted = edge.counted or Tally()
            edge.counted.count(game, ply, stats.to_move, former)

    def _from_single_visit(self, visit: SingleVisit) -> PositionStats:
        game, ply = self._storage.game(visit.game_id), visit.ply
        path = list(positions_along(self.settings, game.moves[:ply]))
        stats = PositionStats(path[ply].key, path[ply].position.to_move, game.moves[:ply])
        self._count(stats, game, path, ply, self._is_former(game))
        return stats

    def _stats(self, here: Oriented, line: Line) -> PositionStats:
        """The position's own figures, to be changed."""
        row = self._row(here.key)
        if row is None:
            stats = PositionStats(here.key, here.position.to_move, line)
        else:
            stats = self._from_single_visit(row) if isinstance(row, SingleVisit) else row
        if isinstance(row, SingleVisit) or len(line) < len(stats.line):
            # These moves may now take summaries that they could not take before.
            for move in stats.edges:
                if self.settings.ruleset.is_legal(here.position, actual := here.actual(move)):
                    self._mark_stale(self.settings.ruleset.play(here.position, actual).key)
        if (len(line), line) < (len(stats.line), stats.line):
            stats.line = line
        self.rows[here.key] = self._stale[here.key] = stats
        return stats

    def _mark_stale(self, key: Key) -> None:
        if isinstance(row := self._row(key), PositionStats):
            self._stale[key] = row

    def _link_line(self, line: Line) -> tuple[Oriented, PositionStats]:
        """The figures at the line's end, to be changed. Those on the way change only if new."""
        known = len(line)
        while known and line[:known] not in self._linked:
            known -= 1
        here = self._linked[line[:known]] if known else Oriented.of(self.settings.start)
        for ply in range(known, len(line)):
            after = Oriented.of(self.settings.ruleset.play(here.position, line[ply]))
            if not self._is_linked(here, after, line[: ply + 1]):
                self._stats(here, line[:ply]).edge(here.canonical(line[ply])).linked = True
                _add_parent(self._stats(after, line[: ply + 1]), here, line[ply])
            here = self._linked[line[: ply + 1]] = after
        return here, self._stats(here, line)

    def _is_linked(self, parent: Oriented, child: Oriented, line: Line) -> bool:
        """Whether the line adds nothing: its last move is known, and so is a line as short."""
        above, row, move = self._row(parent.key), self._row(child.key), parent.canonical(line[-1])
        return (
            isinstance(above, PositionStats)
            and isinstance(row, PositionStats)
            and move in above.edges
            and above.edges[move].linked
            and (parent.key, move) in row.parents
            and (len(row.line), row.line) <= (len(line), line)
        )

    def _add_at_line(self, record: Opinion | Replies | Proof | Transposition) -> None:
        try:
            here, stats = self._link_line(record.moves)
        except IllegalMoveError:
            return
        if isinstance(record, Transposition):
            return
        if isinstance(record, Proof):
            stats.proof = max(record.winner, stats.proof or 0)
        elif isinstance(record, Replies):
            for answer in record.answers:
                stats.edge(here.canonical(answer)).asked += 1
        elif record.kind == ADVISOR:
            advice = advice_of(record, here)
            stats.advise(record.source or FORMAT_1_ADVISOR.id, advice)
        else:
            for move, weight in record.weights.items():
                stats.suggest(record.kind, {here.canonical(move): weight})
            stats.suggest(record.kind, {})

    def _back_up(self, tick: Callable[[], None]) -> None:
        """Deepest first. Summaries pass only to shorter lines, so kos make no cycle."""
        stale, self._stale, self._linked = self._stale, {}, {}
        todo = [(-len(stats.line), key) for key, stats in stale.items()]
        heapq.heapify(todo)
        sides = {key: {BLACK, WHITE} for key in stale}
        while todo:
            tick()
            stats = stale.pop(heapq.heappop(todo)[1])
            stats.summary = summarise(stats, self.weighting, sides.pop(stats.key))
            self.changed.add(stats.key)
            for key, move in stats.parents:
                if not isinstance(parent := self._row(key), PositionStats):
                    continue
                edge = parent.edge(move)
                below = stats.summary if len(parent.line) < len(stats.line) else None
                if below and not edge.linked:
                    below = Summary(below.distinct, below.proof)
                if edge.below != below:
                    sides.setdefault(key, set()).update(affected_sides(edge.below, below))
                    edge.below = below
                    if key not in stale:
                        stale[key] = parent
                        heapq.heappush(todo, (-len(parent.line), key))


def advice_of(record: Opinion, here: Oriented) -> Advice:
    rates = None
    if record.backed_up and record.rates:
        rates = dict(sorted((here.canonical(move), rate) for move, rate in record.rates.items()))
    return Advice(here.pooled(record.weights), record.win_rate, record.score, record.effort, rates)


def _add_parent(stats: PositionStats, parent: Oriented, move: int) -> None:
    if (link := (parent.key, parent.canonical(move))) not in stats.parents:
        stats.parents = sorted([*stats.parents, link])
