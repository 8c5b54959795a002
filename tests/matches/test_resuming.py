import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import DATA, fake, run, run_json, start, wait_for

OLD_MATCH = "match", "./one", "./other", "--book", "book", "--baseline", "--games"


def install(program, name):
    Path(program).write_text(f"#!/bin/sh\nexec {fake('--name', name)}\n")
    Path(program).chmod(0o755)


@pytest.fixture
def old_report():
    """Version 0.1 played this match, and one of its games was voided."""
    shutil.copytree(DATA / "match-0.1", Path(), dirs_exist_ok=True)
    install("one", "one")
    install("other", "other")
    return json.loads(Path("report.json").read_text())


def test_an_old_folder_gives_its_report_and_resumes(old_report):
    report = run_json(*OLD_MATCH, 2)
    assert {key: report[key] for key in old_report} == old_report
    results = Path(report["folder"], "results.jsonl")
    kept = results.read_text()
    assert run_json(*OLD_MATCH, 4)["played"] == 8
    assert results.read_text().startswith(kept)


def test_an_old_folder_knows_its_engines(old_report):
    install("other", "other 2")
    assert "'other', but engine 2 is now 'other 2'" in run(*OLD_MATCH, 4, status=1).stderr


def test_an_old_folder_keeps_a_komi_larger_than_the_board(old_report):
    setup = Path(old_report["folder"], "match.json")
    setup.write_text(setup.read_text().replace("7.5", "100.5"))
    assert run_json(*OLD_MATCH, 3, "--komi", 100.5, "--out", setup.parent)["played"] == 6


def test_another_engine_behind_the_same_command_is_refused():
    install("engine", "first")
    folder = Path(run_json("match", fake(), "./engine", "--games", 2)["folder"])
    for game in folder.glob("*.sgf"):
        game.unlink()
    install("engine", "second")
    message = run("match", fake(), "./engine", "--games", 4, status=1).stderr
    assert "'first', but engine 2 is now 'second'" in message
    assert len((folder / "results.jsonl").read_text().splitlines()) == 2


def test_voided_games_are_remembered():
    arguments = "match", fake("--fault", "die", "--once", "once"), fake(), "--games"
    assert [run_json(*arguments, games)["voided"] for games in (2, 4)] == [1, 1]
    assert "something broke" in next(Path().glob("match-*/*void*")).read_text()


def test_a_stopped_match_says_so():
    engine, results = fake("--sleep", 0.01), Path("out/results.jsonl")
    arguments = "match", engine, engine, "--out", "out", "--games"
    with start(*arguments, 4000, stdout=subprocess.PIPE) as match:
        wait_for(lambda: results.exists() and results.read_text())
        match.send_signal(signal.SIGINT)
        report = match.communicate()[0]
    played = len(results.read_text().splitlines())
    assert match.returncode == 0
    assert f"Stopped after {played} of 4,000 games" in report
    assert "Stopped" not in run(*arguments, played).stdout


def test_leaving_out_the_openings_is_another_match():
    Path("suite").write_text("E5\n")
    run("match", fake(), fake(), "--out", "out", "--openings", "suite")
    assert "has openings" in run("match", fake(), fake(), "--out", "out", status=1).stderr
