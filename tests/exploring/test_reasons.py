import pytest

from autobook.book.records import Opinion, Played
from autobook.book.settings import Settings
from autobook.exploring.inspection import look
from autobook.exploring.reasons import explain
from autobook.reading.books import reading
from tests.support import NINE, appointed, games_after, line, write_book

ADVISOR = appointed("advisor")


def valued(text, score, *moves):
    weights = {line(move)[0]: 0.1**rank for rank, move in enumerate(moves)}
    return Opinion(text, line(text), "advisor", weights, ADVISOR[0].id, score=score)


def explanation(book, records, text="", settings=NINE):
    with reading(write_book(book, settings, records), print) as reader:
        return explain(settings, look(reader, line(text)))


CASES = {
    "the engine had Black in none of the 34 games here, where it needs 2, and no advisor": (
        games_after("E5", 20, 14, engine=1)
    ),
    "no open move was played in 2 of the imported games": [
        Played(text, line(text), "B+R") for text in ("E5", "C3", "D4")
    ],
    "in 3 games as Black the engine has repeated no open move of its own": [
        game for text in ("E5", "C3", "D4") for game in games_after(text, 1, 0)
    ],
    "won 60% of 20 games with it. C3 has a higher rate, 100%, but on 1 distinct game": (
        games_after("E5", 12, 8) + games_after("C3", 1, 0, forced=(0,))
    ),
    "Its own move, E5, won 25% of 20 games": (
        games_after("E5", 5, 15) + games_after("C3", 18, 2, forced=(0,))
    ),
    "it is the most played, in 3 of 4 games.": (
        games_after("E5", 0, 3, engine=None) + games_after("C3", 1, 0, engine=None)
    ),
    "The position after it has not been analysed yet.": [*ADVISOR, valued("", 0, "E5", "C3")],
    "C3 has a higher value": [
        *ADVISOR, valued("", 0, "E5", "C3"), valued("E5", 0, "C3"), valued("C3", -0.3, "E5")
    ],
}  # fmt: skip


@pytest.mark.parametrize("words", CASES)
def test_the_explanation_gives_the_figures_that_decide(book, words):
    assert words in explanation(book, CASES[words])


def test_the_depth_is_named_where_it_ends_a_line(book):
    words = explanation(book, games_after("E5 C3", 9, 9), "E5 C3", Settings(depth=2))
    assert "within the book's depth of 2 moves" in words
