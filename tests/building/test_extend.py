"""`extend`, which prepares without games."""

import re
import signal
import threading

import pytest

import autobook
from autobook.book.records import Calibration
from autobook.play.advisor import Advisor
from autobook.store.writer import Writer
from tests.support import (
    NINE,
    assert_sound,
    fake,
    games_after,
    is_running,
    run,
    run_json,
    snapshot,
    start,
    valuer,
    wait_for,
    write_book,
)

PLAYER = valuer("--no-values", "--name", "player")


def positions(book):
    return run_json("status", book)["advisor"]["positions"]


def entries(log):
    return log.read_text().split() if log.exists() else []


@pytest.mark.parametrize(
    ("advisor", "size"),
    [(valuer(), 19), (valuer("--ranks-only"), 9), (fake("--moves", 99), 9)],
    ids=["values", "ranking", "genmove"],
)
def test_any_advisor_adds_exactly_so_many_positions_if_the_user_vouches(book, advisor, size):
    assert "no book" in run("extend", advisor, book, status=1).stderr
    options = "--size", size, "--positions", 30, "--opponent", PLAYER, "--workers", 2
    extended = run_json("extend", advisor, book, "--trust", *options)
    assert (extended["positions"], positions(book), assert_sound(book)) == (30, 30, 0)
    assert extended["replies"] > 0
    exported = run("export", book, "--format", "fuego", "--positions", 9).stdout
    assert len(re.findall(rf"^{size} .*\|", exported, re.MULTILINE)) == 9


def test_an_advisor_that_no_game_has_tested_is_refused(book):
    before = snapshot(write_book(book, NINE, games_after("E5", 20, 20)))
    assert "--trust" in run("extend", fake(), book, status=1).stderr
    assert snapshot(book) == before
    run("extend", valuer(), book, "--positions", 2, "--trust")
    run("extend", valuer(), book, "--positions", 2)
    assert "--trust" in run("extend", valuer("--inverted"), book, status=1).stderr


def test_a_complete_book_says_so_and_with_time_gets_longer_looks_which_it_reports(book, tmp_path):
    log = tmp_path / "asked"
    said = run("extend", valuer(), book, "--trust", "--depth", 2, "--size", 5).stderr
    assert "no position is left" in said
    assert f"added {positions(book)} positions" in said
    assert run_json("show", book)["advice"]["effort"] == 7
    said = run("extend", valuer("--thinks", "--log", log), book, "--time", "2m", "--trust").stderr
    # The first question only finds out whether the engine gives values.
    assert f"added 0 positions, and looked again at {len(entries(log)) - 1}," in said
    assert (effort := run_json("show", book)["advice"]["effort"]) > 100
    run("extend", valuer("--version", 2), book, "--trust")
    assert run_json("show", book)["advice"]["effort"] == effort


def test_one_advisor_serves_four_workers_with_batches_that_overlap(book, tmp_path, monkeypatch):
    analyse, alone, overlapped = Advisor.analyse, threading.Lock(), threading.Event()

    def watched(advisor, requests):
        if alone.acquire(blocking=False):
            overlapped.wait(0.1)
            alone.release()
        else:
            overlapped.set()
        return analyse(advisor, requests)

    monkeypatch.setattr(Advisor, "analyse", watched)
    advisor, seen = valuer("--pids", tmp_path / "pids"), []
    extended = autobook.extend(
        advisor, book, trust=True, positions=150, workers=4, opponents=[PLAYER],
        on_progress=seen.append,
    )  # fmt: skip
    assert overlapped.is_set()
    assert len(set(entries(tmp_path / "pids"))) == 1
    counts = [each.positions for each in (*seen, extended)]
    assert counts == sorted(counts)
    assert counts[-1] == positions(book) == 150
    assert run_json("status", book)["replies"] == extended.replies > 0


def test_runs_that_share_a_book_ask_different_questions_and_merge(book, tmp_path):
    log = tmp_path / "asked"
    advisor = valuer("--thinks", "--log", log)
    run("extend", advisor, book, "--trust", "--positions", 5)
    runs = [start("extend", advisor, book, "--positions", 80) for _ in range(3)]
    assert [(each.communicate(), each.returncode)[1] for each in runs] == [0] * 3
    # Each run asks about the empty board, to learn what the advisor gives.
    asked = [question for question in entries(log) if question != str(NINE.start.key)]
    assert len(asked) == len(set(asked)) >= 240
    run("merge", book, tmp_path / "merged")
    assert assert_sound(book) == assert_sound(tmp_path / "merged") == 0
    assert run("export", book).stdout == run("export", tmp_path / "merged").stdout


@pytest.mark.parametrize("role", ["advisor", "opponent"])
def test_a_crash_is_retried_and_repeated_failure_keeps_what_was_found(book, tmp_path, role):
    def engines(*options):
        faulty = fake("--moves", 99, "--fault", "die", *options)
        return (faulty,) if role == "advisor" else (valuer(), "--opponent", faulty)

    once, other = engines("--once", tmp_path / "died"), tmp_path / "other"
    assert "something broke" in run("extend", *once, book, "--trust", "--positions", 40).stderr
    assert (positions(book), assert_sound(book)) == (40, 0)
    error = run("extend", *engines(), other, "--trust", status=1).stderr
    assert error.endswith("fake engine: something broke\n")
    assert positions(other) > 0 == assert_sound(other)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_loses_only_seconds_of_answers(book, tmp_path, number):
    log, pids, seconds_each = tmp_path / "asked", tmp_path / "pids", 0.05
    advisor = valuer("--sleep", seconds_each, "--log", log, "--pids", pids)
    running = start("extend", advisor, book, "--trust")
    try:
        wait_for(lambda: len(entries(log)) > 60)
    finally:
        running.send_signal(number)
        said = running.communicate(timeout=30)[1]
    wait_for(lambda: not any(map(is_running, set(entries(pids)))))
    status = run_json("status", book)["advisor"]
    assert (len(entries(log)) - status["values"]) * seconds_each < 2.5
    if number == signal.SIGINT:
        assert running.returncode == 0
        assert f"added {status['positions']} positions" in said
    else:
        run("extend", valuer(), book, "--positions", 30, "--trust")
    assert assert_sound(book) == 0


def test_a_rejected_advisor_is_refused_before_it_is_appointed(book):
    ids, advisors = [], [valuer("--name", name) for name in ("rejected", "good")]
    for advisor in advisors:
        autobook.extend(advisor, book, trust=True, positions=1)
        ids.append(run_json("status", book)["advisor"]["source"])
    with Writer(book, NINE) as writer:
        writer.add([Calibration("fit", ids[0], serial=99, bonus=-5.0)])
    with pytest.raises(autobook.AutobookError, match="lose more"):
        autobook.extend(advisors[0], book, trust=True, positions=1)
    assert run_json("status", book)["advisor"]["source"] == ids[1]
