import json
import re
import shutil
from pathlib import Path

import pytest

from autobook.book.records import Played, fresh_id
from tests.support import (
    NINE,
    appointed,
    assert_sound,
    counted_games,
    fake,
    line,
    run,
    run_json,
    snapshot,
    write_book,
)

MOVES = ";B[ee];W[cg];B[gc];W[cc]"
LINE = line("E5 C3 G7 C7")
#: Noon on 2 March 2024.
NOON = 1_709_380_800


def sgf(header="", black="ours", white="rival", result="W+R", moves=MOVES):
    return f"(;SZ[9]KM[7.5]PB[{black}]PW[{white}]RE[{result}]{header}{moves})\n"


def attempt(book, *texts, names=("ours",), file="games.sgf", status=0):
    Path(file).write_text("".join(texts))
    ours = (f"--as-engine={name}" for name in names)
    return run("import", file, book, *ours, "--report=report.txt", "--json", status=status)


def take(book, *texts, **how):
    """Imported, corrected and duplicates."""
    done = attempt(book, *texts, **how)
    assert "warning" not in done.stderr
    counts = json.loads(done.stdout)
    return counts["imported"], counts["corrected"], counts["duplicates"]


def learnt(name="learnt", result="?", moves=LINE, white="rival", time=NOON):
    return Played(name, moves, result, "made up 1", white, 0, (0, 2), time=time, real=True)


def test_the_named_players_games_become_the_engines_own(book):
    engine, decision = appointed("engine")
    write_book(book, NINE, [engine, decision])
    texts = sgf(black=" OURS "), sgf(black="third", white="ours-v2"), sgf(black="ours2")
    Path("games.sgf").write_text("".join(texts))
    names = "--as-engine", "Ours ", "--as-engine", "ours-v2", "--as-engine", "ours-v3"
    done = run("import", "games.sgf", book, *names)
    assert "imported 2 games" in done.stderr
    assert "1 other players' game" in done.stderr
    assert "warning: no game has the player 'ours-v3'" in done.stderr
    found = [(game.engine, game.real, game.source) for game in counted_games(book)]
    assert found == [(0, True, engine.id), (1, True, engine.id)]
    status = run_json("status", book)
    assert (status["played"], status["imported"]) == (2, 0)
    assert status["opponents"] == {"real games": 2}
    run("sources", book, "--retire", "third")
    assert [game.engine for game in counted_games(book)] == [0]
    run("sources", book, "--retire", "real games")
    assert counted_games(book) == []


def test_a_name_that_no_game_has_changes_nothing(book):
    take(book, sgf(), sgf(black="third"))
    before = snapshot(book.parent)
    for path in (book, "new"):
        done = run("import", "games.sgf", path, "--as-engine", "our", "--report", "r", status=1)
        assert (
            "no game has the player 'our'; the commonest are 'rival' (2), 'ours' (1)" in done.stderr
        )
    assert snapshot(book.parent) == before
    said = attempt(book, "a letter", status=1).stderr
    assert re.search(r"no player's name was found.*not SGF", said)
    assert "one is empty" in attempt(book, sgf(black=""), names=(" ",), status=1).stderr


def test_games_that_come_before_any_build_belong_to_the_first_engine(book):
    def standing():
        return next(s["standing"] for s in run_json("sources", book) if "first" in s["name"])

    take(book, sgf())
    write_book(book, NINE, appointed("engine"))
    assert standing() == "current"
    write_book(book, NINE, appointed("engine", "2", 2))
    assert standing() == "prior"
    assert assert_sound(book) == 1


def test_a_new_book_takes_its_settings_from_the_engines_games(book):
    take(book, *[sgf(black="third").replace("7.5", "6.5")] * 400, sgf())
    assert run_json("status", book)["komi"] == 7.5


@pytest.mark.parametrize("header", ["GN[{}]", "DT[2024-03-0{}]", "C[Date: 10:0{}]", "BL[{}]"])
def test_a_repeat_counts_and_a_copy_does_not(book, header):
    first, second = (sgf(header.format(number)) for number in (1, 2))
    assert take(book, first) == take(book, second) == (1, 0, 0)
    assert take(book, second, first, file="renamed.sgf") == (0, 0, 2)
    assert take(book, first, names=()) == (0, 0, 1)
    assert assert_sound(book) == 2


def test_equal_records_are_repeats_unless_they_name_their_game(book):
    assert take(book, *[sgf()] * 3, *[sgf("GN[7]", white="third")] * 2) == (4, 0, 1)
    assert take(book, *[sgf()] * 4, file="longer.sgf") == (1, 0, 3)


def test_games_imported_as_other_players_become_the_engines(book):
    texts = sgf("GN[1]"), sgf("GN[2]"), sgf(black="third", moves=";B[dd]")
    assert take(book, *texts, names=()) == (2, 0, 1)
    assert take(book, *texts) == (1, 1, 0)
    assert take(book, *texts[::-1]) == (0, 0, 2)
    assert take(book, *texts, names=()) == (0, 0, 3)
    status = run_json("status", book)
    assert (status["played"], status["imported"], assert_sound(book)) == (2, 1, 3)


def test_a_servers_record_completes_a_learnt_game_and_does_not_double_it(book):
    write_book(book, NINE, [learnt("a"), learnt("b", "W+R")])
    texts = [sgf(f"GN[{number}]DT[2024-03-02]") for number in range(3)]
    assert take(book, *texts) == (1, 1, 1)
    assert take(book, *texts[::-1]) == (0, 0, 3)
    found = {game.id: game for game in counted_games(book)}
    assert (found["a"].result, found["a"].forced, found["a"].time) == ("W+R", (0, 2), NOON)
    assert assert_sound(book) == 3


@pytest.mark.parametrize(
    ("earlier", "counts"),
    [
        (learnt(result="W+T", moves=line("E5 C3 G7 C7 D4")), (0, 0, 1)),
        (learnt(moves=line("E5 C3 G7")), (0, 1, 0)),
        (learnt(result="W+R", white=""), (0, 1, 0)),
        (learnt(result="B+2.5"), (0, 1, 0)),
        (learnt(moves=line("E5 C3 G7 D4")), (1, 0, 0)),
        (learnt(white="third"), (1, 0, 0)),
        (learnt(time=NOON - 5 * 86_400), (1, 0, 0)),
    ],
)
def test_which_learnt_game_a_record_is_of(book, earlier, counts):
    write_book(book, NINE, [earlier])
    assert take(book, sgf("DT[2024-03-02]", moves=f"{MOVES};B[]")) == counts
    assert ("W", "rival") in [(game.result[0], game.white) for game in counted_games(book)]


def test_self_play_counts_once_and_for_either_colour(book):
    assert take(book, *(sgf(f"GN[{n}]", white="ours") for n in range(12))) == (12, 0, 0)
    assert {game.engine for game in counted_games(book)} == {0, 1}


def test_void_and_unfinished_games_are_left_out(book):
    in_progress = sgf(result="?", moves=f"{MOVES};B[]CZ[]")
    assert take(book, sgf(result="Void"), in_progress, sgf(result="?")) == (1, 0, 0)


def test_a_match_between_two_players_of_one_name(book):
    Path("book.fbook").write_text("9 | B1\n9 A1 | B1\n")
    engine = fake("--first")
    run("match", engine, engine, "--book", "book.fbook", "--games", 4, "--out", "first")
    assert run_json("import", "first", book, "--as-engine", "fake")["imported"] == 4
    found = [(game.engine, game.forced) for game in counted_games(book)]
    assert found == [(0, (0,)), (1, (1,))] * 2
    shutil.copytree("first", "second")
    found = run_json("import", "second", book, "--as-engine", "fake")
    assert (found["duplicates"], found["skipped"]) == (4, 0)


def test_the_books_own_games_do_not_come_back_as_new_ones(book):
    write_book(book, NINE, [Played(fresh_id(), LINE, "B+R", "ours", "rival", engine=0)])
    take(book, sgf("GN[1]"))
    assert take(book, run("games", book).stdout) == (0, 0, 2)


def test_games_are_written_by_date_and_one_with_no_result_is_not_called_retired(book):
    days = [f"2024-03-0{day}" for day in range(1, 8)]
    take(book, *(sgf(f"DT[{day}]", result="?") for day in days))
    assert re.findall(r"DT\[(.*?)\]", run("games", book).stdout) == days
    assert run_json("status", book)["undecided"] == 7
    assert "retired" not in run("status", book).stdout
