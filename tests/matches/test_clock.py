"""Games under a clock, in matches, builds and runs."""

from pathlib import Path

import pytest
from sgfmill import sgf

import autobook
from autobook.go.grid import RESIGN
from autobook.options.kinds import parse_clock
from autobook.play.lineup import Pairing
from tests.play.support import runner_of
from tests.runs.support import write_config
from tests.support import assert_sound, fake, gnugo, line, run, run_json, valuer

SCRIPT = "E5 C4 G4 D6 F7 B5"


def timed(*options):
    return fake("--answer", "kata-time_settings=", "--answer", "time_left=", *options)


def told(log):
    """The seconds on the clock at each `genmove`."""
    commands = [text.split() for text in log.read_text().splitlines()]
    before = [commands[at - 1] for at, words in enumerate(commands) if words[0] == "genmove"]
    assert {words[0] for words in before} == {"time_left"}
    return [float(words[2]) for words in before]


def scripted_book(plies):
    moves = SCRIPT.split()
    rows = (f"9 {' '.join(moves[:ply])} | {moves[ply]}\n" for ply in range(plies))
    Path("fbook").write_text("".join(rows))
    return "fbook"


def root_of(path):
    return sgf.Sgf_game.from_bytes(path.read_bytes()).get_root()


def test_book_moves_are_free_and_earn_the_increment(tmp_path):
    players = timed("--script", SCRIPT, "--log", tmp_path / "log"), timed("--script", SCRIPT)
    autobook.match(*players, games=1, clock="100+10", book=scripted_book(4), out="games")
    first, second = told(tmp_path / "log")
    assert first == 120 < second <= 130
    assert "kata-time_settings fischer 100 10\nplay b E5" in (tmp_path / "log").read_text()
    root = root_of(Path("games/1v2-00001.sgf"))
    assert (root.get("TM"), root.get("OT")) == (100, "10 fischer")


def test_an_engine_that_hangs_loses_on_time_and_the_next_game_starts_clean(tmp_path):
    pids = tmp_path / "pids"
    hanging = timed("--fault", "hang", "--once", tmp_path / "once", "--pids", pids)
    arguments = "match", hanging, timed(), "--games", 2, "--clock", "1x0.7s", "--out", "games"
    report = run_json(*arguments)
    assert [report[key] for key in ("lost_on_time", "won_on_time", "voided")] == [1, 0, 0]
    assert (report["as_black"]["score"], report["clock"]) == (0, "0s+1x0.7s")
    assert report["seconds_used"] > 0.7 / 2
    first, second = (root_of(Path(f"games/1v2-0000{n}.sgf")).get("RE") for n in (1, 2))
    assert (first, second[1:], len(pids.read_text().split())) == ("W+T", "+R", 2)
    assert "lost 1 and won 0 on time" in run(*arguments).stdout


def test_a_late_move_is_not_played_and_its_engine_is_kept(tmp_path):
    late = timed("--sleep", 0.25, "--pids", tmp_path / "pids")
    with runner_of(late, timed(), clock=parse_clock("0.2")) as runner:
        outcomes = [runner.finish(Pairing((0, 1), seed), line("E5 C3")) for seed in (1, 2)]
    assert {(each.verdict.result, each.moves) for each in outcomes} == {("W+T", line("E5 C3"))}
    assert len((tmp_path / "pids").read_text().split()) == 1


def test_the_clock_replaces_the_move_timeout_but_a_death_still_voids():
    players = timed("--sleep", 1.6, "--always-wins", "W"), timed("--fault", "die")
    with runner_of(*players, timeout=1.5, clock=parse_clock("1m")) as runner:
        outcome = runner.finish(Pairing((0, 1), 1), line("E5 C3"))
    assert (outcome.verdict, len(outcome.moves)) == (None, 3)
    assert "exited" in str(outcome.failure)


def test_a_time_baseline_shows_a_book_whose_only_worth_is_time():
    """The engine needs more than its clock for each move, so only the book lets it finish."""
    book, slow = scripted_book(1), timed("--sleep", 0.6)
    resigning = timed("--moves", 1, "--always-wins", "B")
    arguments = "match", slow, resigning, "--book", book, "--games", 1, "--clock", 0.5
    report = run_json(*arguments, "--time-baseline")
    charged = report["time_baseline"]
    assert (report["score"], report["seconds_used"], report["seconds_charged"]) == (1, 0, 0)
    assert (charged["score"], charged["lost_on_time"], charged["seconds_saved"]) == (0, 1, 0)
    assert charged["seconds_charged"] == charged["seconds_used"] >= 0.5
    assert report["time_difference"]["score"] == 1
    assert "Time's worth" in run(*arguments, "--time-baseline").stdout


def test_a_time_baseline_plays_the_books_moves_and_may_be_added_later(tmp_path):
    options = {"games": 1, "clock": "100", "book": scripted_book(4), "out": tmp_path / "games"}
    players = timed("--first", "--moves", 4, "--always-wins", "W"), timed("--script", SCRIPT)
    autobook.match(*players, **options)
    report = autobook.match(*players, **options, time_baseline=True).as_json()
    assert (report["played"], report["time_baseline"]["book_moves"]) == (2, 2)
    assert report["time_baseline"]["seconds_charged"] > 0
    moves = [
        (tmp_path / "games" / f"{name}-00001.sgf").read_text().partition(";B[")[2]
        for name in ("1v2", "1v2-time-baseline")
    ]
    assert moves[0] == moves[1] != ""


def test_a_folder_keeps_its_clock():
    def match(clock):
        return autobook.match(timed(), timed(), games=1, clock=clock, out="games")

    assert match("5m").played == match("300").played == 1
    for other in ("5m+1s", None):
        with pytest.raises(autobook.AutobookError, match="has clock 5m, not"):
            match(other)


def test_a_games_clock_runs_through_the_walk_and_replies_get_a_typical_one(tmp_path):
    engine = timed("--script", SCRIPT, "--sleep", 0.05, "--log", tmp_path / "log")
    with runner_of(engine, timed("--script", SCRIPT), clock=parse_clock("81")) as runner:
        _, seconds = runner.reply(Pairing((0, 1), 1), ())
        runner.finish(Pairing((0, 1), 1), line(SCRIPT), times={0: seconds})
        runner.finish(Pairing((0, 1), 2), line(SCRIPT))
        runner.replies([(0, ()), (0, line("E5 C3"))], 1)
    walking, continuing, *others = told(tmp_path / "log")
    assert (walking, others) == (81, [81, 81, 78])
    assert continuing < 80.96


def test_time_may_run_out_in_the_walk_but_not_outside_a_game():
    with runner_of(timed(), timed("--sleep", 0.1), clock=parse_clock("0.05")) as runner:
        move, seconds = runner.reply(Pairing((0, 1), 1), line("E5"))
        assert move == RESIGN
        outcome = runner.finish(Pairing((0, 1), 1), line("E5"), True, {1: seconds})
        assert outcome.verdict.result == "B+T"
        assert runner.replies([(1, line("E5"))], 1) != [RESIGN]


def test_a_build_counts_losses_on_time_and_warns_of_an_engine_with_no_clock(book, tmp_path):
    slow = fake("--name", "slow", "--sleep", 0.6)
    done = run("build", timed(), slow, book, "--games", 2, "--clock", 0.5)
    assert "warning: slow takes no time settings" in done.stderr
    status = run_json("status", book)
    assert (status["scored_by"], status["voided"], assert_sound(book)) == ({"time": 2}, 0, 2)
    assert any("2 games were lost on time" in warning for warning in status["warnings"])
    assert run("games", book).stdout.count("TM[0.5]") == 2
    options = "--opponent", timed("--log", tmp_path / "log"), "--positions", 5, "--clock", 81
    run("extend", valuer(), tmp_path / "extended", "--trust", *options)
    assert max(told(tmp_path / "log")) == 81


def test_the_files_clock_is_used_and_a_flag_wins(tmp_path):
    write_config(timed("--log", tmp_path / "log"), timed(), 'clock = "7m+1s"')
    run("build", "--config", "autobook.toml", "--games", 1)
    assert "fischer 420 1" in (tmp_path / "log").read_text()
    tryout = run_json("run", "--dry-run", "--clock", "9m")
    assert (tryout["clock"], tryout["opponents"][0]["baseline"]["lost_on_time"]) == ("9m", 0)
    assert "absolute 540" in (tmp_path / "log").read_text()
    write_config(timed(), timed(), 'clock = "7m+"')
    assert "'7m+' is not a clock" in run("run", status=1).stderr


def test_options_that_do_not_go_together(book):
    players = "match", fake(), fake()
    assert "is not a clock" in run(*players, "--clock", "soon", status=2).stderr
    assert "needs --book" in run(*players, "--time-baseline", "--clock", 9, status=2).stderr
    assert "needs --clock" in run(*players, "--time-baseline", "--book", book, status=2).stderr
    options = "--clock", 9, "--twogtp", "twogtp"
    assert "--clock or --twogtp" in run("build", fake(), fake(), book, *options, status=1).stderr
    assert not book.exists()


@pytest.mark.parametrize("text", ["60+1", "3x9", "60+5/20"])
def test_gnu_go_and_builtin_take_every_kind_of_clock(text):
    with runner_of(gnugo(), "builtin --playouts 3", clock=parse_clock(text)) as runner:
        assert runner.start().warnings == []
        assert RESIGN not in runner.replies([(0, line("E5")), (1, line("E5"))], 1)
