from autobook.book.repertoire import Entry, Repertoire
from autobook.book.settings import Settings
from tests.support import NINE, line


def test_replies_come_best_first_in_the_games_orientation():
    book = Repertoire(NINE, [Entry(line("C4"), line("G6 A2"))])
    assert book.replies(NINE.game(line("G4"))) == line("C6 J2")
    assert book.replies(NINE.game(line("E5"))) == ()


def test_a_reply_that_repeats_a_position_is_left_out():
    two = Settings(size=2)
    moves = line("A1 B2 B1 A2 A1 B1", two)
    book = Repertoire(two, [Entry(moves, line("A1", two))])
    assert book.replies(two.game(moves)) == ()
