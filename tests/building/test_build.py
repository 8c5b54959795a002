import os
import pty
import signal
import subprocess
import time

import pytest
from sgfmill import sgf, sgf_grammar

from tests.support import (
    AUTOBOOK,
    assert_sound,
    command_of,
    fake,
    games_of,
    is_running,
    run,
    run_json,
    snapshot,
    start,
    wait_for,
)

QUICK = "builtin --playouts 8"


def records(book, *options):
    trees = sgf_grammar.parse_sgf_collection(run("games", book, *options).stdout.encode())
    return [sgf.Sgf_game.from_coarse_game_tree(tree) for tree in trees]


def assert_ended(pids):
    assert pids.read_text().split()
    wait_for(lambda: not any(map(is_running, pids.read_text().split())), 10)


def test_build_continue_and_export(book):
    done = run(
        "build", fake("--name", "ours"), fake(), book, "--games", 7, "--size", 5, "--komi", 0.5
    )
    assert done.stdout == ""
    run("build", fake("--name", "ours"), fake(), book, "--games", 13, "--workers", 3)
    status = run_json("status", book)
    assert [status[key] for key in ("games", "in_flight", "voided", "komi")] == [20, 0, 0, 0.5]
    assert status["nodes"] == len(list(book.rglob("stats")))
    assert [game.get_player_name("b") for game in records(book)].count("ours") == 10
    assert run("export", book, "-o", "out.fbook").stdout == ""
    assert "\n5 | " in run("export", book).stdout
    assert assert_sound(book) == 20


def test_builds_that_start_together_share_a_new_folder(tmp_path):
    book = tmp_path / "not" / "yet"
    options = "--games", 15, "--size", 2, "--workers", 3
    builds = [
        start("build", fake("--moves", 2), fake("--moves", 2), book, *options) for _ in range(5)
    ]
    assert [(build.communicate()[1], build.returncode)[1] for build in builds] == [0] * 5
    assert assert_sound(book) == 75


@pytest.mark.parametrize(
    "options",
    [
        "--size 2",
        "--size 3 --rules tromp-taylor",
        "--size 7 --handicap 3",
        "--size 5 --policy shell",
        "--size 6 --rules nogo",
        "--size 5 --advisor builtin --opponent builtin --referee builtin",
    ],
)
def test_builtin_plays_every_kind_of_book(book, options):
    share = () if "shell" in options else ("--prepare", 0.15)
    run("build", QUICK, QUICK, book, "--games", 20, "--seed", 1, *options.split(), *share)
    assert assert_sound(book) == 20
    assert run_json("status", book)["voided"] == 0
    for kind in ("sgf", "dot", "html"):
        run("export", book, "--format", kind)
    run("show", book)
    match = run_json("match", QUICK, QUICK, "--book", book, "--games", 4, "--seed", 1)
    assert match["book_moves"] > 0


def test_a_handicap_book_on_the_largest_board(book):
    engine = fake("--moves", 16, "--first")
    run("build", engine, engine, book, "--games", 8, "--size", 19, "--handicap", 9)
    assert "autobook gtp" in run("export", book, status=1).stderr
    assert run("export", book, "--format", "gnugo").stdout.count("X") >= 9
    game = records(book)[0]
    assert (game.get_handicap(), game.get_komi(), game.get_main_sequence()[1].get_move()[0]) == (
        9,
        0.5,
        "w",
    )


def test_a_seed_repeats_a_build(tmp_path):
    def moves(name, seed):
        run("build", QUICK, QUICK, tmp_path / name, "--games", 10, "--size", 4, "--seed", seed)
        return (tmp_path / name / "stats").read_text()

    assert moves("a", 1) == moves("b", 1) != moves("c", 2)


def test_time_ends_a_build(book):
    run("build", fake(), fake(), book, "--time", "1s")
    assert assert_sound(book) > 0


def test_a_deterministic_pair_is_not_memorised(book):
    run("build", fake("--first"), fake("--first"), book, "--games", 120, "--seed", 1)
    assert run_json("status", book)["distinct"] > 75


@pytest.mark.parametrize("ply", [0, 1])
def test_a_planted_move_reaches_the_exported_file(book, ply):
    engine = fake("--planted", f"{ply}:B2", "--favourite", "C3")
    options = "--size", 5, "--games", 300, "--seed", 1, "--line", "C3" * ply
    run("build", engine, engine, book, *options)
    assert f"5 {'C3 ' * ply}| B2" in run("export", book, "--format", "fuego").stdout


@pytest.mark.parametrize("quirks", ["banner", "crlf tight lower", "stderr", "ignore-quit child"])
def test_odd_engines_are_understood(book, tmp_path, quirks):
    options = [word for quirk in quirks.split() for word in ("--quirk", quirk)]
    run("build", fake(*options, "--pids", tmp_path / "pids"), fake(), book, "--games", 3)
    status = run_json("status", book)
    assert (status["games"], status["voided"]) == (3, 0)
    assert_ended(tmp_path / "pids")


def test_engines_stay_alive_between_games(book, tmp_path):
    run("build", fake("--pids", tmp_path / "pids"), fake(), book, "--games", 30)
    assert len((tmp_path / "pids").read_text().split()) == 1


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("die", "exited with status 3"),
        ("hang", "did not answer"),
        ("babble", "sent over"),
        ("garbage", "out of memory"),
        ("illegal", "illegal move"),
        ("refuse", "refused 'genmove"),
        ("reject", "refused 'play"),
        ("reject-quietly", "with 'illegal move'"),
    ],
)
def test_a_fault_voids_one_game_and_the_build_goes_on(book, tmp_path, fault, reason):
    faulty = fake("--fault", fault, "--once", tmp_path / "once", "--pids", tmp_path / "pids")
    run("build", fake(), faulty, book, "--games", 4, "--move-timeout", 3)
    (voided,) = records(book, "--voided")
    assert reason in voided.get_root().get("C")
    assert assert_sound(book) == 4
    assert_ended(tmp_path / "pids")


def test_repeated_failure_stops_the_build_with_the_command_and_its_stderr(book):
    faulty = fake("--fault", "die")
    error = run("build", fake(), fake(), book, "--opponent", faulty, status=1).stderr
    assert faulty in error
    assert error.endswith("fake engine: something broke\n")
    assert assert_sound(book) == 2
    assert "voided" in run_json("status", book)["warnings"][0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_engine_and_no_virtual_loss(book, tmp_path, number):
    pids = tmp_path / "pids"
    thinker = fake("--fault", "hang", "--pids", pids, "--quirk", "child")
    build = start("build", thinker, thinker, book, "--workers", 2)
    try:
        wait_for(lambda: (book / "stats").exists() and run_json("status", book)["in_flight"] == 2)
    finally:
        build.send_signal(number)
        error = build.communicate(timeout=30)[1]
    assert "Traceback" not in error
    assert_ended(pids)
    assert run_json("status", book)["in_flight"] == 0
    if number == signal.SIGKILL:
        run("build", fake(), fake(), book, "--games", 0)
    else:
        assert build.returncode == 0
    assert assert_sound(book) == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_engine_in_a_process_group_of_its_own_is_ended_too(book, tmp_path, number):
    thinker = fake("--fault", "hang", "--pids", tmp_path / "pids")
    wrapped = command_of("sh", "-c", f"timeout 100 {thinker}; exit")
    with start("build", wrapped, wrapped, book) as build:
        try:
            wait_for(lambda: (book / "stats").exists() and run_json("status", book)["in_flight"])
        finally:
            build.send_signal(number)
    assert_ended(tmp_path / "pids")


def test_a_scheduler_that_signals_the_engines_first_voids_no_game(book, tmp_path):
    thinker = fake("--fault", "hang", "--pids", tmp_path / "pids")
    build = start("build", thinker, thinker, book)
    try:
        wait_for(lambda: (book / "stats").exists() and run_json("status", book)["in_flight"])
        for pid in (tmp_path / "pids").read_text().split():
            os.kill(int(pid), signal.SIGTERM)
        time.sleep(0.2)
    finally:
        build.terminate()
    assert "voided" not in build.communicate()[1]
    assert run_json("status", book)["voided"] == 0


#: Black has the left four columns, and White one dead stone among them.
ONE_DEAD_STONE = "D1 E1 D2 E2 D3 E3 D4 E4 D5 E5 D6 E6 D7 E7 B2 F2 B6 F6 A2 G2 A6 G6 C2 B4 C6"


@pytest.mark.parametrize(
    ("scores", "options", "result", "scored_by"),
    [
        (("B+1", "B+2"), ("--referee", fake("--score", "w+9.5")), "W+9.5", "referee"),
        (("W+1", "W+20"), (), "W+1", "engines"),
        (("W+1", "B+1"), (), "B+6.5", "rules"),
        (("nan", "nan"), ("--referee", fake()), "B+6.5", "rules"),
        (("", ""), ("--rules", "tromp-taylor"), "W+3.5", "rules"),
    ],
)
def test_who_scores_a_game(book, scores, options, result, scored_by):
    players = [fake("--script", ONE_DEAD_STONE, "--score", score) for score in scores]
    run("build", *players, book, "--games", 1, "--size", 7, "--komi", 0.5, *options)
    assert records(book)[0].get_root().get("RE") == result
    status = run_json("status", book)
    assert status["scored_by"] == {scored_by: 1}
    assert any("dead stones" in warning for warning in status["warnings"]) == (scored_by == "rules")


def test_the_move_limit_ends_an_endless_game(book):
    endless = fake("--moves", 9999)
    run("build", endless, endless, book, "--games", 6, "--size", 6)
    assert max(len(game.get_main_sequence()) - 1 for game in records(book)) == 3 * 36 + 40
    assert any("move limit" in warning for warning in run_json("status", book)["warnings"])


@pytest.mark.parametrize(
    ("engine", "cause"),
    [
        ("no-such-engine --gtp", "not found"),
        ("", "empty"),
        ("gnugo 'unclosed", "quotation"),
        (fake("--mistyped-flag"), "unrecognized arguments: --mistyped-flag"),
        ("echo $(touch injected); touch injected", "exited"),
    ],
)
def test_a_wrong_command_is_one_line_and_changes_nothing(book, engine, cause):
    error = run("build", fake(), engine, book, "--games", 1, status=1).stderr
    assert cause in error
    assert len([text for text in error.splitlines() if not text.startswith("  ")]) == 1
    assert not book.exists()
    assert not os.listdir()  # noqa: PTH208


def test_a_foreign_folder_and_a_missing_book_are_one_line_and_change_nothing(book, tmp_path):
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis" / "draft.tex").write_text("")
    before = snapshot(tmp_path)
    attempts = [("build", fake(), fake(), tmp_path / "thesis")]
    attempts += [("build", fake(), fake(), tmp_path / "thesis" / "draft.tex")]
    attempts += [
        (command, book) for command in ("export", "status", "check", "show", "pin", "games")
    ]
    attempts += [
        ("gtp", book, fake()),
        ("merge", book, tmp_path / "new"),
        ("import", "absent", book),
    ]
    for attempt in attempts:
        assert run(*attempt, status=1).stderr.count("\n") == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "option", ["--komi nan", "--size 20", "--handicap 1", "--line Z9", "--depth 0"]
)
def test_impossible_settings_make_no_book(book, option):
    run("build", fake(), fake(), book, *option.split(), status=1)
    assert not book.exists()


def test_a_conflicting_flag_names_both_values(book):
    run("build", fake(), fake(), book, "--games", 0, "--komi", 6.5)
    error = run("build", fake(), fake(), book, "--komi", 7.5, status=1).stderr
    assert "6.5" in error
    assert "7.5" in error


def test_an_empty_export_says_why_and_spares_the_old_file(book, tmp_path):
    run("build", fake(), fake(), book, "--games", 4)
    (tmp_path / "old").write_text("kept")
    error = run("export", book, "--min-games", 50, "-o", tmp_path / "old", status=1).stderr
    assert "--min-games 50; lower it" in error
    assert (tmp_path / "old").read_text() == "kept"


def test_a_terminal_shows_live_progress(book):
    ours, theirs = pty.openpty()
    command = [*AUTOBOOK, "build", fake(), fake(), str(book), "--games", "1000000"]
    build = subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"})
    os.close(theirs)
    shown = b""
    try:
        while b"best line" not in shown:
            shown += os.read(ours, 4096)
    finally:
        build.terminate()
        build.wait()
        os.close(ours)
    assert all(part in shown for part in (b"\x1b[", b"games", b"left"))
    assert games_of(book) == assert_sound(book)


@pytest.mark.parametrize("fault", [("--fault", "die"), ("--answer", "genmove=?something broke")])
@pytest.mark.parametrize("options", [(), ("--policy", "shell")])
def test_no_failure_brings_an_engines_variable_into_the_book(book, fault, options):
    run("build", fake("--first"), fake("--first"), book, "--games", 20, *options)
    faulty = f"env 'LOGIN=something broke' {fake('--first', *fault)}"
    run("build", faulty, faulty, book, *options, status=1)
    assert "***" in run("games", book, "--voided").stdout
    assert [path for path, data in snapshot(book).items() if data and b"broke" in data] == []
