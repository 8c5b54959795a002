"""The one walk through a book, likeliest position first, and the lines that come of it."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.paths import Oriented
from autobook.book.repertoire import Entry, Repertoire
from autobook.go.grid import BLACK, PASS, WHITE, Line, narrow, onto_canonical
from autobook.go.position import Key, Position
from autobook.go.solver import MAX_REACH
from autobook.model.backup import reply_chances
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


def walk(chooser: Chooser, depth: int | None = None, start: Line = ()) -> Iterator[Visit]:
    """Every position after `start` that the engine can meet while it keeps to the book.

    `depth` is the most moves in a line, its last book move included.
    """
    book, rules, order = chooser.book, chooser.settings.ruleset, count()
    first = chooser.settings.position(start)
    # An item is a move, with the line and the position that it shares with its siblings. The flag:
    # `side` has a proven win, so every answer to it is followed, played or not.
    todo: list[tuple[float, int, int, Line, Position, int | None, bool]] = [
        (-1.0, next(order), side, start, first, None, False) for side in (BLACK, WHITE)
    ]
    seen: tuple[set[Key], set[Key]] = set(), set()
    while todo:
        rank, _, side, line, position, move, won = heapq.heappop(todo)
        if move is not None:
            line, position = (*line, move), rules.play(position, move)
        here = Oriented.of(position)
        if here.key in seen[side] or len(line) == depth:
            continue
        seen[side].add(here.key)
        stats, choice = book.find(position), None
        won = stats.proof == side or (won and stats.proof is None)
        if position.to_move != side:
            onward = followed_replies(chooser, here, stats)
            if won:
                onward = dict.fromkeys(rules.legal_moves(position), 1.0)
            followed = [(move, share, won) for move, share in onward.items()]
        else:
            choice = chooser.choice(here, stats, MAX_REACH if won else 0)
            won = choice.reason == Reason.PROVEN
            others = [*map(here.actual, book.weighting.steering.towards_pins(here.key))]
            if chooser.min_games and choice.moves and not won:
                others += followed_replies(chooser, here, stats)
            followed = [(m, max(share, UNEXPECTED), won) for m, share in choice.shares.items()]
            followed += [(move, 1.0, False) for move in others if choice.moves]
        yield Visit(line, here, stats, side, -rank, choice)
        for move, share, still_won in followed:
            heapq.heappush(todo, (rank * share, next(order), side, line, position, move, still_won))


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
    visits = (visit for visit in walk(chooser, depth) if side in (None, visit.side))
    chosen = ((v.here.key, v.line, v.choice) for v in visits if v.choice and v.choice.moves)
    for key, line, choice in islice(chosen, most):
        found.add(key, _entry(chooser, line, choice))
    for line in sorted(imported, key=lambda line: (len(line), line)):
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
    return Entry(tuple([symmetries[0][move] for move in line]), replies, weights)


def main_line(chooser: Chooser, start: Line = (), most: int = 8, first: int | None = None) -> Line:
    """The moves after `start`, where the engine is to move: its best, and the likeliest replies."""
    game = chooser.settings.game(start if first is None else (*start, first))
    while len(game.moves) < len(start) + most:
        here, stats = Oriented.of(game.position), chooser.book.find(game.position)
        if (len(game.moves) - len(start)) % 2:
            chances = followed_replies(chooser, here, stats)
            moves: Sequence[int] = sorted(chances, key=lambda move: -chances[move])
        else:
            moves = chooser.choice(here, stats).moves
        if not moves or not game.allows(moves[0]):
            break
        game.play(moves[0])
    return tuple(game.moves[len(start) :])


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
