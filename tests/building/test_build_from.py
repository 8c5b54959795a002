"""`build --from`, which works on the lines of given games."""

import pytest

from tests.support import assert_sound, fake, run, run_json, valuer

PLAYER = valuer("--no-values", "--name", "player")
GAMES = """
(;SZ[9]KM[7.5]PB[them]PW[us]RE[B+R];B[ah];W[ee];B[bh])
(;SZ[9]KM[7.5]PB[others]PW[us]RE[W+R];B[ag];W[ee];B[bh])
(;SZ[19]KM[7.5]PB[them]PW[us]RE[B+R];B[dd])
"""


@pytest.fixture
def games(tmp_path):
    (tmp_path / "games.sgf").write_text(GAMES)
    return tmp_path / "games.sgf"


def test_it_prepares_the_openings_of_the_games(book, games):
    options = "--advisor", valuer(), "--games", 4, "--prepare", 0.9, "--seed", 1, "--from", games
    said = run("build", PLAYER, PLAYER, book, *options).stderr
    assert "2 games, of which the engine lost 1" in said
    assert "size (1)" in said
    assert all(run_json("show", book, move)["pick"] for move in ("A2", "A3"))
    assert assert_sound(book) == 4


def test_without_values_it_plays_their_lines_and_the_lost_one_most(book, games):
    run(
        "build",
        PLAYER,
        valuer("--choices", 81),
        book,
        "--prepare",
        0,
        "--games",
        80,
        "--seed",
        1,
        "--from",
        games,
    )
    lost, won = (run_json("show", book, move)["games"] for move in ("A2", "A3"))
    # Left to itself, the opponent would choose each in a tenth of its games as Black.
    assert lost > won > 8


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--size", 13), "no game that suits the book"),
        (("--as-engine", "nobody"), "not a game of the engine"),
        (("--line", "E5"), "--line and --from"),
    ],
)
def test_games_that_cannot_be_used_are_refused_before_a_book_is_made(book, games, options, cause):
    assert cause in run("build", fake(), fake(), book, "--from", games, *options, status=1).stderr
    assert not book.exists()
