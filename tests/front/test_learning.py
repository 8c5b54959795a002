"""`gtp --learn`, and the records that it makes."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from autobook.book.records import Steer
from autobook.book.settings import Settings
from autobook.engines.board import Turn
from autobook.errors import RecordError
from autobook.front.games import Ending, SessionGame
from autobook.front.learnt_games import to_record
from autobook.reading.books import reading
from autobook.store.creation import book_lock
from tests.front.support import SETUP, Live, converse, front
from tests.support import (
    NINE,
    appointed,
    assert_sound,
    fake,
    games_of,
    line,
    run,
    run_json,
    valuer,
    wait_for,
    write_book,
)

SCRIPT = "E5 A2 G7 C3 G3 C7"
ENGINE = fake("--script", SCRIPT)
GAME = "play b E5", "genmove w", "play b G7", "genmove w"
#: Black has the left two columns and White the right three, with a black stone in them.
WALLS = "B1 C1 B2 C2 B3 C3 B4 C4 B5 C5 E3 pass pass"


def pinned(path, moves="E5 A2", settings=NINE):
    pin = Steer("pin", line(moves, settings), "pin", 1)
    return write_book(path, settings, [*appointed("engine"), pin])


def games(book):
    with reading(book, print) as reader:
        return sorted(reader.games(), key=lambda game: game.time)


def learn(books, *commands, engine=ENGINE, options=()):
    return converse(*commands, engine=engine, book=books, options=["--learn", *options])[1]


def record(moves, settings, komi=None, any_komi=False, **ending):
    turns = tuple(Turn(ply % 2, move) for ply, move in enumerate(line(moves, settings)))
    game = SessionGame(settings.size, komi, (), turns, 0, 0, {}, Ending(**ending))
    return to_record(game, settings, 0, any_komi=any_komi)[0]


@pytest.mark.parametrize(
    ("rules", "moves", "ending", "verdict"),
    [
        ("cgos", "C3", {"server_result": "B+Resign"}, "B+R server"),
        ("cgos", "C3", {"server_result": "W+Time"}, "W+T server"),
        ("cgos", "C3", {"server_result": "WForfeit"}, "W+F server"),
        ("cgos", WALLS, {"server_result": "Draw"}, "0 server"),
        ("cgos", WALLS, {"server_result": "Abort"}, "? nobody"),
        ("cgos", "C3", {"resigned": 0}, "W+R resignation"),
        ("cgos", WALLS, {"score": "W+5.5"}, "B+5.5 rules"),
        ("chinese", WALLS, {"score": "W+5.5", "dead_stones": ""}, "W+5.5 engine"),
        ("chinese", WALLS, {"dead_stones": "e3\n"}, "W+5.5 engine"),
        ("chinese", WALLS, {"dead_stones": ""}, "B+5.5 engine"),
        ("chinese", WALLS, {"dead_stones": "no idea"}, "? nobody"),
        ("chinese", WALLS, {"declared": True}, "? nobody"),
        ("chinese", "C3 pass", {"score": "B+24.5"}, "? nobody"),
    ],
)
def test_the_result_comes_from_the_best_witness(rules, moves, ending, verdict):
    game = record(moves, Settings(5, 0.5, rules), **ending)
    assert f"{game.result} {game.scored_by}" == verdict


def test_nogo_is_lost_by_the_player_with_no_move():
    assert record("A1 B2 A2", Settings(2, rules="nogo"), komi=0).result == "B+"


def test_another_komi_needs_any_komi_and_is_then_kept():
    settings = Settings(5, 0.5, "cgos")
    with pytest.raises(RecordError, match="another komi"):
        record(WALLS, settings, komi=6)
    game = record(WALLS, settings, komi=6, any_komi=True)
    assert (game.result, game.details) == ("0", (("KM", "6"),))


def test_handicap_stones_that_came_as_moves_are_not_moves():
    turns = tuple(map(Turn, (0, 0, 1, 0), line("C3 G7 E5 G3")))
    game = SessionGame(9, None, (), turns, 1, 2, {2: "book"}, Ending())
    played, given = to_record(game, Settings(handicap=2), 0, any_komi=False)
    assert (played.moves, played.forced, given) == (line("E5 G3"), (0,), 0)


def test_each_game_goes_to_its_book_and_a_servers_record_adds_nothing(book):
    other = pinned(Path("other"), settings=Settings(komi=7))
    engine = appointed("engine")[0]
    lost = *SETUP, "cgos-opponent_name rival", *GAME, "cgos-gameover B+Resign"
    unsuited = "komi 5", "clear_board", *GAME
    said = learn([other, pinned(book)], *lost, *lost, *unsuited, "komi 7", "clear_board", *GAME)
    assert said.count(f"learnt into {book}: White against rival, B+R") == 2
    assert any(text.startswith("game not learnt (other: another komi: 5") for text in said)
    first, second = games(book)
    assert (first.engine, first.forced, first.real, first.source) == (1, (1,), True, engine.id)
    assert (first.black, first.white, second.opponent) == ("rival", engine.title, first.opponent)
    assert [game.result for game in games(other)] == ["?"]
    texts = run("games", book).stdout.replace("AP[autobook]", "").replace(engine.title, "bot")
    Path("server.sgf").write_text(texts)
    assert run_json("import", "server.sgf", book, "--as-engine", "bot")["duplicates"] == 2
    assert assert_sound(book) == 2


def test_a_game_that_the_server_resumes_is_one_game(book):
    learn([pinned(book, "E5")], *SETUP, "genmove b", "play w A2", "genmove b")
    replayed = "play b E5", "play w A2", "play b G7", "play w C3"
    learn([book], *SETUP, *replayed, "genmove b", "cgos-gameover B+Time")
    (game,) = games(book)
    assert (game.moves, game.result, game.forced) == (line(SCRIPT)[:5], "B+T", (0,))
    assert assert_sound(book) == 1


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT, "quit"])
def test_a_game_that_has_ended_outlasts_the_session(book, end):
    engine = fake("--moves", 2, "--always-wins", "B")
    with Live(front(engine, [pinned(book)], ["--learn"])) as live:
        assert [live.ask(command) for command in (*SETUP, *GAME)][-1] == ["= resign"]
        if end == "quit":
            live.ask(end)
        else:
            assert live.signal(end) > 0
    wait_for(lambda: games_of(book))
    assert [(game.result, game.scored_by) for game in games(book)] == [("B+R", "resignation")]


def test_a_locked_book_holds_up_no_game_and_gets_them_all_later(book):
    with Live(front(ENGINE, [pinned(book)], ["--learn"])) as live, book_lock(book).held():
        for command in (*SETUP, *GAME) * 3 + ("clear_board",):
            assert live.ask(command)[0].startswith("=")
        assert games_of(book) == 0
    wait_for(lambda: games_of(book) == 3)


def test_games_that_a_read_only_book_cannot_take_are_saved_for_import(book, tmp_path):
    command = front(ENGINE, [pinned(book)], ["--learn"])
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root ignores permissions, and setpriv is absent")
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    paths = [book, *book.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    done = subprocess.run(
        command, input="\n".join((*SETUP, *GAME) * 2), capture_output=True, text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)}, timeout=60,
    )  # fmt: skip
    assert (done.returncode, done.stdout.count("= C3")) == (0, 2)
    assert f"cannot learn into {book} for now" in done.stderr
    for path in paths:
        path.chmod(0o755)
    saved = re.search(r"they are in (\S+), for `autobook import --as-engine autobook`", done.stderr)
    assert run_json("import", saved[1], book, "--as-engine", "autobook")["imported"] == 2


@pytest.mark.parametrize("has_index", [True, False])
def test_what_is_added_to_a_book_is_used_from_the_next_game(book, has_index):
    pinned(book, "E5")
    if not has_index:
        (book / "index.sqlite").unlink()
    with Live(front(fake("--first"), [book])) as live:
        assert [live.ask(command) for command in (*SETUP, "genmove b")][-1] == ["= E5"]
        write_book(book, NINE, [Steer("later", line("C3"), "pin", 2)])
        live.ask("clear_board")
        assert live.ask("genmove b")[0][2:] in ("C3", "C7", "G3", "G7")


def test_an_fbook_alone_cannot_learn():
    Path("book.fbook").write_text("9 | E5\n")
    assert "--learn needs a BOOKDIR" in run("gtp", "book.fbook", ENGINE, "--learn", status=1).stderr


def test_an_opponent_who_repeats_a_winning_game_stops_winning_with_it(book):
    """The opponent knows one win: the first game, if the engine plays it again move for move."""
    engine, opening = fake("--first"), ("C4", "H8", "H2", "B8")
    options = "--advisor", valuer(), "--line", "C4", "--games", 4, "--prepare", 0.9, "--seed", 1
    run("build", engine, engine, book, *options)

    def winners(*options):
        played = []
        with Live(front(engine, [book], options)) as live:
            for _ in range(4):
                before, replies = games_of(book), []
                for command in SETUP:
                    live.ask(command)
                for move in opening:
                    live.ask(f"play b {move}")
                    replies += live.ask("genmove w")
                played.append(replies)
                live.ask(f"cgos-gameover {'B' if replies == played[0] else 'W'}+Resign")
                wait_for(lambda before=before: not options or games_of(book) > before)
        return "".join("B" if replies == played[0] else "W" for replies in played)

    assert winners() == "BBBB"
    assert winners("--learn") == "BBWW"
