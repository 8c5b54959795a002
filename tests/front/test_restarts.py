import os
import signal
import subprocess
from pathlib import Path

import pytest

from autobook.front.engine import Journal
from tests.front.support import SETUP, Live, converse, front, streaming
from tests.support import command_of, fake, gnugo


def failing(command, *options):
    return streaming("--log", "log", "--fails-at", command, *options)


def test_a_restarted_engine_gets_its_settings_and_this_game():
    replies, said = converse(
        "komi 5", "time_settings 300 0 0", "kata-set-param maxVisits 9", "set_playouts 8",
        "boardsize 9", "play b D4", "time_left b 5 0", "komi 7.5", "clear_board", "showboard",
        "play b C4", "lz-genmove_analyze w 1", "play b G7", "undo", "kata-genmove_analyze b allow",
        "genmove w", engine=failing("genmove"),
    )  # fmt: skip
    assert replies[-1] == "= E5"
    assert Path("log").read_text().split("genmove w\n")[1].splitlines() == [
        "time_settings 300 0 0", "kata-set-param maxVisits 9", "set_playouts 8", "boardsize 9",
        "komi 7.5", "clear_board", "play b C4", "play w A2", "play b G7", "undo", "play b E5",
    ]  # fmt: skip
    assert said[-1].endswith("exited with status 3 during 'genmove w'; restarting it (1 of 2)")


def test_a_free_handicap_is_replayed_where_it_was():
    converse(*SETUP, "place_free_handicap 2", "genmove w", engine=failing("genmove"))
    assert Path("log").read_text().splitlines()[-3:-1] == ["set_free_handicap C3 G7", "genmove w"]


def test_the_movers_clock_runs_through_a_restart():
    journal = Journal()
    journal.set_time_left(["b", "200", "0"])
    journal.set_time_left(["black", "100", "5"])
    assert [step.line for step in journal.clock_steps(30.2)] == ["time_left b 70 5"]
    assert [step.line for step in journal.clock_steps(400)] == ["time_left b 1 5"]


def test_a_book_move_survives_a_death():
    replies, _ = converse(*SETUP, "genmove b", engine=failing("play"))
    assert Path("log").read_text().count(f"play b {replies[-1][2:]}") == 2


@pytest.mark.parametrize("fault", ["hang", "babble"])
def test_a_stuck_engine_is_restarted(fault):
    engine, options = failing("genmove", "--fault", fault), ["--move-timeout", 2]
    commands = "kata-search b", "time_left b 100 0", "genmove b"
    replies, _ = converse(*commands, engine=engine, book="9 E5 | C3\n", options=options)
    assert replies[-1] == "= E5"
    name, _, seconds, _ = Path("log").read_text().splitlines()[3].split()
    assert name == "time_left"
    assert int(seconds) <= (98 if fault == "hang" else 100)


def test_the_start_and_the_first_search_may_take_longer():
    engine = command_of("sh", "-c", f"sleep 1.5; exec {fake('--first-sleep', 1.5)}")
    replies, said = converse("play b A1", "genmove w", engine=engine, options=["--move-timeout", 1])
    assert [reply[0] for reply in replies] == ["=", "="]
    assert not any("restarting" in each for each in said)


@pytest.mark.parametrize("later", ["(;SZ[9];B[ee])", None])
def test_a_record_is_replayed_as_it_was_when_it_was_loaded(later):
    Path("game.sgf").write_text("(;SZ[9];B[aa])")
    with Live(front(command_of("sh", "-c", f"echo $$ > pid; exec {gnugo()}"))) as live:
        live.ask("loadsgf game.sgf")
        Path("game.sgf").unlink()
        if later:
            Path("game.sgf").write_text(later)
        os.kill(int(Path("pid").read_text()), signal.SIGKILL)
        assert live.ask("list_stones black") == ["= A9"]


def test_a_reply_under_way_is_continued():
    engine = failing("lz-genmove_analyze", "--fault", "die-late")
    replies, _ = converse("name", "3 lz-genmove_analyze b 1", engine=engine)
    assert replies[-1] == "=3 \ninfo move A1 visits 1\ninfo move E5 visits 1\nplay E5"


@pytest.mark.parametrize(
    ("before", "options", "reason", "attempts"),
    [
        ("name", ("--times", 9), "status 3 during 'genmove b', after 2 restarts", 3),
        ("play w E4", ("--refuses", "play"), "refused 'play w E4' in the replay", 1),
        ("odd-genmove w", (), "cannot be replayed past `odd-genmove`", 1),
        ("", (), "status 3 during 'genmove b'", 1),
    ],
)
def test_an_engine_past_saving_ends_the_session_with_the_reason(before, options, reason, attempts):
    commands = f"{before}\ngenmove b\nname\n"
    command = front(failing("genmove", *options))
    done = subprocess.run(command, input=commands, text=True, capture_output=True)
    last = done.stdout.split("\n\n")[-2]
    assert (done.returncode, last[0]) == (1, "?")
    assert reason in last
    assert reason in done.stderr.splitlines()[-1]
    assert Path("log").read_text().count("genmove b") == attempts
