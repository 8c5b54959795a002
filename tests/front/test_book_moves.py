import contextlib
import sqlite3
from pathlib import Path

import pytest

from autobook.book.records import Steer
from autobook.book.settings import Settings
from tests.front.support import SETUP, Live, converse, front, session, streaming
from tests.support import AUTOBOOK, NINE, fake, line, run, talk, wait_for, write_book


def on_edge(reply, settings=NINE):
    return settings.grid.height(settings.grid.parse(reply[2:])) == 0


def test_every_orientation_and_transposition():
    commands, expected = [*SETUP], []
    for symmetry in NINE.symmetries:
        for moves, answer in (("C4", "A2"), ("G7 A2 C4", "J8")):
            names = [NINE.grid.names[symmetry[move]] for move in line(f"{moves} {answer}")]
            commands += [
                "clear_board",
                *(f"play {'bw'[i % 2]} {m}" for i, m in enumerate(names[:-1])),
            ]
            commands.append("genmove w")
            expected.append(f"= {names[-1]}")
    assert [reply for reply in session(*commands) if reply != "="] == expected


def test_undo_ids_refusals_and_the_engines_own_board():
    replies = session(
        *SETUP,
        "play b C4",
        "play w C4",
        "reg_genmove w",
        "7 genmove white # go",
        "color A2",
        "undo",
        "play w D6",
        "genmove b",
        "undo",
        "undo",
        "",
        "genmove w",
        "nonsense",
        "name",
        "quit",
    )
    assert replies[4:8] == ["? illegal move", "= A2", "=7 A2", "= white"]
    assert not on_edge(replies[10])
    assert replies[13:] == ["= A2", "? unknown command", "= GNU Go", "="]


def test_it_steps_aside_where_the_book_does_not_apply():
    booked = {
        "name": True,
        "komi 0.5": False,
        "boardsize 13|boardsize 9": True,
        "fixed_handicap 2": False,
        "place_free_handicap 2": False,
        "set_free_handicap C3 G7": False,
        "fixed_handicap 2|clear_board": True,
        "play w E5": False,
    }
    commands = [c for case in booked for c in (*SETUP, *case.split("|"), "1 genmove b")]
    moves = [f"= {reply[3:]}" for reply in session(*commands) if reply.startswith("=1")]
    assert list(map(on_edge, moves)) == list(booked.values())


def test_an_fbook_is_played_at_the_komi_that_it_states():
    Path("seven.fbook").write_text("# rules cgos komi 7 size 9\n9 | B1\n")
    commands = *SETUP, "reg_genmove b", "komi 7", "genmove b"
    said = converse(*commands, book=["seven.fbook"], engine=fake())[1]
    assert said[0] == "seven.fbook is for 9x9, cgos rules, komi 7"
    assert said[1].startswith("book unused: komi is 7.5")
    assert said[2].startswith("book move 1")
    refused = run("gtp", "seven.fbook", fake(), "--komi", 7.5, "--book-timeout", 60, status=1)
    assert "has komi 7.0, but this command has komi 7.5" in refused.stderr


def test_a_locked_index_holds_up_neither_the_start_nor_a_move(book):
    write_book(book, NINE, [Steer("pin", line("B1"), "pin", 1)])
    with contextlib.closing(sqlite3.connect(book / "index.sqlite")) as holder:
        holder.execute("PRAGMA locking_mode = EXCLUSIVE")
        holder.execute("BEGIN EXCLUSIVE")
        with Live(front(streaming(), [book], ["--book-timeout", 0.2])) as live:
            assert [live.ask(each) for each in (*SETUP, "genmove b", "undo")][-2] == ["= E5"]
            holder.close()
            wait_for(lambda: live.ask("reg_genmove b") not in (["= E5"], ["="]))


@pytest.mark.parametrize("engine", [None, "builtin"])
def test_loadsgf(engine):
    Path("game.sgf").write_text("(;SZ[9]KM[7.5];B[cf];W[ah];B[gc])")
    replies = session(
        "loadsgf game.sgf",
        "genmove w",
        "loadsgf game.sgf 2",
        "genmove w",
        "undo",
        "undo",
        "genmove b",
        engine=engine,
    )
    assert [replies[1], replies[3], on_edge(replies[-1])] == ["= J8", "= A2", True]


def test_it_varies_among_equal_moves_only_when_asked():
    commands = [*SETUP, "play b C4", "play w A2", "play b G7", *["reg_genmove w"] * 30]
    assert set(session(*commands)[6:]) == {"= J8"}
    assert set(session(*commands, options=["--vary"])[6:]) == {"= J8", "= J6"}


def test_a_book_move_that_repeats_a_position_is_not_played():
    moves = ["A1", "B2", "B1", "A2", "A1", "B1"]
    plays = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(moves)]
    book = f"2 {' '.join(moves)} | A1\n"
    assert session("boardsize 2", *plays, "genmove b", book=book, engine=fake())[-1] == "= pass"


def test_a_handicap_book_from_a_bookdir(book):
    settings = Settings(komi=0.5, handicap=2)
    write_book(book, settings, [Steer("pin", line("E1"), "pin", 1)])
    placements = "fixed_handicap 2", "set_free_handicap C7 G3"
    commands = [c for each in placements for c in ("boardsize 9", "komi 0.5", each, "genmove w")]
    assert all(map(on_edge, session(*commands, book=[book])[3::4]))


def test_several_books_are_picked_by_size_komi_and_handicap():
    kinds = {
        "even": Settings(komi=7.0),
        "low": Settings(komi=0.5),
        "stones": Settings(9, 0.5, handicap=2),
    }
    for name, settings in kinds.items():
        write_book(Path(name), settings, [Steer("pin", line("E1"), "pin", 1)])
    Path("two.fbook").write_text("9 | B1\n13 | B1\n")
    games = "9 7 b", "9 0.5 b", "9 0.5 w", "9 7.5 b", "13 7.5 b", "9 6.5 b"
    commands = []
    for size, komi, colour in map(str.split, games):
        stones = ["play b C3", "play b G7"] if colour == "w" else []
        commands += [f"boardsize {size}", f"komi {komi}", *stones, f"genmove {colour}"]
    how = {"book": [*kinds, "two.fbook"], "engine": fake()}
    said = converse(*commands, **how, options=["--komi", 7.5])[1]
    assert [each.split()[-1] for each in said[-6:-1]] == [*kinds, "two.fbook", "two.fbook"]
    assert "komi is 6.5, and the 9x9 books are for 7, 0.5, 7.5" in said[-1]
    assert converse(*commands, **how, options=["--any-komi"])[1][-1].endswith("from even")


def test_go_and_nogo_books_do_not_mix():
    for rules in ("chinese", "nogo"):
        settings = Settings.choose(rules=rules)
        write_book(Path(rules), settings, [])
    error = run(*front(fake(), ["chinese", "nogo"])[len(AUTOBOOK) :], status=1).stderr
    assert "chinese has no moves to play yet" in error
    assert "chinese is a Go book, but nogo is a NoGo book" in error


def test_builtin_is_a_gtp_program():
    replies, _ = talk(
        [*AUTOBOOK, "builtin", "--seed", "1"], "protocol_version", "boardsize 30", "boardsize 5",
        "autobook-rules tromp-taylor", "komi 0.5", "play b C3", "play w C3", "play x A1",
        "genmove w", "undo", "undo", "undo", "known_command genmove", "fixed_handicap 2",
        "play b C3", "final_score",
    )  # fmt: skip
    assert "".join(reply[0] for reply in replies) == "=?====??===?=?=="
    assert (replies[0], replies[-1]) == ("= 2", "= B+24.5")
