"""Time controls: their syntax, their arithmetic, and the commands that state them."""

import pytest

from autobook.engines.dialects import GTP, KATAGO, KGS, TimeCommands, agree_on_commands
from autobook.errors import AutobookError, RefusalError
from autobook.options.kinds import parse_clock


def clock_after(text, *moves):
    clock = parse_clock(text).start()
    for seconds in moves:
        clock = clock.after(seconds)
    return clock


@pytest.mark.parametrize(
    ("text", "plain", "overtime"),
    [
        (300, "5m", ""),
        ("1h30m + 0s", "90m", ""),
        ("5M+0.25", "5m+0.25s", "0.25 fischer"),
        ("90+3×30s", "90s+3x30s", "3x30 byo-yomi"),
        ("1x5s", "0s+1x5s", "1x5 byo-yomi"),
        ("0 + 25 / 10min", "0s+25/10m", "25/600 Canadian"),
    ],
)
def test_a_clock_has_one_spelling(text, plain, overtime):
    control = parse_clock(text)
    assert (str(control), control.overtime_text) == (plain, overtime)
    assert parse_clock(plain) == control


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((text, "5m+2s for an increment") for text in ("", "5m+", "-5", "nan", "5:00", "5+1+1")),
        ("5m+1.5x30s", "three periods"),
        ("5m+2s+3x30s", "three periods"),
        ("0", "without main time"),
        ("0+5s", "without main time"),
        ("5m+0x30s", "1 to 1000 periods"),
        ("5m+0/30s", "1 to 1000 moves"),
        ("5m+3x0", "cannot be 0"),
        ("999d", "7 days"),
        ("0.00001", "0.001 seconds"),
    ],
)
def test_a_wrong_clock_is_explained(text, cause):
    with pytest.raises(AutobookError, match="is not a clock") as error:
        parse_clock(text)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("text", "moves", "left", "allowance"),
    [
        ("60", (10, 20), (30, 0, 0), 30),
        ("60+5", (10, 0), (60, 0, 0), 60),
        ("60+3x10", (59,), (1, 10, 3), 31),
        ("60+3x10", (69, 9, 9), (0, 10, 3), 30),
        ("60+3x10", (71,), (0, 10, 2), 20),
        ("3x10", (25, 9), (0, 10, 1), 10),
        ("60+3/30", (50,), (10, 30, 3), 40),
        ("60+3/30", (70, 5), (0, 15, 1), 15),
        ("60+3/30", (70, 5, 14), (0, 30, 3), 30),
        ("3/30", (0,), (0, 30, 2), 30),
    ],
)
def test_what_moves_leave_on_the_clock(text, moves, left, allowance):
    clock = clock_after(text, *moves)
    assert (clock[1:], clock.allowance) == (left, allowance)


def test_a_typical_clock_runs_down_but_never_out():
    times = [parse_clock("81").typical(moves, 81).main for moves in (0, 1, 20, 140)]
    assert times[:2] == [81, 78]
    assert 81 / 3 < times[2] < 81 / 2
    assert times[3] > 0
    assert parse_clock("5/30").typical(4, 81) == clock_after("5/30")


@pytest.mark.parametrize(
    ("text", "moves", "dialect", "settings", "left"),
    [
        ("5m", (0.25,), KATAGO, "absolute 300", "299.75 0"),
        ("5m", (0.25,), KGS, "absolute 300", "299 0"),
        ("5m", (299.9,), GTP, "300 0 0", "1 0"),
        ("5m+0.5", (0,), KATAGO, "fischer 300 0.5", "300.5 0"),
        ("5m+2", (0,), KGS, "absolute 300", "302 0"),
        ("5m+2", (0,), GTP, "300 0 0", "302 0"),
        ("5m+3x30", (335,), KATAGO, "byoyomi 300 30 3", "30 2"),
        ("5m+3x30", (299.5,), KGS, "byoyomi 300 30 3", "30 3"),
        ("5m+3x30", (335,), GTP, "300 30 1", "30 1"),
        ("25/10m", (), KGS, "canadian 0 600 25", "600 25"),
        ("5m+25/10m", (400,), GTP, "300 600 25", "500 24"),
    ],
)
def test_each_dialect(text, moves, dialect, settings, left):
    commands = TimeCommands(parse_clock(text), dialect)
    assert commands.settings() == f"{dialect} {settings}"
    assert commands.time_left(1, clock_after(text, *moves)) == [f"time_left w {left}"]


def test_the_best_dialect_that_an_engine_accepts_is_used():
    def agreed(*known, refused=(), text="5m"):
        def ask(command):
            if command.split()[0] in refused:
                raise RefusalError("no")

        return agree_on_commands(parse_clock(text), known, ask)

    everything = KATAGO, KGS, GTP, "time_left"
    assert (agreed(*everything).dialect, agreed(*everything).shortcoming) == (KATAGO, None)
    assert agreed(*everything, refused=[KATAGO]).dialect == KGS
    assert agreed(KGS, GTP, "go_param_timecontrol").dialect == GTP
    assert agreed("time_left") is None
    for commands in agreed(GTP), agreed(*everything, refused=["time_left"]):
        assert "no time_left" in commands.shortcoming
        assert commands.time_left(0, clock_after("5m")) == []
    assert "whole seconds" in agreed(GTP, "time_left", text="1x0.5").shortcoming
