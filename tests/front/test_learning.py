"""`gtp --learn`, and the records that it makes."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest

from autobook.book.records import Steer
from autobook.book.settings import Settings
from autobook.engines.server import Turn
from autobook.errors import RecordError
from autobook.front.games import Ending, ResultCoverage, SessionGame
from autobook.front.learning_process import to_record
from autobook.store.creation import book_lock
from tests.front.support import SETUP, Live, converse, front, streaming
from tests.support import (
    NINE,
    appointed,
    assert_sound,
    counted_games,
    fake,
    games_of,
    line,
    run,
    run_json,
    wait_for,
    write_book,
)

SCRIPT = "E5 A2 G7 C3 G3 C7"
ENGINE = fake("--script", SCRIPT)
GAME = "play b E5", "genmove w", "play b G7", "genmove w"
#: Black has the left two columns and White the right three, with a black stone in them.
WALLS = "B1 C1 B2 C2 B3 C3 B4 C4 B5 C5 E3 pass pass"
#: Both sides have two eyes, and White has a dead stone in one of Black's.
EYES = "A3 B1 B3 D1 C3 E1 D3 A2 E3 B2 A4 C2 B4 D2 C4 E2 D4 pass E4 pass B5 pass E5 C5 pass pass"


def pinned(path, moves="E5 A2", settings=NINE):
    pin = Steer("pin", line(moves, settings), "pin", 1)
    return write_book(path, settings, [*appointed("engine"), pin])


def games(book):
    return sorted(counted_games(book), key=lambda game: game.time)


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
        ("chinese", EYES, {"score": "B+4.5"}, "B+4.5 engine"),
        ("chinese", EYES, {"score": "W+0.5"}, "? nobody"),
        ("chinese", EYES, {"dead_stones": "B5"}, "? nobody"),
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
    game = SessionGame(9, None, (), turns, 1, 2, {2: 0}, Ending())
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


def test_the_game_in_hand_outlasts_a_kill(book):
    with Live(front(ENGINE, [pinned(book)], ["--learn"])) as live:
        for command in (*SETUP, *GAME, "cgos-gameover B+Time"):
            live.ask(command)
        wait_for(lambda: games_of(book))
        for command in (*SETUP, *GAME, "name", "name"):
            live.ask(command)
    wait_for(lambda: games_of(book) == 2)
    assert [game.result for game in games(book)] == ["B+T", "?"]


def test_only_a_game_in_which_the_engine_played_one_side_is_learnt(book):
    ignored = [
        "play b A1|play w A2",
        "genmove b",
        "genmove b|genmove w",
        "play b A3|genmove w|play b G7|play w G3",
        "play b A6|genmove w|odd-command|gg-undo 2|play b G7|genmove w|cgos-gameover B+Time",
        "play b A4|play w A2|play b G7|genmove w",
    ]
    learnt = {
        "play b A5|genmove w|odd-command|play b G7|genmove w": "A5 E5",
        "play b B1|play w A2|play b G7|genmove w|kgs-game_over": "B1 A2 G7 E5",
        "genmove b|undo|play b B2|genmove w": "B2 E5",
        "play b B3|genmove w|undo|undo|play b B4|genmove w|play b G7|komi 0.5": "B4 E5 G7",
    }
    commands = [c for game in (*ignored, *learnt) for c in (*SETUP, *game.split("|"))]
    learn([pinned(book, "C3")], *commands, engine=streaming())
    assert sorted(game.moves for game in games(book)) == sorted(map(line, learnt.values()))


def test_a_game_that_cannot_be_followed_to_its_end_has_only_a_servers_result(book):
    game = *SETUP, "play b C4", "genmove w", "odd-command", "play b G7", "genmove w"
    commands = *game, "cgos-gameover B+Resign", *game, "play b resign"
    learn([pinned(book, "C3")], *commands, engine=streaming())
    assert [game.result for game in games(book)] == ["B+R", "?"]


def test_a_pass_in_nogo_is_a_resignation(book):
    pinned(book, "E5 A2", Settings.choose(rules="nogo"))
    engine = fake("--rules", "nogo", "--answer", "genmove=pass")
    lost = "clear_board", "play b E5", "genmove w", "play b G7", "genmove w"
    won = "clear_board", "play b E5", "genmove w", "play b pass"
    learn([book], *(*lost, *won) * 5, "quit", engine=engine)
    assert [game.result for game in games(book)] == ["B+R", "W+R"] * 5


def test_a_nogo_game_goes_on_after_a_pass_that_the_engine_refuses(book):
    pinned(book, "E5 A2", Settings.choose(rules="nogo"))
    game = "clear_board|play b E5|genmove w|play b pass|play b J9|genmove w|cgos-gameover B+Time"
    said = learn([book], *game.split("|"), engine="builtin --playouts 2")
    assert [each[-3:] for each in said if each.startswith("learnt")] == ["B+T"]


#: The engine is White, and resigns when it is asked for move 6.
RESIGNER = fake("--first", "--moves", 5, "--always-wins", "B")
LOST = *SETUP, "play b E5", "genmove w", "play b G7", "genmove w", "play b G3", "genmove w"
WON = LOST[:-2]


@pytest.mark.parametrize(
    ("won", "results"),
    [
        pytest.param([(), ("kgs-game_over",)] * 3, "?" * 12, id="gogui-twogtp and kgsGtp"),
        pytest.param([("play b resign",)] * 6, "BW" * 6, id="every result is known"),
    ],
)
def test_results_count_only_if_wins_are_seen_as_well_as_losses(book, won, results):
    commands = [command for ending in won for command in (*LOST, *WON, *ending)]
    learn([pinned(book)], *commands, "quit", engine=RESIGNER)
    assert "".join(game.result[0] for game in games(book)) == results
    assert assert_sound(book) == 12


def test_results_are_withdrawn_when_a_game_has_none_and_a_record_restores_them(book):
    with Live(front(RESIGNER, [pinned(book)], ["--learn"])) as live:
        for command in (*LOST * 10, *WON):
            live.ask(command)
        wait_for(lambda: [game.result for game in games(book)] == ["B+R"] * 10)
        live.end("quit")
    wait_for(lambda: [game.result for game in games(book)] == ["?"] * 11)
    moves = "".join(
        f";{'BW'[ply % 2]}[{chr(97 + move % 9)}{chr(105 - move // 9)}]"
        for ply, move in enumerate(games(book)[-1].moves)
    )
    Path("real.sgf").write_text(f"(;SZ[9]KM[7.5]PB[rival]PW[bot]RE[W+R]{moves})")
    run("import", "real.sgf", book, "--as-engine", "bot")
    assert sorted(game.result for game in games(book)) == [*["?"] * 10, "W+R"]


@pytest.mark.parametrize(
    ("games", "gaps", "whole"), [(9, 0, False), (10, 0, True), (49, 1, False), (50, 1, True)]
)
def test_a_session_is_whole_with_ten_games_and_hardly_a_gap(games, gaps, whole):
    assert ResultCoverage(games, gaps).is_whole == whole


def replayed_move(live, moves, stones=()):
    """As gtp2ogs asks a pool's process for a move."""
    colours = ("white", "black") if stones else ("black", "white")
    komi = "komi 0.5" if stones else "komi 7.5"
    plays = [f"play {colours[ply % 2]} {move}" for ply, move in enumerate(moves)]
    for command in (
        "boardsize 9",
        "clear_board",
        komi,
        *(f"play black {s}" for s in stones),
        *plays,
    ):
        assert live.ask(command) == ["="]
    moves.append(live.ask(f"genmove {colours[len(moves) % 2]}")[0][2:])


def test_games_that_are_replayed_to_a_pool_for_each_move_are_learnt_once_and_whole(book):
    command = front(fake("--first", "--moves", 99), [pinned(book)], ["--learn"])
    # Two games are the same throughout, and a third is their beginning.
    theirs = ["E5 G7 G6 G5"] * 2 + ["E5 G7", "E5 F7 F6", "- H8 H7 H6"]
    rng, played = Random(1), [[] for _ in theirs]
    waiting = [moves.split() for moves in theirs]
    with Live(command) as first, Live(command) as second:
        while going := [number for number, moves in enumerate(waiting) if moves]:
            number = rng.choice(going)
            played[number] += [move for move in [waiting[number].pop(0)] if move != "-"]
            replayed_move(rng.choice([first, second]), played[number])
        first.end("quit")
        second.end("quit")
    wait_for(lambda: games_of(book) >= len(played))
    assert sorted((game.moves, game.forced) for game in games(book)) == sorted(
        (line(" ".join(moves)), (1,) if moves[0] == "E5" else ()) for moves in played
    )
    assert assert_sound(book) == len(played)


def test_a_handicap_game_with_a_new_process_for_each_move_is_learnt_once_and_whole(book):
    settings, stones, moves = Settings(9, 0.5, handicap=2), ("C3", "G7"), []
    pinned(book, "E5", settings)
    for reply in ("H8", "H7"):
        with Live(front(fake("--first", "--moves", 99), [book], ["--learn"])) as live:
            replayed_move(live, moves, stones)
            live.end("quit")
        moves.append(reply)
    wait_for(lambda: [game.moves for game in games(book)] == [line(" ".join(moves[:-1]))])
    assert games(book)[0].forced == (0,)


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
