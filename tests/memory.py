"""A book with no folder, for tests of the search and for simulations."""

from autobook.book.records import ADVISOR, FBOOK, Opinion, Replies, fresh_id
from autobook.book.tree import Node
from autobook.errors import RecountError
from autobook.model.estimate import estimate
from autobook.model.graph import PositionGraph
from autobook.model.lines import entries
from autobook.model.overview import Overview
from autobook.model.playing import Chooser
from autobook.model.stats import PositionStats
from tests.support import NINE, appointed, line

SOURCE, APPOINTMENT = appointed("advisor")


class MemoryStore:
    """Stands in for a `Writer` with one worker, which needs no virtual loss."""

    def __init__(self, settings, records=()):
        self.settings, self.records, self.root = settings, {}, Node()
        self.book = PositionGraph(settings, Overview(), self)
        self.add(records)

    def add(self, records, release=""):
        records = [record for record in records if record.id not in self.records]
        self.records.update((record.id, record) for record in records)
        try:
            self.book.add(records)
        except RecountError:
            self.book = PositionGraph(self.settings, Overview(), self)
            self.book.add(list(self.records.values()))

    def reserve(self, line, found=()):
        self.add(found)
        return ""

    def read(self, line):
        return self.root

    def row(self, key):
        return None

    def game(self, game_id):
        return self.records[game_id]

    def analysed(self):
        rows = self.book.rows.items()
        return [[key for key, row in rows if isinstance(row, PositionStats) and row.advice]]

    def find(self, line=()):
        return self.book.find(self.settings.position(line))

    def choice(self, line=(), **options):
        return Chooser(self.book, **options).at(self.settings.position(line))

    def plays(self, moves="", **options):
        """The name of the book's first choice after these moves, if it has one."""
        choice = self.choice(line(moves, self.settings), **options)
        return self.settings.grid.spell(choice.moves[:1])

    def estimate(self, moves):
        """Of the last of these moves."""
        _, move = self.settings.position(moves[:-1]).identify(moves[-1])
        found = estimate(self.find(moves[:-1]), self.book.weighting, [move])
        return next(each for each in found.moves if each.move == move)

    def think(self, moves):
        return estimate(self.find(line(moves)), self.book.weighting).think

    def export(self, depth=None, most=None, **options):
        opinions = (r for r in self.records.values() if isinstance(r, Opinion))
        imported = [r.moves for r in opinions if r.kind == FBOOK]
        return entries(Chooser(self.book, **options), depth, most=most, imported=imported)


def advised_book(records=(), settings=NINE):
    return MemoryStore(settings, [SOURCE, APPOINTMENT, *records])


def valued(moves, lead, **weights):
    """The analysis of `advised_book`'s advisor. `lead` is for the player to move."""
    named = {NINE.grid.parse(name): weight for name, weight in weights.items()}
    return Opinion(fresh_id(), line(moves), ADVISOR, named, SOURCE.id, score=lead)


def replied(moves, answers):
    return Replies(fresh_id(), line(moves), line(answers), "opponent")
