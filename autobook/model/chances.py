"""How likely a game is to follow a line, when the book plays the colour that moves after it."""

import math
from collections import Counter

from autobook.book.paths import Oriented
from autobook.book.repertoire import Repertoire
from autobook.go.grid import Line
from autobook.model.lines import UNEXPECTED, reply_costs
from autobook.model.playing import Chooser


class ReplyChances:
    """By a BOOKDIR's evidence: the product of the chances of the opponent's moves."""

    def __init__(self, chooser: Chooser) -> None:
        self._chooser = chooser
        self._known: dict[Line, tuple[Oriented, dict[int, float]]] = {}

    def of(self, line: Line) -> float:
        chance = 1.0
        for ply in range(len(line) - 1, -1, -2):
            here, chances = self._replies(line[:ply])
            chance *= chances.get(here.canonical(line[ply]), UNEXPECTED)
        return chance

    def _replies(self, line: Line) -> tuple[Oriented, dict[int, float]]:
        if line not in self._known:
            book = self._chooser.book
            here = Oriented.of(book.settings.position(line))
            costs = reply_costs(self._chooser, here, book.find(here.position))
            chances = {here.canonical(move): math.exp(-cost) for move, cost in costs.items()}
            self._known[line] = here, chances
        return self._known[line]


class LineShares:
    """By an fbook's lines alone. Books grow where games go, so each move is taken to be as
    likely as its share of the positions that lie beyond it and its siblings.
    """

    def __init__(self, repertoire: Repertoire) -> None:
        self._settings = repertoire.settings
        #: For each colour of the book: its positions at or beyond a line, and strictly beyond.
        self._from = Counter[Line](), Counter[Line]()
        self._beyond = Counter[Line](), Counter[Line]()
        for entry in repertoire:
            line = self._settings.canonical(entry.line)
            prefixes = [line[:ply] for ply in range(len(line) + 1)]
            self._from[len(line) % 2].update(prefixes)
            self._beyond[len(line) % 2].update(prefixes[:-1])

    def of(self, line: Line) -> float:
        """`line` must be one of the book's."""
        line = self._settings.canonical(line)
        reached, beyond = self._from[len(line) % 2], self._beyond[len(line) % 2]
        return math.prod(reached[line[: ply + 1]] / beyond[line[:ply]] for ply in range(len(line)))
