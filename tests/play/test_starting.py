"""How engines are started and named, and what is shown when they fail."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from autobook.book.settings import Settings
from autobook.engines import launcher
from autobook.engines.process import Process
from autobook.engines.spec import EngineSpec
from autobook.errors import EngineStartError
from autobook.go.time_control import System, TimeControl
from autobook.play.lineup import Pairing
from tests.play.support import backend_of, runner_of
from tests.support import fake, gnugo, is_running, line, listening, run, talk, wait_for


def test_the_folder_environment_and_setup_reach_every_restart(tmp_path):
    script = tmp_path / "engine.sh"
    script.write_text(f'#!/bin/sh\nexec {fake("--fault", "die", "--log")} "$LOG"\n')
    script.chmod(0o755)
    spec = EngineSpec("./engine.sh", None, tmp_path, (("LOG", "commands"),), ("komi 1",))
    with runner_of(spec, fake()) as runner:
        failures = [runner.finish(Pairing((0, 1), seed), ()).failure for seed in range(2)]
    assert (tmp_path / "commands").read_text().count("komi 1\n") == 2
    assert failures[0].public == "fake exited with status 3 during 'genmove b'"
    assert "./engine.sh" in str(failures[0])


def test_a_refused_setup_command_stops_the_start():
    with (
        runner_of(EngineSpec(fake(), setup=("levle 3",))) as runner,
        pytest.raises(EngineStartError, match="refused 'levle 3': unknown command"),
    ):
        runner.start()


def test_an_engine_that_reads_one_command_a_write_still_plays():
    with runner_of(fake("--quirk", "forgetful"), fake(), timeout=20) as runner:
        assert runner.finish(Pairing((0, 1), 1), (40, 20, 30)).verdict


def test_the_backend_passes_on_each_warning_once():
    warnings, engine = [], fake("--answer", "autobook-rules=?no")
    with listening(warnings.append), backend_of(engine, engine, workers=2) as backend:
        assert [player.name for player in backend.roster.players] == ["fake", "fake"]
    assert warnings == ["fake refused chinese rules, and plays by its own: no"]


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_failed_start_shows_both_ends_of_what_the_program_said(book, stream):
    text = "'no option --levle', *['usage ' * 20] * 200, 'the end'"
    code = f"import sys; print({text}, sep='\\n', file=sys.{stream}); sys.exit(2)"
    Path("engine.py").write_text(code)
    error = run("build", shlex.join([sys.executable, "engine.py"]), fake(), book, status=1).stderr
    assert "no option --levle" in error
    assert "the end" in error
    assert len(error.splitlines()) < 20


def test_a_crash_shows_its_stderr_and_each_process_has_a_log(book, tmp_path):
    crashing = fake("--fault", "die", "--once", tmp_path / "once")
    done = run("build", crashing, fake(), book, "--games", 2, "--gtp-log", "logs")
    assert re.search("game voided: .*\n +fake engine: something broke", done.stderr)
    logs = [path.read_text() for path in Path("logs").iterdir()]
    assert len(logs) == 3
    [crash] = [log for log in logs if "exited with status 3" in log]
    for pattern in (r"> genmove [bw]", "< = fake", "! fake engine: something broke"):
        assert re.search(rf"^ *\d+\.\d{{4}} {pattern}$", crash, re.MULTILINE)


def test_an_unusable_log_folder_is_named(book):
    Path("file").touch()
    error = run("build", fake(), fake(), book, "--gtp-log", "file/logs", status=1).stderr
    assert "cannot keep GTP logs in file/logs" in error


def test_shared_stderr_is_logged_while_nobody_waits_for_a_reply(capfd):
    process = Process("sh -c 'echo hello >&2; read x'", share_stderr=True, log_folder=Path("logs"))
    try:
        wait_for(lambda: "! hello" in next(Path("logs").iterdir()).read_text(), 20)
    finally:
        process.close()
    assert capfd.readouterr().err == "hello\n"


def test_engines_under_gogui_twogtp_get_the_rules_and_a_seed(tmp_path):
    Path("twogtp").write_text('#!/bin/sh\necho quit | eval "$4"\n')
    Path("twogtp").chmod(0o755)
    known = ["--answer", "autobook-rules=", "--answer", "set_random_seed="]
    engine = EngineSpec(fake(*known, "--name", 'a "b"', "--log", "log"), folder=tmp_path)
    with runner_of(engine, fake(), twogtp="./twogtp") as runner:
        runner.start()
        (tmp_path / "log").unlink()
        runner.finish(Pairing((0, 1), 1), ())
        commands = (tmp_path / "log").read_text()
    assert re.fullmatch(
        r"autobook-rules chinese\nboardsize 9\nset_random_seed \d+\nquit\n", commands
    )


def test_the_launcher_hides_the_replies_to_its_own_commands():
    arguments = shlex.split(fake("--quirk", "crlf"))
    plan = {"arguments": arguments, "folder": None, "environment": {}, "commands": ["name", "x"]}
    Path("plan.json").write_text(json.dumps(plan))
    replies, _ = talk(
        [sys.executable, "-I", "-S", launcher.__file__, "plan.json"], "version", "name"
    )
    assert replies == ["=", "= fake"]


@pytest.mark.parametrize("clock", [None, TimeControl(System.JAPANESE, 0, 1.5, 1)])
def test_a_slow_first_search_costs_no_game(clock):
    slow = fake("--first-sleep", 2, "--always-wins", "B", "--moves", 2)
    with runner_of(slow, timeout=1.5, clock=clock) as runner:
        assert runner.finish(Pairing((0, 0), 1), ()).verdict.result == "B+R"


@pytest.mark.parametrize("engine", [fake, gnugo])
def test_an_engine_that_rejects_suicide_is_shown_the_stones_that_it_leaves(engine):
    settings = Settings.choose(rules="tromp-taylor")
    moves = line("A1 A2 E5 B2 E4 C1 B1")
    with runner_of(engine(), settings=settings, gtp_log=Path("logs")) as runner:
        assert settings.game(moves).allows(runner.reply(Pairing((0, 0), 1), moves)[0])
    plays = re.findall(r"> play (.*)", next(Path("logs").iterdir()).read_text())
    assert plays == ["w C1", "w A2", "w B2", "b E4", "b E5"]


@pytest.mark.skipif(sys.platform == "win32", reason="job objects need no helper")
def test_an_engine_ends_even_if_we_are_killed_before_we_know_its_id():
    code = (
        "import os, sys; from autobook.engines import process, reaper\n"
        "reaper.watch = lambda mark, pid: (print(pid, flush=True), os.kill(os.getpid(), 9))\n"
        "process.Process(sys.argv[1])"
    )
    deaf = shlex.join([sys.executable, "-c", "import time; time.sleep(100)"])
    killed = subprocess.run([sys.executable, "-c", code, deaf], capture_output=True, timeout=60)
    assert killed.returncode == -9
    wait_for(lambda: not is_running(int(killed.stdout)))
