"""Real engines' answers, as recorded."""

import pytest

from autobook.engines import candidates
from autobook.engines.process import FENCE, Process
from autobook.play.scoring import parse_score
from tests.support import DATA, NINE


def recorded(name, command):
    text = (DATA / "transcripts" / name).read_text()
    return text.split(f"> {command}\n")[1].split("\n\n")[0][1:].strip()


def ranked(weights):
    return NINE.grid.spell(sorted(weights, key=lambda move: -weights[move])).split()


def test_pachi_evaluate():
    rates = candidates.parse_pairs(NINE.grid, recorded("pachi-12.90.txt", "pachi-evaluate w"))
    assert (len(rates), ranked(rates)[:2], rates[0]) == (80, ["D6", "C4"], 0.35)


def test_win_rates_become_weights():
    assert candidates.parse_win_rates(NINE.grid, "A1 0.50\nB1 0.44") == pytest.approx(
        {0: 1, 1: 0.25}
    )


def test_pachi_best_moves():
    reply = recorded("pachi-best-moves.txt", "gogui-best_moves w")
    assert ranked(candidates.parse_ranking(NINE.grid, reply)) == ["D7", "C5", "E3", "F7", "E7"]


def test_katago_policy_is_read_from_the_top_row():
    weights = candidates.parse_policy(NINE.grid, recorded("katago-1.16.4.txt", "kata-raw-nn 0"))
    assert ranked(weights)[:4] == ["G5", "C5", "E7", "E3"]


def test_gnu_go_scores():
    weights = candidates.parse_scores(NINE.grid, "E4 75.01 D4 71.01 G3 26.53")
    assert list(weights.values()) == pytest.approx([1, 0.5, 0.01], rel=0.01)


def test_an_advisor_may_prefer_to_pass():
    assert candidates.parse_pairs(NINE.grid, "visits 1000\nPASS 900\nA1 100") == {-1: 900, 0: 100}


def test_nonsense_among_values_is_dropped():
    assert candidates.parse_pairs(NINE.grid, "A1 nan\nb1 0.4\nZ9 0.5\nC1 -inf\nD1 x") == {1: 0.4}


@pytest.mark.parametrize(
    ("reply", "result"),
    [("B+3.5", "B+3.5"), ("w+12.0 (upper bound: 13)", "W+12"), ("0", "0"), ("B+0.0", "0"),
     ("too early to pass", None), ("W+nan", None), ("", None)],
)  # fmt: skip
def test_scores(reply, result):
    assert parse_score(reply) == result


def test_a_reply_may_arrive_in_pieces(tmp_path):
    script = tmp_path / "slow.sh"
    script.write_text(
        "read x; for part in '=' ' E' '5\\r' '\\n' '\\r\\n'; do printf \"$part\"; sleep 0.05; done"
    )
    process = Process(f"sh {script}")
    try:
        assert process.ask("genmove b", 30) == "E5"
    finally:
        process.close()


def test_pachis_empty_ranking_has_no_closing_blank_line(tmp_path):
    script = tmp_path / "pachi.sh"
    script.write_text(
        "read x; printf '= \\n'; read x; printf '= 2\\n\\n'; read x; printf '= E5\\n\\n'"
    )
    process = Process(f"sh {script}")
    try:
        process.send(["gogui-best_moves b", FENCE])
        assert process.receive("gogui-best_moves b", 30, fenced=True) == ""
        assert process.ask("genmove b", 30) == "E5"
    finally:
        process.close()
