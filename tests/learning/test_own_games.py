import pytest

from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.importing.own_games import OwnGame, own_games
from tests.learning.support import saved, sgf
from tests.support import NINE, line


def test_each_game_comes_with_our_colour_and_share(tmp_path):
    path = saved(
        tmp_path / "games.sgf",
        sgf("E5 C3", "B+R", " Us", "them"),
        sgf("E4", "B+2.5", "them", "US"),
        sgf("D4", "Draw", "them", "our other name"),
        sgf("C3", "?"),
        sgf("C4", "Void"),
        sgf("C5", "B+R", "them", ""),
    )
    assert list(own_games(NINE, [path], ["us ", "Our other name"])) == [
        OwnGame(line("E5 C3"), 0, 1.0),
        OwnGame(line("E4"), 1, 0.0),
        OwnGame(line("D4"), 1, 0.5),
        OwnGame(line("C3"), 0, None),
        OwnGame(line("C5"), None, None),
    ]


@pytest.mark.parametrize(
    ("pairings", "engine", "colours"),
    [
        ("a-b c-A", [], [0, 1]),
        ("a-b b-a", [], [None, None]),
        ("a-b b-a", ["B"], [1, 0]),
        ("a-b c-a", ["absent"], [0, 1]),
        ("a-b c-a", ["b"], [None, None]),
        ("a-b c-d", ["b"], [1, None]),
        ("-b -c", [], [None, None]),
    ],
)
def test_who_we_are_is_guessed_only_beyond_doubt(tmp_path, pairings, engine, colours):
    games = [sgf("E5", "B+R", *pairing.split("-")) for pairing in pairings.split()]
    found = own_games(NINE, [saved(tmp_path / "games.sgf", *games)], engine_names=engine)
    assert [game.colour for game in found] == colours


def test_a_repeated_game_counts_and_a_copied_file_does_not(tmp_path):
    for name in ("a/1.sgf", "a/2.sgf", "b/1.sgf"):
        saved(tmp_path / "games" / name, sgf("E5 C3", "W+R"))
    saved(tmp_path / "games/b/3.sgf", sgf("E5", "W+R", settings=Settings(komi=7)))
    skipped = []
    found = own_games(NINE, [tmp_path / "games"], ["us"], skip=lambda _, e: skipped.append(e.kind))
    assert (len(list(found)), skipped) == (2, ["another komi", "duplicate"])
    with pytest.raises(AutobookError, match="no file or folder"):
        list(own_games(NINE, [tmp_path / "absent"]))
