"""A game counts once, however many accounts of it come, by `import` or `merge`, in any order."""

import shutil
from pathlib import Path
from random import Random

import pytest

from autobook.book.records import Played
from autobook.book.settings import Settings
from tests.learning.support import nodes, saved
from tests.support import (
    DATA,
    NINE,
    assert_sound,
    counted_games,
    games_of,
    line,
    random_line,
    run,
    run_json,
    write_book,
)

SHALLOW = Settings(depth=2)
#: Noon on 2 March 2024.
NOON = 1_709_380_800
SERVER = "GN[{}]DT[2024-03-02]PC[a server]"
CLIENT = "AP[a client:1.0]DT[2024-03-03]C[Started at 00:0{}]"


def record(header="", moves="E5 C3 G7 C7", result="W+R"):
    return f"(;SZ[9]KM[7.5]PB[us]PW[them]RE[{result}]{header}{nodes(moves)})"


def take(book, *paths, names=("us",)):
    ours = (f"--as-engine={name}" for name in names)
    return run_json("import", *paths, book, *ours, "--report=report.txt", "--depth", SHALLOW.depth)


def unite(source, destination):
    run("merge", source, destination)
    return games_of(destination)


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_imports_and_merges_gives_the_games_that_were_played(tmp_path, seed):
    rng, books = Random(seed), [write_book(tmp_path / name, SHALLOW, []) for name in "abc"]
    played = [rng.choice([("E5 C3 G7 C7", "W+R"), ("E5 C4 G7", "B+2.5")]) for _ in range(4)]
    steps = []
    for number, (moves, result) in enumerate(played):
        # The server has every game. Each other writer has some.
        paths = [saved(Path(f"server-{number}.sgf"), record(SERVER.format(number), moves, result))]
        if rng.random() < 0.6:
            paths.append(saved(Path(f"{number}.sgf"), record(CLIENT.format(number), moves, result)))
        steps += [(path, ("us",)) for path in paths]
        steps.append((shutil.copy(rng.choice(paths), f"copy ({number}).sgf"), ("us",)))
        steps.append((rng.choice(paths), ()))
        if rng.random() < 0.6:
            learnt = Played(f"l{number}", line(moves), "?", "us", "", 0, time=NOON, real=True)
            steps.append((write_book(tmp_path / learnt.id, SHALLOW, [learnt]), None))
    rng.shuffle(steps)
    for path, names in steps:
        if names is None:
            unite(path, rng.choice(books))
        else:
            take(rng.choice(books), path, names=names)
        if rng.random() < 0.2:
            unite(*rng.sample(books, 2))
    rng.shuffle(books)
    for source, destination in ((0, 1), (1, 2), (2, 0), (2, 1), (0, 2)):
        unite(books[source], books[destination])
    expected = sorted((NINE.canonical(line(moves)), result, 0) for moves, result in played)
    for book in books:
        found = [(NINE.canonical(g.moves), g.result, g.engine) for g in counted_games(book)]
        assert (sorted(found), assert_sound(book)) == (expected, len(played))


@pytest.mark.parametrize(
    ("names", "games"),
    [
        (["g", "g (1)", "g (2)", "g - Copy", "g copy 2", "backup", "old/g"], 1),
        (["g1", "g2", "g2 (1)", "old/g1", "old/g2"], 2),
    ],
)
def test_equal_files_are_copies_unless_they_are_numbered(book, names, games):
    for name in names:
        saved(Path("in", f"{name}.sgf"), record())
    assert (take(book, "in")["imported"], take(book, "in")["imported"]) == (games, 0)


def test_games_of_two_matches_or_of_two_days_are_not_one(book):
    headers = ["AP[autobook]GN[autobook 1f]", "AP[autobook]GN[autobook 2e]", SERVER.format(1)]
    headers += [CLIENT.format(1).replace("03-03", "03-09"), "AP[an editor]GN[autobook 1f]"]
    counts = take(book, saved(Path("games.sgf"), *map(record, headers)))
    assert (counts["imported"], counts["duplicates"]) == (4, 1)


def test_an_older_match_is_known_under_any_name_and_another_one_is_not_taken_for_it(book):
    folder = shutil.copytree(next(DATA.glob("match-0.1/match-*")), Path("first"))
    counts = take(book, folder, names=("one",))
    assert (counts["imported"], counts["reasons"]) == (4, {"void game": 1})
    shutil.make_archive("packed", "zip", folder)
    folder = folder.rename("renamed")
    assert take(book, folder, "packed.zip", names=("one",))["imported"] == 0
    results = folder / "results.jsonl"
    results.write_text(results.read_text().replace("0.00125", "0.00131"))
    assert take(book, folder, names=("one",))["imported"] == 4


def test_games_of_a_format_2_book_are_known_under_their_old_ids(book):
    """The ids are those that format 2 gave to the server's game 1, and to a match's game."""
    details = (("DT", "2024-03-02"), ("PC", "a server"), ("KM", "7.5"))
    common = {"black": "us", "white": "them", "engine": 0, "scored_by": "record", "real": True}
    games = [
        Played("21cba1b75e48d748b4d2355e", line("E5 C3 G7 C7"), "W+R", details=details, **common),
        Played("070f58129ef9ac54db059868", line("D4 F6"), "W+R", details=details[2:], **common),
    ]
    learnt = Played("l", games[1].moves, "W+R", "us", "them", 0, time=NOON, real=True)
    assert unite(write_book(Path("with"), SHALLOW, [*games, learnt]), Path("copy")) == 3
    write_book(book, SHALLOW, games)
    same = [record(SERVER.format(1)), record(CLIENT.format(1))]
    same.append(record("AP[autobook]GN[1v2-00001]", "D4 F6"))
    assert take(book, saved(Path("same.sgf"), *same))["duplicates"] == 3
    again = record(SERVER.format(2)), record("AP[autobook]GN[1v2-00003]", "D4 F6")
    assert take(book, saved(Path("again.sgf"), *again))["imported"] == 2


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0)])
def test_a_copy_that_was_cut_short_hides_neither_of_two_endings(tmp_path, order):
    long = random_line(NINE, Random(0), 80)
    lines = long[:75], long, random_line(NINE, Random(1), 80, long[:75])
    for number in order:
        path = saved(Path("game.sgf"), record(moves=NINE.grid.spell(lines[number])))
        take(tmp_path / str(number), path, names=())
        games = unite(tmp_path / str(number), tmp_path / "all")
    assert games == 2
