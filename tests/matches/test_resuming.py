import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import autobook
from tests.support import NINE, ROOT, fake, games_after, run, run_json, start, wait_for, write_book

#: Its command names no file, so no fingerprint sees what `hide` writes.
LAUNCH = "import os, shlex; c = shlex.split(open('hid' + 'den').read()); os.execv(c[0], c)"
HIDDEN = shlex.join([sys.executable, "-c", LAUNCH])


def hide(command):
    Path("hidden").write_text(command)


def quitter(*arguments):
    return shlex.join([sys.executable, str(ROOT / "tests/fakes/quitter.py"), *map(str, arguments)])


def install(command):
    Path("engine").write_text(f"#!/bin/sh\nexec {command}\n")
    Path("engine").chmod(0o755)


def match(*players, **options):
    return autobook.match(*players, out="out", **options).as_json()


def saved(folder):
    return {path.name: path.read_text() for path in Path(folder).glob("*.sgf")}


@pytest.mark.parametrize("role", ["engine 2", "the referee"])
def test_the_games_of_a_replaced_program_are_kept_but_do_not_count(role):
    players = (
        [fake(), "./engine"] if role == "engine 2" else [fake(), fake(), "--referee", "./engine"]
    )
    arguments = "match", *players, "--out", "out", "--games"
    install(fake())
    run(*arguments, 4)
    games = saved("out")
    install(fake("--moves", 6))
    done = run(*arguments, 2, "--json")
    assert f"{role} has changed: 4 earlier games no longer count" in done.stderr
    assert json.loads(done.stdout)["set_aside"] == len(games)
    assert (saved("out/earlier-1"), len(saved("out"))) == (games, 2)
    install(fake())
    assert "resuming out/earlier-1 after 4" in run(*arguments, 4, "--out", "out/earlier-1").stderr


def test_a_hidden_change_between_sittings_is_not_taken_for_a_gain():
    Path("fbook").write_text("9 | E5\n")
    hide(quitter(8))
    assert match(HIDDEN, quitter(6), book="fbook", games=4)["score"] == 1
    hide(quitter(4))
    result = match(HIDDEN, quitter(6), book="fbook", games=4, baseline=True)
    assert (result["difference"]["score"], result["set_aside"], result["complete"]) == (
        0,
        4,
        True,
    )


def test_resuming_plays_again_only_the_games_that_a_kill_left_without_a_counterpart():
    Path("fbook").write_text("9 | E5\n")
    options, results = {"book": "fbook", "games": 4, "baseline": True}, Path("out/results.jsonl")
    hide(quitter(8))
    match(HIDDEN, quitter(6), **options)
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:5]))
    hide(quitter(4))
    result = match(HIDDEN, quitter(6), **options)
    assert (result["difference"]["score"], result["resumed"], result["set_aside"]) == (0, 4, 1)
    assert list(saved("out/earlier-1")) == ["1v2-00003.sgf"]


def test_a_hidden_change_shows_in_the_score():
    hide(quitter(8))
    assert match(HIDDEN, quitter(6), games=30)["score"] == 1
    assert match(HIDDEN, quitter(6), games=30)["set_aside"] == 0
    hide(quitter(4))
    result = match(HIDDEN, quitter(6), games=60)
    assert (result["set_aside"], result["score"], result["complete"]) == (30, 0, True)


def test_a_folder_of_an_earlier_release_starts_again():
    match(fake(), fake(), games=2)
    Path("out/match.json").write_text('{"format": 1, "players": ["a", "b"]}')
    assert match(fake(), fake(), games=2)["set_aside"] == 2


def test_the_folder_holds_no_secret_or_path_and_each_game_has_its_own_name(tmp_path):
    script = "echo $TOKEN in $PWD/net >&2; printf '\\033[2J' >&2; exec "
    dying = fake("--name", "a\x1b[2Jb", "--fault", "die", "--once", tmp_path / "once")
    engine = shlex.join(["env", "TOKEN=s3cret-value", "sh", "-c", script + dying])
    assert match(engine, fake("--first"), games=4)["voided"] == 1
    for path in Path("out").iterdir():
        text = path.read_text()
        assert [each for each in ("s3cret", str(tmp_path), "\x1b") if each in text] == [], path
    names = {re.search(r"GN\[autobook (\w+)\]", text)[1] for text in saved("out").values()}
    assert len(names) == 5


def test_the_folder_is_no_part_of_a_book(book):
    write_book(book, NINE, games_after("E5", 3, 0))
    done = run("match", fake(), fake(), "--out", book / "games" / "new", status=1)
    assert "belongs to the book" in done.stderr


def test_a_crash_is_not_a_loss_and_is_remembered():
    arguments = "match", fake("--fault", "die", "--once", "once"), fake(), "--games"
    reports = [run_json(*arguments, games) for games in (2, 4)]
    assert [(report["games"], report["voided"]) for report in reports] == [(2, 1), (4, 1)]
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


def test_a_game_whose_opening_was_played_with_one_colour_does_not_count():
    Path("suite").write_text("E5\nD4\n")
    black_wins, results = fake("--always-wins", "B"), Path("out/results.jsonl")
    arguments = "match", HIDDEN, black_wins, "--openings", "suite", "--out", "out", "--json"
    hide(black_wins)
    run(*arguments)
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:3]))
    hide(fake("--fault", "hang"))
    with start(*arguments, stdout=subprocess.PIPE) as match:
        assert any("resuming" in said for said in match.stderr)
        match.send_signal(signal.SIGINT)
        report = json.loads(match.communicate()[0])
    assert (report["played"], report["games"], report["score"]) == (3, 2, 0.5)


def test_leaving_out_the_openings_is_another_match():
    Path("suite").write_text("E5\n")
    run("match", fake(), fake(), "--out", "out", "--openings", "suite")
    assert "has openings" in run("match", fake(), fake(), "--out", "out", status=1).stderr


def test_a_book_that_varies_otherwise_among_the_same_moves_is_another_match():
    Path("fbook").write_text("9 | E5 C3\n")
    arguments = "match", fake(), fake(), "--book", "fbook", "--games", 2
    fixed = run_json(*arguments)
    Path("fbook").write_text("9 | E5 C3\n# vary as fuego size 9\n")
    assert (fixed["resumed"], run_json(*arguments)["resumed"]) == (0, 0)
    assert "has books" in run(*arguments, "--out", fixed["folder"], status=1).stderr
