import shutil
import signal
from itertools import permutations

import pytest

from autobook.book.settings import Settings
from tests.support import (
    FIVE,
    assert_sound,
    fake,
    games_of,
    random_games,
    run,
    snapshot,
    start,
    wait_for,
    write_book,
)  # fmt: skip


def test_any_order_and_repetition_give_one_book(tmp_path):
    first = write_book(tmp_path / "a", FIVE, random_games(FIVE, 30))
    second = write_book(shutil.copytree(first, tmp_path / "b"), FIVE, random_games(FIVE, 20, 1))
    write_book(first, FIVE, random_games(FIVE, 10, 2))
    run("ban", second, "A1", "B1")
    # One game in two archives, mirrored and with another spelling of a name.
    for target, text in (
        (first, "PB[Go Seigen];B[bb];W[cd]"),
        (tmp_path / "c", "PB[Wu];B[dd];W[cb]"),
    ):
        (tmp_path / "game.sgf").write_text(f"(;SZ[5]KM[7.5]RE[B+R]{text})")
        run("import", tmp_path / "game.sgf", target, "--depth", FIVE.depth)
    travelling = tmp_path / "travelling"
    shutil.copytree(second / "games", travelling / "games")
    shutil.copy(second / "book.json", travelling)
    sources = [first, travelling, tmp_path / "c"]
    before, exports = [snapshot(source) for source in sources], set()
    for number, order in enumerate(list(permutations(sources))[::2]):
        merged = tmp_path / f"merged-{number}"
        run("merge", order[0], merged)
        run("merge", *order, order[1], merged)
        assert assert_sound(merged) == 61
        assert run("ban", merged).stdout == "A1 B1\n"
        exports.add(tuple(run("export", merged, "--format", f).stdout for f in ("pachi", "html")))
    assert len(exports) == 1
    assert [snapshot(source) for source in sources] == before


@pytest.mark.parametrize(
    ("other", "values"),
    [
        ({"size": 7}, ("size 9", "size 7")),
        ({"komi": 6.5}, ("komi 7.5", "komi 6.5")),
        ({"rules": "nogo"}, ("rules chinese", "rules nogo")),
        ({"handicap": 2}, ("handicap 0", "handicap 2")),
    ],
)
def test_different_settings_are_refused(tmp_path, other, values):
    ours = write_book(tmp_path / "a", Settings(), [])
    theirs = write_book(tmp_path / "b", Settings(**other), [])
    error = run("merge", ours, theirs, tmp_path / "new", status=1).stderr
    assert all(value in error for value in values)
    assert not (tmp_path / "new").exists()


def test_two_merges_into_a_running_build(book, tmp_path):
    source = write_book(tmp_path / "source", FIVE, random_games(FIVE, 300))
    build = start("build", fake(), fake(), book, "--size", 5, "--workers", 2)
    try:
        wait_for(lambda: games_of(book) > 5)
        merges = [start("merge", source, book) for _ in "ab"]
        assert [merge.wait() for merge in merges] == [0, 0]
        for command in ("check", "export", "status"):
            run(command, book)
    finally:
        build.send_signal(signal.SIGINT)
        said = build.communicate()[1]
    played = int(said.split("played ")[1].split()[0].replace(",", ""))
    assert assert_sound(book) == 300 + played
