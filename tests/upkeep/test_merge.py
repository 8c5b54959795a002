import shutil
import signal
from itertools import permutations
from pathlib import Path

import pytest

from autobook.book.records import Played, Steer
from autobook.book.settings import Settings
from autobook.book.sources import FIRST_ENGINE, author_ids
from autobook.reading.books import reading
from autobook.store.folder import Folder
from tests.support import (
    DATA,
    FIVE,
    appointed,
    assert_sound,
    fake,
    games_of,
    line,
    random_games,
    random_opinions,
    run,
    run_json,
    snapshot,
    start,
    valuer,
    wait_for,
    write_book,
)  # fmt: skip


def merged(*books):
    return run("merge", *books).stderr


def logged(book):
    return Folder.open(book).contents().records


def standing(book):
    with reading(book) as reader:
        sources = reader.weighting.sources
        advisors = [each for each in sources.advisors if each in sources.known]
        return sources.engine, advisors, sources.retired


def test_any_order_and_repetition_give_one_book(tmp_path):
    first = write_book(tmp_path / "a", FIVE, random_games(FIVE, 30))
    second = write_book(shutil.copytree(first, tmp_path / "b"), FIVE, random_games(FIVE, 20, 1))
    write_book(first, FIVE, random_games(FIVE, 10, 2))
    run("ban", second, "A1", "B1")
    travelling = tmp_path / "travelling"
    shutil.copytree(second / "games", travelling / "games")
    shutil.copy(second / "book.json", travelling)
    sources = [first, travelling, write_book(tmp_path / "c", FIVE, random_games(FIVE, 1, 3))]
    before, expected = [snapshot(source) for source in sources], {}
    for source in sources:
        expected |= logged(source)
    for number, order in enumerate(list(permutations(sources))[::2]):
        new = tmp_path / f"merged-{number}"
        merged(order[0], new)
        merged(*order, order[1], new)
        assert (assert_sound(new), logged(new)) == (61, expected)
    assert [snapshot(source) for source in sources] == before


@pytest.mark.parametrize("serials", [(1, 9), (9, 1), (1, 1)])
def test_the_destination_keeps_its_engine_and_its_advisor(tmp_path, serials):
    books, roles = [], ("engine", "advisor")
    for name, serial in zip("ab", serials, strict=True):
        records = [each for role in roles for each in appointed(role, name, serial)]
        books.append(write_book(tmp_path / name, FIVE, records))
    before = [standing(book) for book in books]
    for ours, theirs in ((0, 1), (1, 0), (0, 1)):
        assert "its games are a prior" in merged(books[theirs], books[ours])
        engine, advisors, _ = before[ours]
        assert standing(books[ours]) == (engine, advisors + before[theirs][1], set())
    assert len(logged(books[0])) == len(logged(books[1])) == 8


@pytest.mark.parametrize("author", [{"source": FIRST_ENGINE.id}, {"black": "old"}])
def test_games_from_before_any_appointment_do_not_become_a_prior(book, tmp_path, author):
    game = Played("g", (0,), "B+R", engine=0, **author)
    write_book(book, FIVE, [FIRST_ENGINE, game])
    engines = [*appointed("engine", "1", 1), *appointed("engine", "2", 2)]
    merged(write_book(tmp_path / "other", FIVE, engines), book)
    with reading(book) as reader:
        assert not reader.weighting.sources.is_former_engine(author_ids(game)[0])


def test_another_books_first_engine_is_not_taken_for_ours(book, tmp_path):
    theirs, game = (
        appointed("engine", "2"),
        Played("g", (0,), "B+R", engine=0, source=FIRST_ENGINE.id),
    )
    write_book(book, FIVE, appointed("engine"))
    merged(write_book(tmp_path / "other", FIVE, [FIRST_ENGINE, game, *theirs]), book)
    assert logged(book)["g"].source == theirs[0].id


def test_a_ban_gives_way_only_to_a_book_that_knew_of_it(book, tmp_path):
    write_book(book, FIVE, [Steer("ban", (0,), "ban", 1)])
    stranger = write_book(tmp_path / "stranger", FIVE, [Steer("pin", (0,), "pin", 5)])
    copy = write_book(
        shutil.copytree(book, tmp_path / "copy"), FIVE, [Steer("u", (0,), "unban", 2)]
    )
    assert "left out 1 pins or bans" in merged(stranger, book)
    merged(copy, book)
    assert set(logged(book)) == {"ban", "u"}


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        ("pin C3, pin B2", "ban B2", "ban B2"),
        ("pin C3", "pin C3, unpin C3", "pin C3"),
        ("pin C3, unpin C3", "pin C3", "pin C3"),
        ("ban C3, unban C3, pin B2", "ban A1", "pin B2, ban A1"),
        ("pin B2", "pin C3, ban B2, unban B2, unpin C3", "pin B2"),
    ],
)
def test_only_orders_that_are_in_force_somewhere_are_in_force_after_a_merge(theirs, ours, expected):
    def in_force(book):
        listed = {action: run_json(action, book, "--list") for action in ("pin", "ban")}
        return ", ".join(f"{action} {each['move']}" for action in listed for each in listed[action])

    for name, text in (("theirs", theirs), ("ours", ours)):
        orders = enumerate(map(str.split, text.split(",")), 1)
        write_book(
            Path(name), FIVE, [Steer(f"{name}{n}", line(m, FIVE), a, n) for n, (a, m) in orders]
        )
    before = in_force("theirs")
    merged("theirs", "ours")
    log = logged(Path("ours"))
    merged("theirs", "ours")
    assert (in_force("ours"), logged(Path("ours"))) == (expected, log)
    merged("ours", "theirs")
    assert in_force("theirs").startswith(before)


def test_an_order_that_was_lifted_after_a_merge_stays_lifted_when_it_is_repeated(book):
    for path in (book, Path("other")):
        run("ban", write_book(path, FIVE, []), "B2")
    merged("other", book)
    run("ban", book, "B2", "--undo")
    merged("other", book)
    assert run_json("ban", book, "--list") == []


def test_a_format_1_book_keeps_its_engine_and_takes_another_books_advisor(book):
    shutil.copytree(DATA / "format-1", book)
    before, players = run_json("sources", book), [valuer("--no-values", "--name", "new")] * 2
    run("build", *players, "other", "--size", 5, "--advisor", valuer(), "--games", 4, "--seed", 1)
    assert "its games are a prior" in merged("other", book)
    standings = {each["id"]: each["standing"] for each in run_json("sources", book)}
    assert all(standings[each["id"]] == each["standing"] for each in before)
    assert run_json("show", book)["advice"]["name"] == "valuer 1"
    logs = snapshot(book / "games")
    merged("other", book)
    assert (snapshot(book / "games"), assert_sound(book)) == (logs, games_of(book))


@pytest.mark.parametrize("version", "1234")
def test_carrying_there_and_back_and_merging_home_rewrites_nothing(tmp_path, version):
    """Which of two texts is the lesser depends on the sources' ids."""
    home, away, back = (tmp_path / name for name in ("home", "away", "back"))
    engine, advisor = appointed("engine", version), appointed("advisor", serial=2)
    games = [Played(f"g{n}", (n,), "W+0.5", engine=0, source=engine[0].id) for n in range(3)]
    write_book(home, FIVE, [*engine, *advisor, *games[:2], *random_opinions(FIVE, 5)])
    before, standings = logged(home), standing(home)
    run("carry", home, away, "--komi", 5.5, "--rules", "japanese")
    write_book(away, Folder.open(away).settings, games[2:])
    run("carry", away, back, "--rules", "chinese")
    merged(back, home)
    assert logged(home).items() >= before.items()
    assert (standing(home), assert_sound(home)) == (standings, 3)
    with reading(home) as reader:
        assert all(map(reader.overview.contributions.get, reader.overview.sources))
    logs = snapshot(home / "games")
    merged(back, home)
    assert snapshot(home / "games") == logs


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
