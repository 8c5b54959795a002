import shlex
import signal
from pathlib import Path

import pytest

from tests.support import (
    NINE,
    assert_sound,
    fake,
    games_after,
    run,
    run_json,
    snapshot,
    start,
    valuer,
    wait_for,
    write_book,
)


def rows(text):
    return [row for row in text.splitlines() if not row.startswith("#")]


def asked():
    return Path("asked").read_text().split()


def test_a_new_book_keeps_the_answers_and_gives_the_suite_again(book):
    advisor = ["--advisor", valuer("--log", "asked")]
    wanted = "--length", 4, "--size", 7, "--komi", 9, "--rules", "japanese", "--seed", 3
    first = run("openings", book, "--count", 20, *wanted, *advisor).stdout
    before = len(asked())
    more = run("openings", book, "--count", 30, *wanted, *advisor).stdout
    assert (len(rows(more)), rows(more)[:20]) == (30, rows(first))
    # Every start tries the engine on the empty board.
    questions = [key for key in asked() if key != asked()[0]]
    assert len(asked()) > before + 10
    assert len(questions) == len(set(questions))
    assert assert_sound(book) == 0

    files = snapshot(book)
    assert rows(run("openings", book, "--count", 30, *wanted).stdout) == rows(more)
    assert snapshot(book) == files

    header = shlex.split(first.splitlines()[0].removeprefix("# autobook"))
    assert run(*(valuer() if word == "CMD" else word for word in header)).stdout == first


@pytest.mark.parametrize("version", [1, 2], ids=["the book's advisor", "another"])
def test_a_prepared_book_stays_as_it_was(book, version):
    own, other = (valuer("--log", "asked", "--version", each) for each in (1, version))
    write_book(book, NINE, games_after("E5 C3", 3, 3))
    run("extend", own, book, "--trust", "--positions", 30, "--seed", 1)
    before, prepared = run("export", book).stdout, asked()
    sources = run_json("sources", book)
    run("openings", book, "--count", 30, "--length", 4, "--advisor", other)
    assert run("export", book).stdout == before
    *earlier, added = run_json("sources", book)
    assert (earlier, added["role"]) == (sources, "openings")
    assert added["values"] == len(asked()) - len(prepared) - 1
    repeated = set(prepared) & set(asked()[len(prepared) + 1 :])
    assert bool(repeated) == (version == 2)


def test_sgf_files_hold_the_same_suite_and_a_match_plays_it(book):
    command = "openings", book, "--count", 3, "--advisor", valuer()
    run(*command, "-o", "suite.txt")
    run(*command, "--format", "sgf", "-o", "suite")
    assert len(list(Path("suite").iterdir())) == 3
    # A match resumes only with the same openings.
    text = run_json("match", fake(), fake(), "--openings", "suite.txt")
    files = run_json("match", fake(), fake(), "--openings", "suite")
    assert text["played"] == files["resumed"] == 6
    assert "not an empty folder" in run(*command, "--format", "sgf", "-o", "suite", status=1).stderr


def test_the_output_replaces_nothing_of_a_book(book):
    write_book(book, NINE, games_after("E5 C3", 5, 5, engine=None))
    files = snapshot(book)
    for output in (next((book / "games").iterdir()), book / "book.json"):
        done = run("openings", book, "--count", 1, "--length", 2, "-o", output, status=1)
        assert "belongs to the book" in done.stderr
    assert snapshot(book) == files


def test_too_few_is_an_error_that_says_how_many_there_are(book):
    games = [g for text in ("E5 C3", "D4 F6") for g in games_after(text, 5, 5, engine=None)]
    write_book(book, NINE, games)
    assert sorted(rows(run("openings", book, "--count", 2, "--length", 2).stdout)) == [
        "D4 F6",
        "E5 C3",
    ]
    error = run("openings", book, "--count", 3, "--length", 2, "-o", "suite", status=1).stderr
    assert "holds 2 of the 3 " in error
    assert "--advisor" in error
    assert not Path("suite").exists()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ([], 1, "there is no book"),
        (["--advisor", valuer("--no-values")], 1, "gives no values"),
        (["--advisor", "no-such-engine"], 1, "was not found"),
        (["--advisor", valuer(), "--format", "sgf"], 2, "needs --output"),
        (["--margin", "nan"], 2, "not a finite number"),
    ],
    ids=["no book", "no values", "no engine", "no folder", "nan"],
)
def test_a_refusal_makes_no_book(book, options, status, message):
    assert message in run("openings", book, "--count", 1, *options, status=status).stderr
    assert not book.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--length", 1], "no plausible move is left"),
        (["--length", 15, "--margin", 0], "last 1,000 answers brought none"),
    ],
)
def test_a_search_that_cannot_succeed_ends(book, options, message):
    done = run("openings", book, "--count", 50, "--advisor", valuer(), *options, status=1)
    assert message in done.stderr


def test_an_interrupted_search_keeps_its_answers(book):
    search = start("openings", book, "--count", 10**6, "--advisor", valuer("--log", "asked"))
    wait_for(lambda: Path("asked").exists() and len(asked()) > 20)
    search.send_signal(signal.SIGINT)
    search.communicate(timeout=60)
    assert search.returncode == 130
    # All but the trial at the start, and the question in hand.
    assert run_json("sources", book)[0]["values"] >= len(asked()) - 2
