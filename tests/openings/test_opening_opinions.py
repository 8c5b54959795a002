from autobook.book.records import OPENINGS, Opinion
from tests.memory import MemoryStore
from tests.support import NINE, line, random_games


def test_opinions_for_a_suite_are_counted_and_change_no_figure():
    games = random_games(NINE, 20)
    lines = [(), games[0].moves, line("E5 C3")]
    asked = [Opinion(f"{each}", each, OPENINGS, {70: 1.0}, "judge", score=3) for each in lines]
    before, after = MemoryStore(NINE, games).book, MemoryStore(NINE, games + asked).book
    assert after.rows == before.rows
    assert after.overview.contribution("judge").values == 3
