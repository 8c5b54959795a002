"""Candidates and values, from every kind of engine."""

import shlex
import sys
from collections import Counter
from random import Random

import pytest

from autobook.book.records import ADVISOR, ENGINE, WIN_RATES
from autobook.book.settings import Settings
from autobook.engines.info import read_lz_report
from autobook.errors import EngineStartError
from autobook.go.grid import RESIGN
from autobook.play.runner import Pairing
from tests.play.support import favourite, runner_of
from tests.programs import katago
from tests.support import NINE, ROOT, fake, gnugo, line, named_by, random_line

#: One side has played in the corners. For each line, whether the player to move is far ahead.
LOPSIDED = {
    "E5 A1 C3 J9 G7 A9 C7 J1": True,
    "E5 A1 C3 J9 G7 A9 C7": False,
    "A1 E5 J9 C3 A9 G7": False,
    "A1 E5 J9 C3 A9 G7 J1": True,
}
ADVISORS = {
    "network": lambda: katago("g103"),
    "search": lambda: katago(maxVisits=4),
    "search for Black": lambda: katago(maxVisits=4, reportAnalysisWinratesAs="BLACK"),
    "search for White": lambda: katago(maxVisits=4, reportAnalysisWinratesAs="WHITE"),
    "json for Black": lambda: katago(mode="analysis", maxVisits=4),
    "json for White": lambda: katago(mode="analysis", reportAnalysisWinratesAs="WHITE"),
    "pachi": lambda: named_by("AUTOBOOK_PACHI"),
    "builtin": lambda: "builtin --playouts 40",
}


def json_fake(batch, fault="none"):
    script = ROOT / "tests/fakes/analysis_engine.py"
    return shlex.join([sys.executable, str(script), "katago", "analysis", str(batch), fault])


@pytest.mark.parametrize("name", ADVISORS)
def test_values_are_for_the_player_to_move(name):
    with runner_of(advisor=ADVISORS[name]()) as runner:
        assert runner.start().advisor.gives_values
        answers = runner.analyse([(line(text), 1) for text in LOPSIDED])
    for (text, ahead), answer in zip(LOPSIDED.items(), answers, strict=True):
        assert (answer.win_rate > 0.5) == ahead
        assert answer.score is None or (answer.score > 0) == ahead
        assert 8 <= len(answer.weights) <= 32
        assert all(map(NINE.game(line(text)).allows, answer.weights))


@pytest.mark.parametrize(("visits", "command"), [(1, "kata-raw-nn"), (6, "kata-search_analyze")])
def test_katago_evaluates_each_position_once_at_its_own_visits(tmp_path, visits, command):
    with runner_of(katago(maxVisits=visits), gtp_log=tmp_path / "logs") as runner:
        answers = runner.analyse([(line("E5"), 1), (line("C3"), 4)])
        weights = runner.evaluate(Pairing((0, 0), 1), line("D4 E6"), ADVISOR)
    assert [answer.effort for answer in answers] == [visits, visits]
    assert len(weights) > 8
    [log] = (tmp_path / "logs").iterdir()
    asked = log.read_text().rpartition("> kata-set-param")[2]
    searches = [words[2] for words in map(str.split, asked.splitlines()) if words[1:2] == [">"]]
    assert [each for each in searches if each.startswith(("kata-raw", "kata-search", "gen"))] == [
        command
    ] * 3


@pytest.mark.parametrize("mode", ["gtp", "analysis"])
def test_katago_is_told_of_the_handicap(mode):
    with runner_of(advisor=katago(mode=mode), settings=Settings.choose(handicap=4)) as runner:
        [white] = runner.analyse([((), 1)])
    assert white.score < -20


def test_an_old_network_plays_our_rules_and_warns_of_those_that_it_lacks():
    with runner_of(katago("g103"), katago("g103")) as runner:
        assert runner.start().warnings == []
        assert '"ko":"POSITIONAL"' in runner._players[0].ask("kata-get-rules")
        assert runner.finish(Pairing((0, 1), 1), ()).verdict
    with runner_of(katago("g103"), settings=Settings.choose(rules="japanese")) as runner:
        assert "refused japanese rules" in runner.start().warnings[0]
        assert runner.replies([(0, ())], 1)[0] >= 0


def test_json_answers_are_matched_to_a_batch_larger_than_a_pipe():
    lines = [random_line(NINE, Random(seed), seed % 20) for seed in range(400)]
    with runner_of(advisor=json_fake(400)) as runner:
        roster = runner.start()
        answers = runner.analyse([(each, 1) for each in lines])
    assert roster.warnings == ["KataGo 9.9 warns: rules changed"]
    assert [answer.score for answer in answers] == [len(each) for each in lines]


def test_the_json_engine_cannot_play_and_its_refusal_stops_the_start():
    with pytest.raises(EngineStartError, match="only be an advisor"):
        runner_of(json_fake(1))
    with (
        runner_of(advisor=json_fake(1, "error")) as runner,
        pytest.raises(EngineStartError, match="bad komi"),
    ):
        runner.start()


def test_an_engine_with_only_genmove_gives_weights_alone():
    with runner_of(fake("--favourite", "C3", "--moves", 2, "--always-wins", "W")) as runner:
        assert not runner.start().players[0].gives_values
        played, resigned = runner.analyse([((), 1), (line("E5 E4"), 1)])
    assert played == ({line("C3")[0]: 1.0}, None, None, 0)
    assert resigned.weights == {}


@pytest.mark.parametrize(
    ("reply", "values"),
    [("winrate 0.7 score -1.5 visits 90", (0.7, -1.5, 90)), ("", (None, None, 0)),
     ("winrate 70 score nan visits x", (None, None, 0))],
)  # fmt: skip
def test_any_engine_can_add_our_command(reply, values):
    with runner_of(fake("--answer", f"autobook-analyze={reply} C3 2 G7 1 E5 9 D4 1")) as runner:
        assert runner.start().players[0].gives_values == (values[0] is not None)
        [answer] = runner.analyse([(line("E5"), 2)])
    assert answer == (dict(zip(line("C3 D4"), (3, 1), strict=True)), *values)


def test_builtin_searches_longer_with_effort_and_knows_lost_nogo_positions():
    three = Settings.choose(size=3, rules="nogo")
    with runner_of("builtin --playouts 10") as runner:
        assert [a.effort for a in runner.analyse([((), 1), ((), 3)])] == [40, 120]
    with runner_of("builtin --playouts 500", settings=three) as runner:
        won, lost = runner.analyse([(line("A1 C2", three), 4), (line("A1 C2 B3", three), 4)])
    assert (won.win_rate, lost.win_rate) == (1, 0)
    assert favourite(won.weights) in line("B3 C3", three)


def test_lz_analyze_runs_until_it_has_enough_visits_and_the_engine_then_plays():
    with runner_of(fake("--lz-analyze", "--first")) as runner:
        short, long = runner.analyse([(line("E5 C3"), 1), (line("E5 C3"), 3)])
        assert runner.reply(Pairing((0, 0), 1), line("E5")) == 0
    assert (short.effort, long.effort, short.win_rate) == (600, 1500, 0.625)
    assert NINE.grid.spell(short.weights) == "D7 G3"


def test_katagos_repeated_visits_count_once_and_its_favourite_leads():
    report = (
        "info move C4 visits 5 winrate 5000 prior 1000 pv C4 "
        "info move C3 visits 6 winrate 4000 prior 500 pv C3 "
        "info move G7 visits 6 winrate 4000 prior 500 isSymmetryOf C3 pv G7"
    )
    weights = read_lz_report(NINE.game(line("E5")), report).weights
    assert NINE.grid.names[favourite(weights)] == "C4"
    assert list(weights.values()) == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize(
    "answer",
    ["top_moves_black=E5 75.01 C3 74.01 G7 74.01 C7 74.01 G3 74.01",
     "gogui-best_moves=VAR b E5\nLABEL C3 2\nLABEL G7 3\nLABEL C7 4\nLABEL G3 5",
     "pachi-evaluate=E5 0.52\nC3 0.5\nG7 0.5\nC7 0.5\nG3 0.5"],
)  # fmt: skip
@pytest.mark.parametrize("source", [ENGINE, ADVISOR, WIN_RATES])
def test_scores_and_ranks_may_be_added_over_mirror_images(answer, source):
    with runner_of(fake("--answer", answer)) as runner:
        weights = runner.evaluate(Pairing((0, 0), 1), (), source)
    added = Counter()
    for move, weight in weights.items():
        added[NINE.canonical((move,))] += weight
    assert favourite(added) == line("E5")


def test_gnu_gos_favourite_is_its_own_choice():
    with runner_of(gnugo()) as runner:
        for seed, text in enumerate(["", "E5", "E5 E3", "C3", "E5 C3", "D4 F6"] * 2):
            position, added = NINE.position(line(text)), Counter()
            for move, weight in runner.evaluate(Pairing((0, 0), seed), line(text), ENGINE).items():
                added[position.identify(move)] += weight
            assert favourite(added) == position.identify(
                runner.reply(Pairing((0, 0), seed), line(text))
            )


@pytest.mark.parametrize("handicap", [0, 3])
def test_replies_are_asked_in_every_orientation_and_turned_back(handicap):
    settings = Settings.choose(handicap=handicap)
    corners, moves = set(line("A1 J1 A9 J9")), line("A1 E4")
    with runner_of(
        fake("--moves", 0, "--always-wins", "B"), fake("--first"), settings=settings
    ) as runner:
        answers = runner.replies([(1, moves)] * 60, 5)
        assert runner.replies([(1, moves)] * 60, 5) == answers
        assert runner.replies([(0, moves[: 1 + handicap // 3])], 5) == [RESIGN]
    first_free = [
        symmetry.index(min(set(range(3)) - {symmetry[moves[0]]}))
        for symmetry in settings.symmetries
    ]
    assert set(answers) == set(first_free)
    assert set(answers) & corners


def test_replies_are_reseeded(tmp_path):
    with runner_of(fake("--answer", "set_random_seed=", "--log", tmp_path / "log")) as runner:
        runner.replies([(0, line("E5"))] * 5, 1)
    commands = (tmp_path / "log").read_text().splitlines()
    assert len({command for command in commands if command.startswith("set_random_seed")}) == 5


def test_pachis_clock_is_restarted_before_every_search(tmp_path):
    pachi = ["--answer", "pachi-result=", "--answer", "gogui-best_moves=VAR w C3"]
    with runner_of(fake(*pachi, "--log", tmp_path / "log")) as runner:
        runner.evaluate(Pairing((0, 0), 1), line("E5"), ENGINE)
        runner.reply(Pairing((0, 0), 1), line("E5"))
    commands = (tmp_path / "log").read_text().splitlines()
    searches = [i for i, each in enumerate(commands) if each.startswith(("gogui", "genmove"))]
    assert [commands[index - 1] for index in searches] == ["play b E5"] * 3
