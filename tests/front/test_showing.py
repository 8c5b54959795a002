"""`gtp --show-book`, under the commands that Sabaki and Lizzie send."""

import pytest

from autobook.book.records import ADVISOR, Opinion, Steer
from autobook.book.settings import Settings
from tests.front.support import SETUP, Live, front, session, streaming
from tests.support import NINE, appointed, fake, gnugo, line, run, run_json, valuer, write_book

SHOW = ["--show-book"]


def moves_in(reply):
    """Each move's fields, from a reply's first report."""
    found = {}
    for part in reply.splitlines()[1].split("info ")[1:]:
        figures, _, main_line = part.partition(" pv ")
        fields = dict(zip(figures.split()[::2], figures.split()[1::2], strict=True))
        move = fields.pop("move")
        found[move] = fields | {"pv": main_line.strip()}
    return found


def test_a_bookdir_shows_its_values_for_the_player_to_move_in_both_dialects(book):
    advisor, *rest = appointed("advisor")
    opinions = [
        Opinion("0", (), ADVISOR, {line("E5")[0]: 3, line("C3")[0]: 1}, advisor.id, 0.5, 0, 50),
        Opinion("1", line("E5"), ADVISOR, {line("C3")[0]: 1}, advisor.id, 0.25, -2.5, 120),
    ]
    write_book(book, NINE, [advisor, *rest, *opinions, Steer("pin", line("E5"), "pin", 1)])
    commands = *SETUP, "kata-analyze B 50", "lz-analyze 10"
    katago, leela = map(moves_in, session(*commands, book=[book], engine=fake(), options=SHOW)[3:])
    assert [katago["E5"].pop("pv")[:2], leela["E5"].pop("pv")[:2]] == ["E5", "E5"]
    both = {"visits": "120", "order": "0"}
    leads = {"scoreMean": "2.50", "scoreLead": "2.50"}
    rate = float(katago["E5"].pop("winrate"))
    assert rate == pytest.approx(run_json("show", book)["moves"][0]["value"], abs=1e-4)
    assert katago["E5"] == both | leads | {"prior": "0.7500"}
    assert leela["E5"] == both | {"winrate": f"{10_000 * rate:.0f}", "prior": "7500"}


def test_an_fbook_shows_its_moves_and_lines_for_an_engine_without_analysis():
    book = "9 | C3 E5\n9 C3 | G6\n9 C3 G6 | D6\n"
    listed, version, _, _, _, start, _, booked, _, ended, _, played = session(
        "list_commands", "version", *SETUP, "lz-analyze 10", "play B C3",
        "kata-genmove_analyze W 50", "play B A1", "kata-analyze W 50", "name",
        "lz-genmove_analyze W 50", book=book, engine=fake("--first"), options=SHOW,
    )  # fmt: skip
    assert {"kata-analyze", "lz-analyze", "kata-genmove_analyze"} <= set(listed.split())
    assert int(version.split()[1].split(".")[1]) >= 15
    moves = moves_in(start)
    assert list(moves)[-1] == "E5"
    assert set(moves) == {"C3", "C7", "G3", "G7", "E5"}
    assert (moves["C3"]["pv"][:2], len(moves["C3"]["pv"].split())) == ("C3", 3)
    assert int(moves["C3"]["visits"]) > int(moves["E5"]["visits"]) >= 10
    assert set(moves_in(booked)) == {"G6", "F7"}
    assert booked.splitlines()[-1] in ("play G6", "play F7")
    assert (ended, played) == ("=", "= \nplay B1")


@pytest.mark.parametrize(("options", "first"), [(SHOW, "A2"), ((), "E5")])
def test_reports_repeat_until_the_next_line_and_are_the_engines_out_of_the_book(options, first):
    with Live(front(streaming(), options=options)) as live:
        assert "kata-analyze" not in live.ask("list_commands")
        for command in SETUP:
            live.ask(command)
        for move, shown in (("B C4", first), ("W H8", "E5")):
            live.ask(f"play {move}")
            live.send("7 lz-analyze 10")
            assert live.line() == "=7"
            assert [live.line().split()[2] for _ in range(2)] == [shown, shown]
            live.ask("")


def test_figures_are_those_of_the_board_and_not_of_the_moves_from_the_books_start(book):
    settings = Settings(7, 0.5, handicap=3)
    run("extend", valuer(), book, "--trust", "--positions", 20, "--size", 7, "--handicap", 3)
    mirrored = [settings.grid.names[settings.grid.symmetries[1][each]] for each in settings.stones]
    starts = [
        ["fixed_handicap 3"],
        [f"set_free_handicap {' '.join(mirrored)}"],
        [f"play b {stone}" for stone in mirrored],
        ["set_free_handicap A1 B1 C1"],
    ]
    commands = [c for start in starts for c in ("clear_board", *start, "kata-analyze w 50")]
    replies = session("boardsize 7", *commands, book=[book], engine=gnugo(), options=SHOW)
    usual, placed, played = (moves_in(each) for each in replies if "info" in each)
    assert placed == played
    assert sorted(m["winrate"] for m in placed.values()) == sorted(
        m["winrate"] for m in usual.values()
    )
    assert not {move for each in placed.values() for move in each["pv"].split()} & {*mirrored}
