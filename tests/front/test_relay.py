import contextlib
import subprocess
import sys
from pathlib import Path
from shlex import join

import pytest

from autobook.engines.player import Engine
from tests.front.support import SETUP, Live, front, session, streaming
from tests.support import NINE, fake, line, named_by, wait_for

INFO = "info move E5 visits 1"


@pytest.mark.parametrize(
    ("command", "ending"),
    [("lz-analyze 1", ""), ("lz-analyze 1", "# interrupt"), ("kata-analyze b 1", "8 name")],
)
def test_analysis_streams_until_the_next_line(command, ending):
    with Live(front(streaming())) as live:
        live.send(f"7 {command}")
        assert [live.line() for _ in range(4)] == ["=7", INFO, INFO, INFO]
        live.send(ending)
        assert set(live.reply()) <= {INFO}
        if ending != "8 name":
            live.send("8 name")
        assert live.reply() == ["=8 streaming"]


def test_analysis_costs_no_book_move_and_ends_with_the_input():
    replies = session(*SETUP, "lz-analyze 1", "reg_genmove b", "lz-analyze 1", engine=streaming())
    assert replies[3].startswith(f"= \n{INFO}")
    assert replies[4] != "= E5"
    assert len(replies) == 6


def test_the_move_of_an_engine_that_ponders_is_not_held_back():
    with Live(front(streaming("--ponders"))) as live:
        assert live.ask("lz-genmove_analyze b 1") == ["=", "play E5"]
        assert live.ask("name") == ["= streaming"]


def test_an_interrupt_reaches_an_engine_that_is_thinking():
    with Live(front(streaming())) as live:
        assert live.ask("name") == ["= streaming"]
        live.send("ponder")
        assert live.ask("# interrupt") == ["= interrupted"]


def test_an_idle_engine_sees_no_ids_comments_or_blank_lines():
    commands = "\ufeff1 name # who\r", "", "# interrupt", "2\tname"
    replies = session(*commands, engine=streaming("--log", "log"))
    assert replies == ["=1 streaming", "=2 streaming"]
    assert Path("log").read_text().replace("# interrupt\n", "") == "name\nname\nquit\n"


def test_a_file_name_that_is_not_utf_8_arrives_as_it_was_sent():
    subprocess.run(front(streaming("--log", "log")), input=b"printsgf caf\xe9.sgf", check=True)
    assert Path("log").read_text().splitlines()[0] == r"printsgf caf\xe9.sgf"


def test_a_blank_line_in_a_reply_loses_nothing():
    replies = session("kata-raw-nn all", "name", engine=streaming())
    assert replies == ["= symmetry 0\nsymmetry 1", "= streaming"]


def test_an_untidy_engine_gives_tidy_replies():
    quirks = [word for quirk in ("banner", "tight", "crlf") for word in ("--quirk", quirk)]
    replies = session("name", "lz-analyze 1", "name", engine=fake(*quirks))
    assert replies == ["= fake", "? unknown command", "= fake"]


def test_a_prompt_is_no_part_of_the_next_reply():
    code = "import os, sys\nfor line in sys.stdin: os.write(1, b'= yes\\n\\ngtp> ')"
    Path("prompting.py").write_text(code)
    assert session("name", "name", engine=join([sys.executable, "prompting.py"])) == ["= yes"] * 2


def test_commands_that_come_together_reach_the_engine_together():
    Path("counting.py").write_text(
        "import os\n"
        "while count := os.read(0, 999).count(b'\\n'): os.write(1, b'= %d\\n\\n' % count * count)"
    )
    with Live(front(join([sys.executable, "counting.py"]))) as live:
        live.send("clear_board\n5 play b C4\nplay w D4 # here\nversion")
        assert [live.reply() for _ in range(4)] == [["= 3"], ["=5 3"], ["= 3"], ["= 1"]]


def test_a_build_finds_out_that_the_engine_behind_takes_one_command_a_write():
    engine = Engine(join(front(fake("--quirk", "forgetful", "--first"))), NINE, 60)
    with contextlib.closing(engine):
        assert engine.genmove(NINE.game(line("E5 C3 G7"))) in NINE.grid.points


def test_each_engine_process_has_a_log():
    engine, options = streaming("--fails-at", "genmove"), ["--gtp-log", "logs"]
    assert session("name", "genmove b", engine=engine, options=options)[-1] == "= E5"
    logs = [path.read_text() for path in Path("logs").iterdir()]
    assert ["> genmove b" in log for log in logs] == [True, True]
    assert sorted("< = E5" in log for log in logs) == [False, True]


def test_a_logged_engine_can_write_between_commands():
    with Live(front(streaming(), options=["--gtp-log", "logs"])) as live:
        live.ask("chatter")
        wait_for(Path("chattered").exists, 30)


def test_an_endless_command_is_an_error():
    done = subprocess.run(front(streaming()), input="x" * 200_000, text=True, capture_output=True)
    assert done.returncode == 1
    assert "longer than 65,536 bytes" in done.stderr


@pytest.mark.parametrize(
    ("variable", "command"),
    [("AUTOBOOK_PACHI", "lz-analyze b 10"), ("AUTOBOOK_KATAGO", "kata-analyze b 10")],
)
def test_a_real_engine_streams(variable, command):
    with Live(front(named_by(variable))) as live:
        for setting in SETUP:
            live.ask(setting)
        assert command.split()[0] in live.ask("list_commands")
        live.send(command)
        assert live.line().startswith("=")
        assert live.line().startswith("info move ")
        live.ask("")
        assert live.ask("protocol_version") == ["= 2"]
