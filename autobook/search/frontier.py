"""The positions just outside a book, in the order in which a stranger is likely to reach them."""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

from autobook.book.records import Advice, Weights, best_first, fresh_id
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Key
from autobook.search.picking import Picker

#: Replies seen in a position count as much as the advisor's view once it has this many games.
HABIT_GAMES = 8
#: The usual share of the likeliest reply. Asking for replies waits until one could be next.
TOP_SHARE = 0.3


class Question(NamedTuple):
    """A position about which the advisor must be asked."""

    #: Least first.
    turn: float
    line: Line
    #: The colour that plays from the book.
    side: int
    #: That a game which keeps to the book comes here.
    chance: float


class Frontier:
    def __init__(self, picker: Picker) -> None:
        self._picker, self._pool, self._settings = picker, picker.pool, picker.pool.settings
        self._waiting = [Question(-1.0, (), side, 1.0) for side in (BLACK, WHITE)]
        self._seen: set[tuple[Key, int]] = set()

    def pop(self) -> Question | None:
        """None when every open line waits for an answer, or has ended."""
        while self._waiting:
            question = heapq.heappop(self._waiting)
            game = self._settings.game(question.line)
            visit = game.position.canonical()[0], question.side
            if visit in self._seen or game.finished:
                continue
            self._seen.add(visit)
            if game.position.to_move != question.side:
                return question
            place, onto = self._pool.anywhere(game.position)
            pick = self._picker.pick(place)
            if pick.moves:
                self._follow(question, game, place.spellings(onto, pick.moves[0])[0])
            else:
                return question
        return None

    def answer(self, question: Question, weights: Weights) -> Advice | None:
        """Take the advisor's candidates. Returns a record if the book has gained a move."""
        game = self._settings.game(question.line)
        place, onto = self._pool.anywhere(game.position)
        votes: defaultdict[int, float] = defaultdict(float)
        total = sum(weights.values())
        for move, weight in weights.items():
            votes[place.translate(onto, move)] += weight / total
        if game.position.to_move == question.side:
            liked = best_first(votes)
            best = next((move for move in liked if self._picker.is_open(place, move)), PASS)
            if best == PASS:
                return None
            move = place.spellings(onto, best)[0]
            self._follow(question, game, move)
            return Advice(fresh_id(), self._settings.canonical((*question.line, move)))
        games = place.node.total.all_games
        for move, edge in place.node.edges.items():
            votes[move] += edge.all_games / (games + HABIT_GAMES)
        # Opponents stray much further from the best move than a strong engine expects.
        shares = {move: math.sqrt(vote) for move, vote in votes.items() if vote}
        total = sum(shares.values())
        for move, share in shares.items():
            self._follow(question, game, place.spellings(onto, move)[0], share / total)
        return None

    def _follow(self, question: Question, game: Game, move: int, share: float = 1.0) -> None:
        ours = game.position.to_move == question.side
        room = self._settings.depth - len(question.line)
        if move != PASS and room > (2 if ours else 1) and game.allows(move):
            chance, line = question.chance * share, self._settings.canonical((*question.line, move))
            turn = -chance * (TOP_SHARE if ours else 1)
            heapq.heappush(self._waiting, Question(turn, line, question.side, chance))
