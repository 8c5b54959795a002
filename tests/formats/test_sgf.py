import contextlib
import io
import json
from random import Random

import pytest

from autobook.book.records import Played, Voided
from autobook.book.settings import Settings
from autobook.errors import RecordError
from autobook.formats import sgf_split
from autobook.formats.charsets import CharsetDoubtError
from autobook.formats.sgf_read import first_game, read_game
from autobook.formats.sgf_split import GameText, split_games
from autobook.formats.sgf_values import read_komi, read_rank, read_result
from autobook.formats.sgf_write import record_text
from autobook.importing.conversion import Filters, convert
from tests.formats.records import MOVES, named, readings
from tests.support import DATA, NINE, line

DIALECTS = DATA / "sgf-dialects"
EXPECTED = json.loads((DIALECTS / "expected.json").read_text())
CLEAN = f"(;GM[1]FF[4]SZ[9]KM[7.5]RE[B+R]{MOVES})"


@pytest.mark.parametrize("name", sorted(EXPECTED))
def test_dialects(name):
    found = list(readings((DIALECTS / name).read_bytes())) or [{"skipped": "not SGF"}]
    for reading, expected in zip(found, EXPECTED[name], strict=True):
        for key, value in expected.items():
            if key == "skipped":
                assert value in reading[key]
            else:
                assert reading[key] == (read_rank(value) if key.endswith("rank") else value)


@pytest.mark.parametrize("result", ["Alice won", "柯洁胜"])
def test_a_result_that_names_no_colour_leaves_the_winner_unknown(result):
    assert next(readings(named("a", result=result).encode()))["winner"] is None


@pytest.mark.parametrize("name", ["Ann [2d]", "[AI]Ann", "Ann [2d] [KGS]", "李 [9p]", "a]b"])
def test_unescaped_brackets_stay_in_a_name(name):
    (clean,) = readings(CLEAN.encode())
    assert list(readings(named(name).encode())) == [{**clean, "black": name}]


@pytest.mark.parametrize(
    ("header", "komi"),
    [
        ("KM[0]AP[foxwq]HA[0]", None),
        ("KM[0]AP[GNU Go:3.8]PC[foxwq]HA[0]RU[Chinese]RE[B+3.5]", None),
        ("KM[0]AP[GNU Go:3.8]HA[0]RE[B+R]TC[3]TT[30]", None),
        ("KM[0]PC[野狐围棋]RE[B+R]", None),
        ("KM[0]AP[foxwq]HA[1]", 0),
        ("KM[0]AP[foxwq]HA[2]RU[Chinese]RE[B+3.5]", 0),
        ("KM[0]AP[GNU Go:3.8]RE[B+3]", 0),
        ("KM[0]RE[B+3.5]", None),
        ("KM[6.5]RE[W+2]", None),
        ("KM[6.5]RE[W+0.0]", 6.5),
        ("KM[6.5]RE[0]", 6.5),
        ("KM[375]RE[W+0.75]", 7.5),
        ("KM[400]AP[foxwq]RU[Chinese]RE[B+3.5]", 8),
        ("KM[400]AP[foxwq]RU[Japanese]", 4),
        ("KM[750]AP[foxwq]RU[Chinese]", 7.5),
    ],
)
def test_komi_is_read_with_the_server_the_rules_and_the_result(header, komi):
    assert first_game(io.BytesIO(f"\ufeff(;SZ[9]{header};W[ee])".encode())).komi == komi


@pytest.mark.parametrize("fault", [";B[ee]", ";B[zz]", ";W[aa]"])
def test_a_fault_drops_a_game_only_within_the_books_depth(fault):
    (text,) = split_games(io.BytesIO(CLEAN.replace(")", f"{fault};W[bb])").encode()))
    game = read_game(text)
    assert convert(game, Settings(depth=4), Filters()).moves == line("E5 C6 G6 D3")
    with pytest.raises(RecordError, match="move"):
        convert(game, Settings(depth=5), Filters())


def test_a_collection_without_marked_roots_is_streamed(monkeypatch):
    monkeypatch.setattr(sgf_split, "CHUNK_BYTES", 100)
    monkeypatch.setattr(sgf_split, "MAX_GAME_BYTES", 500)
    stream = io.BytesIO(f"(;PB[柯洁]{MOVES})".encode() * 200)
    games = split_games(stream)
    assert read_game(next(games)).text("PB") == "柯洁"
    assert stream.tell() < 1000
    assert [read_game(game).text("PB") for game in games] == ["柯洁"] * 199


@pytest.mark.parametrize(
    "text",
    [
        f"From: someone (at home; really)\n\n{CLEAN}\n-- \nsignature :)",
        f"<html><pre>{CLEAN}</pre></html>",
        CLEAN.replace(";", "\r\n; ").replace("B[ee]", "B [EE]"),
        CLEAN.replace(";W[cd]", "C[an escaped \\] and ( and (;GM[1\\]FF[4\\]SZ[9\\]];W[cd]"),
        CLEAN.replace(";W[cd]", "C[one [3d]: hi\nother [2k]: thanks\n];W[cd]"),
        CLEAN.replace(";W[dg]", "(;W[dg])(;W[aa];B[bb])"),
        CLEAN.replace(";W[dg]", "(;C[deep]" * 20_000 + ";W[dg]" + ")" * 20_000),
        CLEAN.replace("SZ[9]", "SZ[9:9]HA[0]AB[]"),
        CLEAN.replace(";B[ee]", "AB[ee]"),
        CLEAN.replace(";B[ee]", "B[ee]"),
        CLEAN.replace("RE[B+R]", "").replace(")", "RE[B+R])"),
        CLEAN.replace(")", "\n---\n)"),
        CLEAN.replace(";W", "\n> ;W"),
        CLEAN.replace(";W[dg])", "(;W[dg])(;W[aa];B[b"),
        CLEAN.replace(";W[dg])", "(;W[dg])(;W[aa]C[cut (short"),
        CLEAN.replace(";W[dg]", "(;W[dg])(;W[aa] what? )"),
    ],
    ids=range(16),
)
def test_wrappers_and_shapes_read_like_the_clean_record(text):
    assert list(readings(text.encode())) == list(readings(CLEAN.encode()))


@pytest.mark.parametrize(
    "setup",
    [
        "HA[2]AB[cg][gc]",
        "HA[2]",
        "HA[2];B[cg];B[gc]",
        ";B[cg];B[gc]",
        "HA[2];B[cg];W[];B[gc]",
        "HA[二子];AB[cg];AB[gc]",
        "HA[0]AB[cg:cg][gc]",
    ],
)
def test_handicap_forms(setup):
    (reading,) = readings(f"(;SZ[9]{setup};W[gg];B[cc])".encode())
    assert (reading["handicap"], reading["moves"]) == (2, ["G3", "C7"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("SZ[9]HA[3]AB[cg][gc];W[gg]", "HA[3] with 2 stones"),
        ("SZ[9]HA[2];B[ee];W[gg]", "HA[2] with 0 stones"),
        ("SZ[9]AB[aa][bb];W[gg]", "free handicap placement"),
        ("SZ[9]AB[aa]AW[bb];B[gg]", "white stones"),
        ("SZ[9];B[ee];AE[ee];W[cc]", "edited"),
        ("SZ[9];W[ee];B[cc]", "out of turn"),
        ("SZ[9];B[ee];W[kk]", "not on a 9x9 board"),
        ("SZ[9];B[ee]);W[cc]", "moves follow"),
        ("SZ[9:13];B[ee]", "board size"),
        ("SZ[9]RE[B+R]RE[W+R];B[ee]", "contradictory"),
        ("SZ[9]KM[65];B[ee]", "may mean 6.5"),
        ("SZ[9]KM[400];B[ee]", "is 4 or 8"),
        ("SZ[9];B[ee];Wcd;B[gd]", "unexpected 'Wcd"),
        ("SZ[9];B[ee](;W[cd](;PB[next];B[aa])(;PB[last];B[bb]", "cut short"),
        ("SZ[9]PB[a], RE[B+R];B[ee]", "malformed"),
        ("GM[3]SZ[8];B[ee]", "not a game of Go"),
        ("SZ[9]RU[NoGo];B[ee]", "NoGo record"),
        ("SZ[9]" + ";B[];W[]" * 1001, "over 2,000 moves"),
    ],
    ids=range(18),
)
def test_an_ambiguous_record_names_its_cause(body, cause):
    (reading,) = readings(f"(;{body})".encode())
    assert cause in reading["skipped"]


@pytest.mark.parametrize(
    "broken", [CLEAN[:-1], CLEAN[:-3], CLEAN.replace("W[cd]", "W[cd]]"), "(;GM[1]C[open"]
)
def test_a_broken_game_does_not_take_its_neighbours(broken):
    found = list(readings(f"{CLEAN}\n{broken}\n{CLEAN}".encode()))
    assert ["skipped" in reading for reading in found] == [False, True, False]


@pytest.mark.parametrize(("name", "doubt"), [("Ann", False), ("李", True)])
def test_only_text_beyond_ascii_casts_doubt_on_the_charset(name, doubt):
    for text in (named(name)[:-5], named(name).replace(";W", "?;W")):
        with pytest.raises(RecordError, match="malformed") as raised:
            first_game(io.BytesIO(text.encode()))
        assert isinstance(raised.value, CharsetDoubtError) == doubt


@pytest.mark.parametrize(
    "body", ["(;B[aa]" * 101 + ")" * 101, ";" * 101, "AB" + "[aa]" * 101], ids=range(3)
)
def test_a_game_of_too_many_parts_is_refused(body, monkeypatch):
    monkeypatch.setattr(sgf_split, "MAX_TOKENS", 100)
    refused, read = readings(f"(;SZ[9]{body}){CLEAN}".encode())
    assert "too large" in refused["skipped"]
    assert read["winner"] == "B"


def test_games_are_found_across_chunks_and_refused_past_the_limit(monkeypatch):
    monkeypatch.setattr(sgf_split, "CHUNK_BYTES", 7)
    monkeypatch.setattr(sgf_split, "MAX_GAME_BYTES", 500)
    found = list(readings((CLEAN * 5 + f"(;SZ[9]C[{'x' * 900}])" + CLEAN).encode()))
    assert found[:5] == found[6:] * 5 == list(readings(CLEAN.encode())) * 5
    assert "too large" in found[5]["skipped"]


@pytest.mark.parametrize(
    ("texts", "komi"),
    [
        (
            "7.5|7,5|７．５|750|375|3.75|3又3/4子|"
            "贴3.75子|7.50| +7.5 |7½|7目半|七目半|7.5 points|7집반",
            7.5,
        ),
        ("6.5|650|325|コミ6目半|6 1/2", 6.5),
        ("7|700|350", 7),
        ("0|0.0|none|なし", 0),
        ("-5.5|−5,5", -5.5),
        ("|?", None),
    ],
)
def test_komi_spellings(texts, komi):
    assert {text: read_komi(text) for text in texts.split("|")} == dict.fromkeys(
        texts.split("|"), komi
    )


@pytest.mark.parametrize(
    ("texts", "winner"),
    [
        (
            "B+R|b+3,5|B+Resign|B + 1|Black wins by 2|"
            "Black+Time|White resigns|W lost on time|黑中盘胜|"
            "黒中押し勝ち|黒3目半勝ち|흑 불계승|白超时负|Schwarz gewinnt|"
            "Noir gagne|B+1 5/6|B+F (White absent)|"
            "White resigned, Black wins|共211手 黑胜1/4子|Black",
            "B",
        ),
        (
            "W+|W+T|白胜2.5目|백 3집반 승|Black resigns|Weiß gewinnt|黑负|Белые выиграли|"
            "W+0.5|W+0|W+0.0",
            "W",
        ),
        ("0|Draw|Jigo|和棋|持碁|무승부", "0"),
        ("|?|Void|Both lost|Unfinished|打ち掛け|Unknown", "?"),
    ],
)
def test_result_spellings(texts, winner):
    found = {text: read_result(text)[0] for text in texts.split("|")}
    assert found == dict.fromkeys(found, winner)


def test_ranks_are_ordered_as_players_are():
    ladder = [
        "30k",
        "15级|15 kyu|15k?|十五級",
        "1k*|1급",
        "1d|1d ama|1 dan",
        "5段|5D|业余五段",
        "9d",
        "1p|初段|Oza",
        "9p, Honinbo|九段|P9|9 dan pro",
    ]
    steps = [{read_rank(text) for text in step.split("|")} for step in ladder]
    assert [len(step) for step in steps] == [1] * len(steps)
    assert sorted(set.union(*steps)) == [min(step) for step in steps]
    assert read_rank("?") is read_rank("") is read_rank("ama") is None


def test_names_stay_text_through_sgf():
    name = 'a\\]) (;B[aa] "<b>" 柯洁 \\'
    game = first_game(
        io.BytesIO(record_text(NINE, Played("i", line("E5 pass"), "0", name)).encode())
    )
    assert (game.text("PB"), [move for _, move in game.turns]) == (name, [40, -1])


def test_no_control_character_is_written():
    game = Voided("i", (), "died\x1b[2J", black="a\x1b]0;b\x07", stderr="\x9b31mone\ntwo\0")
    text = record_text(NINE, game)
    assert text.replace("\n", "").isprintable()
    assert "one\ntwo" in text


def test_fuzzed_records_are_read_or_refused():
    rng, outcomes = Random(1), set()
    samples = [path.read_bytes() for path in sorted(DIALECTS.glob("*.sgf"))]
    pieces = [
        *(bytes([b]) for b in b"()[];\\:\0\x81\xff9"),
        b"AB[",
        b"HA[9]",
        b"SZ[2]",
        b"CA[hex]",
        b"[tt:]",
    ]
    for _ in range(1000):
        data = bytearray(rng.choice(samples))
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.randrange(3)] = rng.choice(pieces)
        for piece in split_games(io.BytesIO(data)):
            outcomes.add(type(piece))
            with contextlib.suppress(RecordError):
                if isinstance(piece, GameText):
                    outcomes.add(type(convert(read_game(piece), NINE, Filters(min_rank=None))))
    assert outcomes == {GameText, RecordError, CharsetDoubtError, Played}
