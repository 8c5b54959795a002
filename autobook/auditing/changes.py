"""How two finished books differ, position by position."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from autobook.book.paths import Oriented
from autobook.book.repertoire import Repertoire
from autobook.go.grid import Line
from autobook.go.position import Key


class Edition(NamedTuple):
    repertoire: Repertoire
    #: That a game gets to the end of a line, if the book plays the colour that is then to move.
    chance: Callable[[Line], float]
    #: Whether the chances come from a BOOKDIR's evidence, and not just from the lines.
    has_evidence: bool


class Change(NamedTuple):
    line: Line
    chance: float
    #: Each book's moves after the line, best first. Empty where it lacks the position.
    old: Line
    new: Line


class Changes(NamedTuple):
    """Each list has the likeliest first."""

    changed: list[Change]
    added: list[Change]
    dropped: list[Change]
    unchanged: int

    @classmethod
    def between(cls, old: Edition, new: Edition) -> "Changes":
        """The books must have the same board and handicap."""
        old_book, new_book = old.repertoire, new.repertoire
        judge = old if old.has_evidence and not new.has_evidence else new
        changed, added, dropped = [], [], []
        for key, entry in new_book.items():
            if key not in old_book:
                added.append(Change(entry.line, new.chance(entry.line), (), entry.replies))
            elif old_book.entry(key) != entry and (change := _change(key, old, new, judge)):
                changed.append(change)
        for key, entry in old_book.items():
            if key not in new_book:
                dropped.append(Change(entry.line, old.chance(entry.line), entry.replies, ()))
        unchanged = len(new_book) - len(changed) - len(added)
        return cls(_ranked(changed), _ranked(added), _ranked(dropped), unchanged)


def _ranked(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: (-change.chance, len(change.line), change.line))


def _canonical_moves(book: Repertoire, key: Key) -> Line:
    entry = book.entry(key)
    here = Oriented.of(book.settings.position(entry.line))
    return tuple(dict.fromkeys(map(here.canonical, entry.replies)))


def _change(key: Key, old: Edition, new: Edition, judge: Edition) -> Change | None:
    """None if the first move is the same, and the others differ in their order at most."""
    before, after = _canonical_moves(old.repertoire, key), _canonical_moves(new.repertoire, key)
    if before[0] == after[0] and set(before) == set(after):
        return None
    line = judge.repertoire.entry(key).line
    actual = Oriented.of(judge.repertoire.settings.position(line)).actual
    return Change(line, judge.chance(line), tuple(map(actual, before)), tuple(map(actual, after)))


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
