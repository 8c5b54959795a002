"""Joining each position's choice into a book that has no gaps."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

from autobook.book.paths import Oriented
from autobook.book.repertoire import Entry, Repertoire
from autobook.go.grid import BLACK, PASS, WHITE, Line, narrow, onto_canonical
from autobook.go.position import Key, Position
from autobook.go.solver import MAX_REACH
from autobook.model.choice import Reason
from autobook.model.playing import Chooser
from autobook.model.stats import PositionStats
from autobook.model.values import ReplyModel

#: The chance of a reply that no model expects.
UNEXPECTED = 0.001


def entries(
    chooser: Chooser,
    depth: int | None = None,
    *,
    most: int | None = None,
    imported: Iterable[Line] = (),
) -> Repertoire:
    """Shortest first, each in its canonical orientation.

    `depth` is the most moves in a line, its reply included. `most` keeps the likeliest positions.
    An imported fbook may have gaps, and keeps them: `imported` gives its lines.
    """
    settings = chooser.settings
    found = Repertoire(settings)
    for key, entry in islice(_walk(chooser, depth), most):
        found.add(key, _canonical(chooser, entry))
    for line in sorted(imported, key=lambda line: (len(line), line)):
        if len(found) == most or (depth is not None and len(line) >= depth):
            break
        position = settings.position(line)
        if position.key not in found and (moves := chooser.at(position).moves):
            found.add(position.key, _canonical(chooser, Entry(line, moves)))
    found.sort()
    return found


def main_line(chooser: Chooser, most: int = 8) -> Line:
    """The export's first move, and then the likeliest replies with its answers."""
    settings = chooser.settings
    game = settings.game()
    while len(game.moves) < most:
        here, stats = Oriented.of(game.position), chooser.book.find(game.position)
        if len(game.moves) % 2:
            costs = reply_costs(chooser, here, stats)
            moves: Sequence[int] = sorted(costs, key=costs.__getitem__)
        else:
            moves = chooser.choice(here, stats).moves
        if not moves or not game.allows(moves[0]):
            break
        game.play(moves[0])
    return settings.canonical(tuple(game.moves))


def _canonical(chooser: Chooser, entry: Entry) -> Entry:
    symmetries = onto_canonical(chooser.settings.symmetries, entry.line)
    line = tuple([symmetries[0][move] for move in entry.line])
    return Entry(line, tuple([narrow(symmetries, move)[0] for move in entry.replies]))


def _walk(chooser: Chooser, depth: int | None) -> Iterator[tuple[Key, Entry]]:
    """Every position that the engine can meet while it keeps to the book, the likeliest first."""
    book, rules, order = chooser.book, chooser.settings.ruleset, count()
    start = chooser.settings.start
    # An item is a move, with the line and the position that it shares with its siblings. The flag:
    # `side` has a proven win, so every answer to it is followed, played or not.
    todo: list[tuple[float, int, int, Line, Position, int | None, bool]] = [
        (0.0, next(order), side, (), start, None, False) for side in (BLACK, WHITE)
    ]
    seen: tuple[set[Key], set[Key]] = set(), set()
    while todo:
        cost, _, side, line, position, move, won = heapq.heappop(todo)
        if move is not None:
            line, position = (*line, move), rules.play(position, move)
        here = Oriented.of(position)
        if here.key in seen[side] or len(line) == depth:
            continue
        seen[side].add(here.key)
        stats = book.find(position)
        won = stats.proof == side or (won and stats.proof is None)
        if position.to_move != side:
            onward = reply_costs(chooser, here, stats)
            if won:
                onward = dict.fromkeys(rules.legal_moves(position), 0.0)
            followed = [(move, step, won) for move, step in onward.items()]
        else:
            choice = chooser.choice(here, stats, MAX_REACH if won else 0)
            if not choice.moves:
                continue
            yield here.key, Entry(line, choice.moves)
            won = choice.reason == Reason.PROVEN
            others = [*map(here.actual, book.weighting.steering.towards_pins(here.key))]
            if chooser.min_games and not won:
                others += reply_costs(chooser, here, stats)
            followed = [(move, 0.0, won) for move in choice.moves]
            followed += [(move, 0.0, False) for move in others]
        for move, step, still_won in followed:
            item = cost + step, next(order), side, line, position, move, still_won
            heapq.heappush(todo, item)


def reply_costs(chooser: Chooser, here: Oriented, stats: PositionStats) -> dict[int, float]:
    """The actual moves that the book should be ready for, each with minus the log of its chance."""
    weighting, least = chooser.book.weighting, chooser.min_games
    moves = {*weighting.steering.towards_orders(here.key)}
    for move, edge in stats.edges.items():
        if least:
            wanted = edge.tally.all_games >= least or stats.proof_after(move) is not None
        else:
            wanted = edge.below is not None or edge.tally.all_games > 1
        if wanted:
            moves.add(move)
    moves.discard(PASS)
    if not moves:
        return {}
    if advice := weighting.advice_in_use(stats):
        opponents, strangers, _ = ReplyModel.of(stats, advice, weighting)
        chances = {move: (opponents.get(move, 0) + strangers.get(move, 0)) / 2 for move in moves}
    else:
        chances = {
            move: stats.tally(move).all_games / (stats.total.all_games + 1) for move in moves
        }
    return {
        here.actual(move): -math.log(max(UNEXPECTED, chances[move]))
        for move in sorted(moves, key=here.actual)
    }
