"""Candidates and values, from every kind of engine."""

import shlex
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

from autobook.book.records import ENGINE, WIN_RATES
from autobook.book.settings import Settings
from autobook.engines.info import read_lz_report
from autobook.errors import EngineError, EngineStartError
from autobook.go.grid import RESIGN
from autobook.play.lineup import Pairing
from tests.play.support import backend_of, favourite, runner_of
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
    "search for Black": lambda: katago(maxVisits=4, reportAnalysisWinratesAs="BLACK"),
    "search for White": lambda: katago(maxVisits=4, reportAnalysisWinratesAs="WHITE"),
    "json for Black": lambda: katago(mode="analysis", maxVisits=4),
    "pachi": lambda: named_by("AUTOBOOK_PACHI"),
    "builtin": lambda: "builtin --playouts 40",
}


def json_fake(batch, fault="none"):
    script = ROOT / "tests/fakes/analysis_engine.py"
    return shlex.join([sys.executable, str(script), "katago", "analysis", str(batch), fault])


@pytest.mark.parametrize("name", ADVISORS)
def test_values_are_for_the_player_to_move(name):
    with backend_of(advisor=ADVISORS[name]()) as backend:
        assert backend.roster.advisor.gives_values
        answers = backend.advisor.analyse([(line(text), 1) for text in LOPSIDED])
    for (text, ahead), answer in zip(LOPSIDED.items(), answers, strict=True):
        assert (answer.win_rate > 0.5) == ahead
        assert answer.score is None or (answer.score > 0) == ahead
        assert 8 <= len(answer.weights) <= 32
        assert all(map(NINE.game(line(text)).allows, answer.weights))


@pytest.mark.parametrize(("mode", "visits"), [("gtp", 1), ("gtp", 2), ("analysis", 1)])
def test_effort_multiplies_katagos_visits(mode, visits):
    efforts = [1, 4, 16, 1]
    with backend_of(advisor=katago(mode=mode, maxVisits=visits)) as backend:
        answers = backend.advisor.analyse(
            list(zip(map(line, ["E5", "C3", "D4", "E4"]), efforts, strict=True))
        )
    assert [answer.effort for answer in answers] == [visits * effort for effort in efforts]


@pytest.mark.parametrize("mode", ["gtp", "analysis"])
def test_katagos_values_in_a_handicap_game_are_those_of_equal_players(mode):
    flattering = {"dynamicPlayoutDoublingAdvantageCapPerOppLead": 0.5} if mode == "gtp" else {}
    advisor = katago(mode=mode, **flattering)
    with backend_of(advisor=advisor, settings=Settings.choose(handicap=2)) as backend:
        network, search = backend.advisor.analyse([((), 1), ((), 16)])
    assert search.effort >= 16
    # Both vary by a few points with the orientation. The flattered lead is about -6 or better.
    assert max(search.score, network.score) < -8


@pytest.mark.parametrize("view", ["SIDETOMOVE", "WHITE"])
def test_katagos_view_is_found_on_the_smallest_boards(view):
    three = Settings.choose(size=3, komi=0.5)
    with backend_of(advisor=katago(reportAnalysisWinratesAs=view), settings=three) as backend:
        black, white = backend.advisor.analyse([((), 16), (line("B2", three), 16)])
    assert black.win_rate > 0.5 > white.win_rate


@pytest.mark.parametrize(
    ("engine", "cause"),
    [(lambda: katago(ignoreGTPAndForceKomi=7.5), "keeps komi 7.5"),
     (lambda: fake("--name", "Leela Zero", "--lz-analyze"), "with komi 7.5")],
)  # fmt: skip
def test_values_for_another_komi_are_never_used(engine, cause):
    with backend_of(engine(), settings=Settings.choose(komi=5.5)) as backend:
        roster = backend.roster
    assert not roster.players[0].gives_values
    assert cause in roster.warnings[0]
    with pytest.raises(EngineStartError, match=cause):
        backend_of(advisor=engine(), settings=Settings.choose(komi=5.5)).__enter__()


@pytest.mark.parametrize(("rules", "is_used"), [("chinese", True), ("cgos", False)])
def test_an_engine_with_kgs_rules_adds_the_handicap_to_the_komi(rules, is_used):
    engine = fake("--lz-analyze", "--answer", "kgs-rules=")
    with backend_of(engine, settings=Settings.choose(rules=rules, handicap=4)) as backend:
        assert backend.roster.players[0].gives_values == is_used


def test_pachi_searches_longer_with_effort_and_without_dynamic_komi():
    with backend_of(advisor=named_by("AUTOBOOK_PACHI"), gtp_log=Path("logs")) as backend:
        short, long = backend.advisor.analyse([(line("E5"), 1), (line("E5"), 16)])
    assert 0 < short.effort < long.effort
    assert "> pachi-setoption dynkomi=none" in next(Path("logs").iterdir()).read_text()


def test_an_old_network_plays_our_rules_and_warns_of_those_that_it_lacks():
    with runner_of(katago("g103"), katago("g103")) as runner:
        assert runner.start().warnings == []
        assert '"ko":"POSITIONAL"' in runner._players[0].ask("kata-get-rules")
        assert runner.finish(Pairing((0, 1), 1), ()).verdict
    with runner_of(katago("g103"), settings=Settings.choose(rules="japanese")) as runner:
        assert "refused japanese rules" in runner.start().warnings[0]
        assert runner.replies([(0, ())], 1)[0] >= 0


def test_the_batches_of_several_threads_are_in_flight_together():
    lines = [random_line(NINE, Random(seed), seed % 20) for seed in range(400)]
    batches = [[(each, 1) for each in lines[first::4]] for first in range(4)]
    # It answers nothing until it has all 400.
    with backend_of(advisor=json_fake(400)) as backend, ThreadPoolExecutor(4) as pool:
        assert backend.roster.warnings == ["KataGo 9.9 warns: rules changed"]
        for batch, answers in zip(batches, pool.map(backend.advisor.analyse, batches), strict=True):
            assert [answer.score for answer in answers] == [len(each) for each, _ in batch]


@pytest.mark.parametrize("kind", ["json", "gtp"])
def test_the_workers_share_one_advisor_and_the_next_call_restarts_it(kind):
    dying = json_fake(1, "die") if kind == "json" else fake("--fault", "die")
    with backend_of(advisor=dying, gtp_log=Path("logs")) as backend, ThreadPoolExecutor(3) as pool:
        assert all(pool.map(backend.advisor.analyse, [[((), 1)] * 70] * 3))
        assert len(list(Path("logs").iterdir())) == 1
        with pytest.raises(EngineError, match="status 3"):
            backend.advisor.analyse([(line("E5 E4"), 1)])
        assert backend.advisor.analyse([((), 1)])[0].weights


def test_a_batch_is_sent_to_a_gtp_advisor_before_its_first_answer_is_read():
    referee = shlex.join([sys.executable, str(ROOT / "tests/fakes/referee.py"), "0", "1", "2"])
    with backend_of(advisor=referee, gtp_log=Path("logs")) as backend:
        answers = backend.advisor.analyse([(line(text), 4) for text in ("J9 J8", "", "J9")])
    assert [answer.score for answer in answers] == [2, 0, -1]
    log = next(Path("logs").iterdir()).read_text()
    batch = log[log.index("> autobook-analyze b 4") :]
    assert batch.rindex("> autobook-analyze w 4") < batch.index("< = winrate")


def test_the_json_engine_cannot_play_and_its_refusal_stops_the_start():
    with pytest.raises(EngineStartError, match="only be an advisor"):
        runner_of(json_fake(1))
    with pytest.raises(EngineStartError, match="bad komi"):
        backend_of(advisor=json_fake(1, "error")).__enter__()


def test_an_engine_with_only_genmove_gives_weights_alone():
    with backend_of(fake("--favourite", "C3", "--moves", 2, "--always-wins", "W")) as backend:
        assert not backend.roster.players[0].gives_values
        played, resigned = backend.advisor.analyse([((), 1), (line("E5 E4"), 1)])
    assert played == ({line("C3")[0]: 1.0}, None, None, 1)
    assert resigned.weights == {}


@pytest.mark.parametrize(
    ("reply", "values"),
    [("winrate 0.7 score -1.5 visits 90", (0.7, -1.5, 90)), ("", (None, None, 1)),
     ("winrate 70 score nan visits x", (None, None, 1)),
     (f"score -9999 visits {2**70}", (None, None, 1))],
)  # fmt: skip
def test_any_engine_can_add_our_command(reply, values):
    with backend_of(fake("--answer", f"autobook-analyze={reply} C3 2 G7 1 E5 9 D4 1")) as backend:
        assert backend.roster.players[0].gives_values == (values[0] is not None)
        [answer] = backend.advisor.analyse([(line("E5"), 2)])
    assert answer == (dict(zip(line("C3 D4"), (3, 1), strict=True)), *values)


def test_builtin_searches_longer_with_effort_and_knows_lost_nogo_positions():
    three = Settings.choose(size=3, rules="nogo")
    with backend_of("builtin --playouts 10") as backend:
        assert [a.effort for a in backend.advisor.analyse([((), 1), ((), 3)])] == [40, 120]
    with backend_of("builtin --playouts 500", settings=three) as backend:
        won, lost = backend.advisor.analyse(
            [(line("A1 C2", three), 4), (line("A1 C2 B3", three), 4)]
        )
    assert (won.win_rate, lost.win_rate) == (1, 0)
    assert favourite(won.weights) in line("B3 C3", three)


def test_lz_analyze_runs_until_it_has_enough_visits():
    with backend_of(fake("--lz-analyze", "--first")) as backend:
        short, long = backend.advisor.analyse([(line("E5 C3"), 1), (line("E5 C3"), 3)])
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
@pytest.mark.parametrize("source", [ENGINE, WIN_RATES])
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
                runner.reply(Pairing((0, 0), seed), line(text))[0]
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


def test_katago_before_1_15_searches_too():
    report = "info move C3 visits 9 winrate 0.1 scoreLead -9 prior 1 pv C3"
    answers = {
        "kata-raw-nn": "whiteWin 0.1\nwhiteLoss 0.9\n",
        "kata-get-param": "8",
        "kata-set-param": "",
        "kata-analyze": f"\n{report}",
    }
    options = [word for name, text in answers.items() for word in ("--answer", f"{name}={text}")]
    with backend_of(advisor=fake(*options)) as backend:
        [black] = backend.advisor.analyse([((), 1)])
    assert black[1:] == (0.9, 9, 10)
