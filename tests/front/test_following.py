"""What the front makes of each command, and what it does when the book fails."""

import json
import threading
from itertools import chain, islice
from pathlib import Path

import pytest

from autobook.book.repertoire import Entry, Repertoire
from autobook.errors import DamagedError, LockError
from tests.front.support import SETUP, converse, inside, streaming
from tests.support import NINE, fake, gnugo, line, wait_for

LINES = {"": "B1", "C4": "A2 B2", "C4 A2 G7": "J8", "C4 E5 G7": "J7"}
BOOK = Repertoire(NINE, [Entry(line(moves), line(replies)) for moves, replies in LINES.items()])


def play(*commands, engine=None, options=()):
    """The replies after the set-up, and what was said of them."""
    text = "".join(f"9 {moves} | {replies}\n" for moves, replies in LINES.items())
    how = {"engine": engine or streaming(), "book": text, "options": ["--seed", 1, *options]}
    replies, said = converse(*SETUP, *commands, **how)
    return replies[len(SETUP) :], said[1:]


def test_every_request_for_a_move_uses_the_book():
    cases = [
        ("genmove w", "= A2", True),
        ("genmove_white", "= A2", True),
        ("genmove_debug W", "= A2", True),
        ("kgs-genmove_cleanup white", "= A2", True),
        ("gomill-genmove_ex w claim", "= A2", True),
        ("reg_genmove w", "= A2", False),
        ("gg_genmove w 5", "= A2", False),
        ("kata-search w", "= A2", False),
        ("kata-search_cancellable w", "= A2", False),
        ("4 lz-genmove_analyze w 100000", "=4 \nplay A2", True),
        ("lz-genmove_analyze 10", "= \nplay A2", True),
        ("kata-genmove_analyze w ownership true", "= \nplay A2", True),
        ("kata-genmove_analyze ownership true", "= \nplay A2", True),
        ("genmove_analyze w 50", "= \nplay A2", True),
        ("cgos-genmove_analyze w", f"= \n{json.dumps({'comment': 'book move'})}\nplay A2", True),
    ]
    commands = [each for command, *_ in cases for each in ("clear_board", "play b C4", command)]
    replies, _ = play(*commands, engine=streaming("--log", "log"))
    assert replies[2::3] == [reply for _, reply, _ in cases]
    assert Path("log").read_text().split("clear_board\n")[2:-1] == [
        "play b C4\n" + "play w A2\n" * plays for *_, plays in cases[:-1]
    ]


def test_a_restricted_request_goes_to_the_engine_and_is_followed():
    replies, _ = play("play b C4", "lz-genmove_analyze w avoid w A2 1", "play b G7", "genmove w")
    assert replies[-1] == "= J7"


def test_common_commands_are_followed():
    cases = [
        "black C4|white A2|black G7",
        "predict b C4|pachi-predict w A2|play b G7",
        "gogui-play_sequence B C4 W A2 B G7",
        "play b C4|gg_genmove w|play w A2|restricted_genmove b E5|play b G7",
        "gogui-play_sequence b C4 w A2 b G7 w D4 b D5|gg-undo 2",
        "set_position b C4 b G7 w A2",
        "gogui-setup b C4 b G7 w A2|gogui-setup_player w",
        "rectangular_boardsize 9 9|play b C4|play w A2|play b G7|play w D4|gg-undo",
        "boardsize 9:9|odd|clear_board|play b C4|showboard|play w A2|time_left b 9 0|play b G7",
    ]
    games = [(*SETUP, *case.split("|"), "genmove w") for case in cases]
    replies = iter(play(*chain(*games))[0])
    assert [[*islice(replies, len(game))][-1] for game in games] == ["= J8"] * len(cases)


def test_it_says_once_why_the_book_is_unused():
    cases = [
        ("komi 7", "komi is 7, and the 9x9 books are for 7.5"),
        ("boardsize 13:13", "the board is 13x13, and the books are for 9x9"),
        ("rectangular_boardsize 13 13", "the board is 13x13"),
        ("rectangular_boardsize 9 13|clear_board", "size is not known"),
        ("boardsize 25", "no book is for 25x25"),
        ("fixed_handicap 2", "the handicap is 2"),
        ("odd", "`odd` may have changed the board"),
        ("set_size 13|clear_board", "size is not known"),
        ("trymove b E5", "`trymove` may have changed the board"),
        ("play b C4|play w A2|undo 2", "cannot follow `undo 2`"),
        ("play b C4|play w C4", "C4 is occupied"),
        ("loadsgf absent.sgf", "cannot follow `loadsgf absent.sgf`"),
    ]
    games = [(*SETUP, *case.split("|"), "kata-search b", "genmove b") for case, _ in cases]
    replies, said = play(*chain(*games))
    assert replies.count("= E5") == len(cases)
    for message, (_, reason) in zip(said, cases, strict=True):
        assert message.startswith("book unused: ")
        assert reason in message


def test_it_says_each_book_move_and_where_the_book_ended_in_each_game():
    game = "play b C4", "genmove w", "play b G6", "genmove w", "play b G5", "reg_genmove w"
    _, said = play(*game, "clear_board", *game)
    each = ["book move 2 (White): A2, from book.fbook", "out of the book at move 4 (White)"]
    assert said == each * 2


def test_a_book_that_cannot_be_read_costs_no_game(monkeypatch):
    def fail(*_, **__):
        raise DamagedError("bad index")

    monkeypatch.setattr(BOOK, "reply", fail)
    said = []
    with inside([BOOK], streaming(), said.append) as (_, ask):
        assert [ask(command) for command in (*SETUP, "genmove b")][-1] == "= E5"
    assert said[1:] == ["book unused: cannot read book: bad index"]


@pytest.mark.parametrize("stalls", ["opening", "look-up", "lock"])
def test_the_engine_plays_while_the_book_stalls_and_the_book_once_it_answers(stalls, monkeypatch):
    freed, said, reply = threading.Event(), [], BOOK.reply

    def opening():
        if stalls == "lock" and not freed.is_set():
            raise LockError("busy")
        assert stalls != "opening" or freed.wait(60)
        return [BOOK]

    monkeypatch.setattr(BOOK, "reply", lambda *a, **k: freed.wait(60) and reply(*a, **k))
    with inside(opening, streaming(), said.append, book_timeout=0.1) as (_, ask):
        assert [ask(c) for c in (*SETUP, "genmove b", "undo", "play b C4")][3] == "= E5"
        assert said[-1].startswith("book unused: ")
        freed.set()
        wait_for(lambda: ask("reg_genmove w") == "= A2")


@pytest.mark.parametrize(
    ("option", "booked"),
    [
        ("--depth=3", [True, True, False]),
        ("--depth=4", [True, True, True]),
        ("--colour=white", [False, True, True]),
        ("--colour=Black", [True, False, False]),
    ],
)
def test_the_book_can_be_limited_to_a_depth_or_a_colour(option, booked):
    game = "genmove b|undo|play b C4|genmove w|undo|play w A2|play b G7|genmove w"
    replies, _ = play(*game.split("|"), options=[option])
    assert [reply != "= E5" for reply in replies if reply != "="] == booked


def test_gogui_can_draw_the_candidates():
    draw = "autobook-book_moves"
    replies, _ = play("gogui-analyze_commands", f"{draw} b", "play b C4", f"{draw} w", f"{draw} b")
    assert replies[0] == f"= string/Name/name\ngfx/Book Moves/{draw} %m"
    assert replies[1].startswith("= LABEL B1 1 H1 1 A2 1 J2 1 A8 1 J8 1 B9 1 H9 1\nTEXT ")
    assert replies[3:] == ["= LABEL A2 1 B2 2\nTEXT book.fbook: A2 B2", "= TEXT Out of the book"]


def test_gogui_finds_the_command_where_the_engine_has_no_list():
    commands = "list_commands", "known_command autobook-book_moves", "gogui-analyze_commands"
    (listed, known, analyze), _ = play(*commands, engine=gnugo())
    assert {"genmove", "gogui-analyze_commands", "autobook-book_moves"} <= set(listed.split())
    assert (known, analyze) == ("= true", "= gfx/Book Moves/autobook-book_moves %m")


def test_a_servers_notices_are_listed_and_accepted_for_an_engine_that_lacks_them():
    notices = "cgos-opponent_name rival", "cgos-gameover Draw", "kgs-game_over"
    (listed, *replies), _ = play("list_commands", *notices, engine=fake())
    assert {notice.split()[0] for notice in notices} <= set(listed.split())
    assert replies == ["="] * 3


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ("(;SZ[9];B[cf](;W[ah])(;W[aa];B[bb]))", "which variation"),
        ("(;SZ[9];B[cf];AW[aa])", "not a plain record"),
        ("(;SZ[9]HA[2];W[cf])", "a handicap without stones"),
    ],
)
def test_a_record_that_engines_read_differently_turns_the_book_off(record, reason):
    Path("game.sgf").write_text(record)
    assert reason in play("loadsgf game.sgf", "genmove w")[1][0]
