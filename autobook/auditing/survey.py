"""The audited book as a graph of positions, likeliest first, and the advisor's looks at them."""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.paths import Oriented
from autobook.book.repertoire import shares_of
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.errors import IllegalMoveError
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Key
from autobook.model.backup import reply_chances
from autobook.model.lines import UNEXPECTED, followed_replies
from autobook.model.overview import Overview
from autobook.model.playing import Chooser, Reason
from autobook.model.stats import Advice, PositionStats
from autobook.model.weighting import Weighting
from autobook.reading.books import AnyBook, imported_lines

#: The lengths of a look, as multiples of the advisor's usual effort.
EFFORTS = 1, 4, 16, 64, 256, 1024
#: Nothing is reported on a shorter look than this.
LONG_LOOK = 16
#: So many of the advisor's replies are tried in each position, besides those that the book knows.
REPLIES = 8
NO_ADVICE = Advice({})


#: As a question's effort: ask the book's engine for its moves.
OWN_MOVES = 0


class Waypoint(NamedTuple):
    """A position, and one way to it."""

    settings: Settings
    line: Line
    here: Oriented
    before: "Waypoint | None" = None
    #: The book's own choice among mirror images of its moves, by which a report names them.
    written: Line = ()

    @classmethod
    def start(cls, settings: Settings) -> "Waypoint":
        return cls(settings, (), Oriented.of(settings.start))

    def actual(self, move: int) -> int:
        written = (each for each in self.written if self.here.canonical(each) == move)
        return next(written, self.here.actual(move))

    def after(self, move: int) -> "Waypoint | None":
        """After a canonical move. None if it is illegal, repeats a position or ends the game."""
        return self.after_actual(self.actual(move))

    def after_actual(self, actual: int) -> "Waypoint | None":
        rules = self.settings.ruleset
        try:
            position = rules.play(self.here.position, actual)
        except IllegalMoveError:
            return None
        earlier = None if actual == PASS else self
        while earlier and earlier.here.position.hashes != position.hashes:
            earlier = earlier.before
        if earlier or len(self.line) >= MAX_DEPTH or rules.finished(position):
            return None
        return Waypoint(self.settings, (*self.line, actual), Oriented.of(position), self)


class Look(NamedTuple):
    place: Waypoint
    #: One of EFFORTS, or OWN_MOVES.
    effort: int


#: Yields the questions that must be answered before it goes on, or none while it has no work.
Task = Iterator[list[Look]]


class Looks:
    """All answers so far. Moves are canonical, and values are for the player to move."""

    def __init__(self) -> None:
        self._advice: defaultdict[Key, dict[int, Advice]] = defaultdict(dict)
        #: How often the engine, asked for a move, gave each.
        self.own_moves: dict[Key, Weights] = {}
        self.count = 0
        #: Less for an advisor that searches no longer when it is asked to.
        self.max_effort = EFFORTS[-1]

    def add(self, key: Key, effort: int, advice: Advice) -> None:
        looks = self._advice[key]
        self.count += effort not in looks
        looks[effort] = advice
        shorter = looks.get(effort // 4)
        if effort >= LONG_LOOK and shorter and 0 < advice.effort <= shorter.effort:
            self.max_effort = min(self.max_effort, effort)

    def has(self, question: Look) -> bool:
        if question.effort == OWN_MOVES:
            return question.place.here.key in self.own_moves
        return self.at(question.place, question.effort) is not None

    def at(self, place: Waypoint, effort: int) -> Advice | None:
        looks = self._advice.get(place.here.key)
        return looks.get(effort) if looks else None

    def effort(self, place: Waypoint) -> int:
        """Of the longest look; 0 if there is none."""
        return max(self._advice.get(place.here.key, ()), default=0)

    def longest(self, place: Waypoint) -> Advice:
        return self.at(place, self.effort(place)) or NO_ADVICE

    def best_move(self, place: Waypoint) -> int | None:
        """The advisor's, unless it would pass."""
        move = next(iter(self.longest(place).weights), PASS)
        return move if move != PASS and place.after(move) else None


class Subject:
    """The audited book, by position. Moves are canonical."""

    def __init__(self, book: AnyBook) -> None:
        self.settings, self._book = book.settings, book
        self._onward: defaultdict[Key, set[int]] = defaultdict(set)
        last: Line = ()
        path = [Oriented.of(self.settings.start)]
        for line in sorted(imported_lines(book)):
            shared = next(ply for ply in range(len(line), -1, -1) if line[:ply] == last[:ply])
            del path[shared + 1 :]
            for move in line[shared:]:
                self._onward[path[-1].key].add(path[-1].canonical(move))
                path.append(Oriented.of(self.settings.ruleset.play(path[-1].position, move)))
            last = line

    def as_written(self, place: Waypoint) -> Waypoint:
        """An fbook's position by its row's own line, so that the author can find the row."""
        if isinstance(self._book, Chooser) or place.here.key not in self._book:
            return place
        line, replies, _ = self._book.entry(place.here.key)
        if line == place.line:
            return place._replace(written=replies)
        other = Waypoint.start(self.settings) if len(line) == len(place.line) else None
        for move in line:
            other = other and other.after_actual(move)
        return other._replace(written=replies) if other else place

    def plays(self, here: Oriented) -> tuple[Weights, bool]:
        """How often it plays each of its moves, and whether they are proven wins."""
        book = self._book
        if isinstance(book, Chooser):
            choice = book.choice(here, book.book.find(here.position))
            shares = {here.canonical(move): share for move, share in choice.shares.items()}
            return shares, choice.reason == Reason.PROVEN
        weights = {} if here.position.passes else book.canonical_weights(here.key)
        return shares_of(weights, vary=book.vary), False

    def onward(self, here: Oriented) -> list[int]:
        return sorted(self._onward.get(here.key, ()))

    def expects(self, here: Oriented) -> Weights:
        """The replies that it is ready for, with their chances by its own evidence."""
        if not isinstance(book := self._book, Chooser):
            return {}
        replies = followed_replies(book, here, book.book.find(here.position))
        return {here.canonical(move): chance for move, chance in replies.items()}


@dataclass(eq=False)
class SurveyNode:
    place: Waypoint
    #: The book's colour.
    side: int
    #: That a game in which the book has that colour comes here.
    chance: float
    #: The book's moves. Empty at the opponent's turn, and where the engine must think.
    plays: Weights
    is_proven: bool
    #: Whether the book has anything from here on.
    is_inside: bool
    #: By canonical move, with the move's chance. Empty until the advisor has seen the position.
    children: dict[int, tuple[float, "SurveyNode"]] = field(default_factory=dict)
    is_seen: bool = False

    @property
    def is_ours(self) -> bool:
        return self.side == self.place.here.position.to_move


class Survey:
    """One short look at each of the book's positions, and at the position after each move."""

    def __init__(self, subject: Subject, looks: Looks) -> None:
        self.subject, self._looks = subject, looks
        self._stranger = Weighting(subject.settings, Overview())
        self.nodes: dict[tuple[int, Key], SurveyNode] = {}
        #: Those with book moves, as they are seen; and those where a reply leaves the book.
        self.checked: list[SurveyNode] = []
        self.exits: list[SurveyNode] = []
        self._todo: list[tuple[float, int, SurveyNode]] = []
        self._order = count()
        start = Waypoint.start(subject.settings)
        self.roots = [self._reach(start, side, 1.0) for side in (BLACK, WHITE)]

    def _reach(self, place: Waypoint, side: int, chance: float) -> SurveyNode:
        if node := self.nodes.get((side, place.here.key)):
            return node
        is_ours = side == place.here.position.to_move
        plays, is_proven = self.subject.plays(place.here) if is_ours else ({}, False)
        is_inside = bool(plays or not is_ours or not place.line or self.subject.onward(place.here))
        node = SurveyNode(self.subject.as_written(place), side, chance, plays, is_proven, is_inside)
        self.nodes[side, place.here.key] = node
        if is_inside:
            heapq.heappush(self._todo, (-chance, next(self._order), node))
        if is_ours and not plays:
            self.exits.append(node)
        return node

    def task(self) -> Task:
        while True:
            size = min(len(self._todo), 4 + len(self.checked) // 16, 256)
            batch = [heapq.heappop(self._todo)[-1] for _ in range(size)]
            places = [node.place for node in batch]
            places += filter(None, (n.place.after(move) for n in batch for move in n.plays))
            yield [Look(place, 1) for place in places]
            for node in batch:
                self._expand(node)

    def _expand(self, node: SurveyNode) -> None:
        node.is_seen = True
        if node.plays:
            self.checked.append(node)
        for move, share in self._moves(node).items():
            if after := node.place.after(move):
                child = self._reach(after, node.side, node.chance * share)
                # Only longer lines are linked, so that a ko makes no cycle.
                if len(child.place.line) > len(node.place.line):
                    node.children[move] = share, child

    def _moves(self, node: SurveyNode) -> Weights:
        """Where the book has no move, the player chooses among the advisor's as a stranger does."""
        here = node.place.here
        rare = dict.fromkeys(self.subject.onward(here), UNEXPECTED)
        if node.plays:
            return rare | {move: share or UNEXPECTED for move, share in node.plays.items()}
        blank = PositionStats(here.key, here.position.to_move)
        usual = reply_chances(blank, self._looks.at(node.place, 1), self._stranger)
        if node.is_ours:
            return {move: usual.get(move, UNEXPECTED) for move in rare}
        expected = self.subject.expects(here)
        moves = dict.fromkeys([*islice(usual, REPLIES), *rare, *expected])
        moves.pop(PASS, None)
        # The opponents that the book has met count as much as a stranger.
        known = sum(expected.values()) / 2
        return {
            move: (1 - known) * usual.get(move, UNEXPECTED) + expected.get(move, 0.0) / 2
            for move in moves
        }

    def in_order(self) -> list[SurveyNode]:
        """Each comes before its children."""
        return sorted(self.nodes.values(), key=lambda node: len(node.place.line))

    def update_chances(self, closed: Container[tuple[SurveyNode, int]] = ()) -> None:
        """Add up all ways to each position, except those through the `closed` moves.

        Until then a node has the chance of the first way that was found.
        """
        nodes = self.in_order()
        for node in nodes:
            node.chance = float(not node.place.line)
        for node in nodes:
            for move, (share, child) in node.children.items():
                if (node, move) not in closed:
                    child.chance = min(1.0, child.chance + node.chance * share)

    @property
    def unseen(self) -> list[SurveyNode]:
        return [node for node in self.nodes.values() if node.is_inside and not node.is_seen]
