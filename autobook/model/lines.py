"""The walk along a book's own moves, likeliest position first, and the lines that come of it."""

import heapq
import math
from array import array
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.paths import Oriented
from autobook.book.repertoire import Entry, Repertoire
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS, WHITE, Line, narrow, onto_canonical, shortest_first
from autobook.go.position import Key, Position
from autobook.go.solver import MAX_REACH
from autobook.model.backup import reply_chances
from autobook.model.graph import BookReader
from autobook.model.playing import Choice, Chooser, Reason
from autobook.model.stats import PositionStats

#: The chance of a move that nothing leads us to expect.
UNEXPECTED = 0.001


class Visit(NamedTuple):
    line: Line
    here: Oriented
    stats: PositionStats
    #: The colour of the engine.
    side: int
    #: That a game comes here by this line, which is the likeliest way.
    chance: float
    #: With actual moves. None if the opponent is to move.
    choice: Choice | None


class _Fork(NamedTuple):
    """A visited position, with the moves that the walk follows from it, likeliest first."""

    side: int
    line: Line
    position: Position
    moves: Line
    #: The chance of the line with each move, negated for the heap.
    ranks: "array[float]"
    #: The moves after which `side` has a proven win, so that every answer is followed.
    winning: Container[int]


def walk(
    chooser: Chooser, depth: int | None = None, start: Line = (), *, ends: bool = True
) -> Iterator[Visit]:
    """Every position after `start` that the engine can meet while it keeps to the book.

    `depth` is the most moves in a line, its last book move included. Without `ends`, it leaves
    out the positions from which no move is followed, which are half of a large book.
    """
    book, play, order = chooser.book, chooser.settings.ruleset.play, count(2)
    first = chooser.settings.position(start)
    # Only the likeliest of a fork's remaining moves waits here, which keeps the heap small.
    todo = [
        (-1.0, side, 0, _Fork(side, start, first, (), array("d"), ())) for side in (BLACK, WHITE)
    ]
    seen: tuple[set[Key], set[Key]] = set(), set()
    while todo:
        rank, number, place, fork = todo[0]
        side, line, position, moves, ranks, winning = fork
        if place + 1 < len(moves):
            heapq.heapreplace(todo, (ranks[place + 1], number, place + 1, fork))
        else:
            heapq.heappop(todo)
        if won := bool(moves):
            move = moves[place]
            line, position, won = (*line, move), play(position, move), move in winning
        here = Oriented(position, *position.canonical())
        if here.key in seen[side] or len(line) == depth:
            continue
        stats = book.find(position)
        won = stats.proof == side or (won and stats.proof is None)
        if position.to_move == side:
            choice = chooser.choice(here, stats, MAX_REACH if won else 0)
            onward = _own_moves(chooser, here, stats, choice)
            winning = choice.moves if choice.reason == Reason.PROVEN else ()
        elif won:
            choice, winning = None, chooser.settings.ruleset.legal_moves(position)
            onward = dict.fromkeys(winning, 1.0)
        else:
            choice, onward, winning = None, followed_replies(chooser, here, stats), ()
        if onward or ends:
            seen[side].add(here.key)
            yield Visit(line, here, stats, side, -rank, choice)
        if choice and not ends and not winning:
            # Most of a book's moves are its last, and would fill the heap.
            onward = {m: share for m, share in onward.items() if _goes_on(book, here, stats, m)}
        if onward:
            moves = tuple(sorted(onward, key=onward.__getitem__, reverse=True))
            ranks = array("d", [rank * onward[move] for move in moves])
            fork = _Fork(side, line, position, moves, ranks, winning)
            heapq.heappush(todo, (ranks[0], next(order), 0, fork))


def _goes_on(book: BookReader, here: Oriented, stats: PositionStats, move: int) -> bool:
    """Whether the book may know a reply to the move, if only by another order of moves."""
    if here.canonical(move) in stats.edges:
        return True
    after = book.find(book.settings.ruleset.play(here.position, move))
    orders = book.weighting.steering.towards_orders(after.key)
    return bool(after.edges or orders) or after.proof is not None


def _own_moves(chooser: Chooser, here: Oriented, stats: PositionStats, choice: Choice) -> Weights:
    """The engine's moves that the walk follows, each with its chance."""
    if not choice.moves:
        return {}
    total, pairs = sum(choice.weights), zip(choice.moves, choice.weights, strict=False)
    onward = {move: max(weight / total, UNEXPECTED) for move, weight in pairs}
    for move in chooser.book.weighting.steering.towards_pins(here.key):
        onward[here.actual(move)] = 1.0
    if chooser.min_games and choice.reason != Reason.PROVEN:
        onward |= dict.fromkeys(followed_replies(chooser, here, stats), 1.0)
    return onward


def followed_replies(chooser: Chooser, here: Oriented, stats: PositionStats) -> Weights:
    """The actual moves after which the book knows more, each with its chance."""
    weighting, least = chooser.book.weighting, chooser.min_games
    moves = {*weighting.steering.towards_orders(here.key)}
    for move, edge in stats.edges.items():
        if least:
            wanted = edge.tally.all_games >= least or stats.after(move).proof is not None
        else:
            wanted = edge.below is not None or edge.tally.all_games > 1
        if wanted:
            moves.add(move)
    moves.discard(PASS)
    if not moves:
        return {}
    if advice := weighting.advice(stats):
        chances = reply_chances(stats, advice, weighting)
    else:
        chances = {m: stats.tally(m).all_games / (stats.total.all_games + 1) for m in moves}
    return dict(sorted((here.actual(m), max(UNEXPECTED, chances.get(m, 0.0))) for m in moves))


def entries(
    chooser: Chooser,
    depth: int | None = None,
    *,
    most: int | None = None,
    imported: Iterable[Line] = (),
    side: int | None = None,
) -> Repertoire:
    """Shortest first, each in its canonical orientation.

    `most` keeps the likeliest positions, and `side` those of one colour. An imported fbook may
    have gaps, and keeps them: `imported` gives its lines.
    """
    settings = chooser.settings
    found = Repertoire(settings)
    found.vary = chooser.vary
    for line, here, _, colour, _, choice in walk(chooser, depth, ends=False):
        if choice and side in (None, colour):
            found.add(here.key, _entry(chooser, line, choice))
            if most and len(found) == most:
                break
    for line in sorted(imported, key=shortest_first):
        if len(found) == most or (depth is not None and len(line) >= depth):
            break
        position = settings.position(line)
        wanted = position.key not in found and side in (None, position.to_move)
        if wanted and (choice := chooser.at(position)).moves:
            found.add(position.key, _entry(chooser, line, choice))
    found.sort()
    return found


def _entry(chooser: Chooser, line: Line, choice: Choice) -> Entry:
    symmetries = onto_canonical(chooser.settings.symmetries, line)
    replies = tuple([narrow(symmetries, move)[0] for move in choice.moves])
    weights = choice.weights if len(replies) > 1 else ()
    return Entry(tuple(map(symmetries[0].__getitem__, line)), replies, weights)


def main_line(chooser: Chooser, game: Game, most: int = 8, first: int | None = None) -> Line:
    """The next moves of a game with the engine to move: its best, and the likeliest replies."""
    start = len(game.moves)
    game = game if first is None else game.followed_by(first)
    while len(game.moves) < start + most:
        here, stats = Oriented.of(game.position), chooser.book.find(game.position)
        if (len(game.moves) - start) % 2:
            chances = followed_replies(chooser, here, stats)
            moves: Sequence[int] = sorted(chances, key=lambda move: -chances[move])
        else:
            moves = chooser.choice(here, stats).moves
        if not moves or not game.allows(moves[0]):
            break
        game = game.followed_by(moves[0])
    return tuple(game.moves[start:])


def chance_of(chooser: Chooser, line: Line) -> float:
    """That the opponent plays its moves of the line, when the engine is to move after it."""
    position, chances = chooser.settings.start, []
    for ply, move in enumerate(line):
        if (len(line) - ply) % 2:
            here = Oriented.of(position)
            replies = followed_replies(chooser, here, chooser.book.find(position))
            chances.append(replies.get(here.actual(here.canonical(move)), UNEXPECTED))
        position = chooser.settings.ruleset.play(position, move)
    return math.prod(chances)
