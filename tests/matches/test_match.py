import sys
from pathlib import Path

from tests.matches.test_resuming import quitter
from tests.support import ROOT, command_of, fake, run, run_json, start, wait_for

PLANTED = fake("--planted", "0:E5")


def test_colours_alternate_and_the_score_is_the_first_players():
    black_wins = fake("--always-wins", "B")
    report = run_json("match", black_wins, black_wins, "--games", 10, "--workers", 2)
    assert [report["score"], report["as_black"]["score"], report["as_white"]["score"]] == [
        0.5,
        1,
        0,
    ]
    assert len(list(Path(report["folder"]).glob("*.sgf"))) == report["distinct_games"] == 10


def test_a_good_book_shows_its_gain():
    Path("book").write_text("9 | E5\n")
    options = "--book", "book", "--baseline", "--games", 200, "--workers", 2
    report = run_json("match", PLANTED, PLANTED, *options)
    assert report["difference"]["interval"][0] > 0
    assert (report["book_moves"], report["baseline"]["book_moves"]) == (0.5, 0)
    assert report["seconds_saved"] > 0
    assert "Gain" in run("match", PLANTED, PLANTED, *options).stdout


def test_sprt_stops_early():
    Path("book").write_text("9 | E5\n")
    report = run_json(
        "match", PLANTED, PLANTED, "--book", "book", "--sprt", "--elo0", -100, "--elo1", 0
    )
    assert report["sprt"]["decision"] == "H1"
    assert report["games"] < 300


def test_sprt_counts_a_game_that_ends_after_its_decision_and_so_repeats_it():
    def straggler(games):
        return command_of(sys.executable, ROOT / "tests/fakes/straggler.py", games)

    wins = run_json("match", quitter(99), quitter(8), "--sprt", "--workers", 1)["games"]
    arguments = "match", straggler(wins), quitter(8), "--sprt", "--workers", 2, "--out", "out"
    first, again = run_json(*arguments), run_json(*arguments)
    assert first["sprt"]["decision"] == "H1"
    assert first["games"] > wins + 1
    assert (again["sprt"], again["games"]) == (first["sprt"], first["games"])


def test_sprt_with_a_baseline_tests_the_gain_and_not_the_score():
    """The first engine wins all its games against one opponent, and half against the other."""
    Path("book").write_text("9 | E5\n")
    black_wins = fake("--moves", 20, "--always-wins", "B")
    players = black_wins, quitter(4), black_wins
    arguments = "match", *players, "--book", "book", "--sprt", "--elo1", 200
    assert run_json(*arguments)["sprt"]["decision"] == "H1"
    report = run_json(*arguments, "--baseline")
    assert (report["sprt"]["decision"], report["complete"]) == ("H0", True)
    assert report["games"] == report["baseline"]["games"] < 300


def test_deterministic_engines_give_two_games_worth():
    report = run_json("match", fake("--first"), fake("--first"), "--games", 40)
    assert report["distinct_games"] == 2
    assert report["interval"][1] - report["interval"][0] > 0.8


def test_games_that_coincide_by_chance_are_still_a_sample():
    report = run_json("match", quitter(1), quitter(1), "--games", 200)
    assert report["distinct_games"] <= 2 * 2 * 15
    assert report["interval"][1] - report["interval"][0] < 0.25


def test_a_killed_match_resumes(tmp_path):
    engine, results = fake("--sleep", 0.005), tmp_path / "out" / "results.jsonl"
    arguments = "match", engine, engine, "--out", results.parent, "--games"
    match = start(*arguments, 100_000)
    try:
        wait_for(lambda: results.exists() and results.read_text().count("\n") >= 3)
        assert "another match" in run(*arguments, 5, status=1).stderr
    finally:
        match.kill()
        match.communicate()
    kept = results.read_text()
    results.write_text(kept + '{"pairing": 2, "num')
    games = kept.count("\n") + 4
    assert run_json(*arguments, games)["games"] == run_json(*arguments, games)["games"] == games
    assert results.read_text().startswith(kept)
    assert results.read_text().count("identity") == games
    assert "7.5, not 6.5" in run(*arguments, games, "--komi", 6.5, status=1).stderr


def test_a_round_robin():
    players = [fake("--moves", 20), fake("--moves", 0, "--always-wins", "B"), fake("--moves", 20)]
    report = run_json("match", *players, "--games", 4)
    assert [pairing["players"] for pairing in report["pairings"]] == [[0, 1], [0, 2], [1, 2]]
    assert [row["games"] for row in report["standings"]] == [8, 8, 8]
    assert sum(row["score"] for row in report["standings"]) == 1.5
    assert report["pairings"][0]["as_black"]["score"] == 1
    assert "2 v all" in run("match", *players, "--games", 4).stdout


def test_builtin_beats_random_play():
    random = fake("--moves", 9999)
    assert (
        run_json("match", "builtin --playouts 40", random, "--size", 5, "--games", 12, "--seed", 1)[
            "score"
        ]
        > 0.7
    )
