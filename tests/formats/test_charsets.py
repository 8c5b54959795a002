import io
from random import Random

import chardet
import pytest

from autobook.book.settings import Settings
from autobook.formats import fbook, sgf_split
from autobook.formats.sgf_read import read_game
from autobook.importing.importer import read_items
from tests.formats.records import named, readings
from tests.support import random_line

DECLARED = [
    ("cp932", "SJIS", "十段ゾ表"),
    ("cp932", "Shift_JIS", "山田\\]表"),
    ("cp932", "Shift_JIS", "髙尾"),
    ("cp932", "cp932", "髙尾"),
    ("gbk", "GB2312", "李誠"),
    ("big5", "Big5", "許功蓋"),
    ("cp949", "EUC-KR", "똠"),
    ("euc_jp", "EUC-JP", "井山"),
    ("iso2022_jp", "ISO-2022-JP", "井山裕太"),
    ("cp1251", "windows-1251", "Иван"),
    ("cp1252", "windows-1252", "qu’il é"),
    ("latin-1", "ISO-8859-1", "a\xa0\xa0\xa0é"),
    ("iso8859-2", "ISO-8859-2", "Šťastný"),
    ("utf-8", "UTF-8", "柯洁 B[dd\\]"),
    # These bytes are also valid UTF-8.
    ("gbk", "GBK", "谢"),
    ("latin-1", "ISO-8859-1", "Ã©"),
    # These labels cannot be true.
    ("utf-8", "zlib", "Zoë"),
    ("utf-8", "UTF-16", "Zoë"),
]
CHINESE = "EV[第十届中国围棋名人战]PC[北京]PB[古力]BR[九段]PW[王昞]WR[九段]RE[白中盘胜]"
JAPANESE = (
    "EV[第40期棋聖戦挑戦手合七番勝負]PC[日本棋院]PB[井山裕太]BR[九段]PW[藤井能]WR[九段]"
    "RE[白中押し勝ち]"
)
HEADERS = [
    *((codec, CHINESE) for codec in ("gbk", "utf-8")),
    *((codec, JAPANESE) for codec in ("cp932", "euc_jp")),
    ("big5", "EV[第十屆台灣棋王賽]PC[台北]PB[周俊勳]BR[九段]PW[許功蓋]WR[九段]RE[白中盤勝]"),
    ("euc_kr", "EV[제10기 국수전]PC[한국기원]PB[이창호]BR[9단]PW[조훈현]WR[9단]RE[백 불계승]"),
    ("cp1252", "EV[Kölner Turnier]PC[Köln]PB[Müller]BR[3d]PW[René]WR[4d]RE[Weiß gewinnt]"),
]
NINETEEN = Settings(19)
LINE = random_line(NINETEEN, Random(0), 150)


def full_game(header):
    letters = "abcdefghijklmnopqrs"
    moves = "".join(
        f";{'BW'[ply % 2]}[{letters[move % 19]}{letters[18 - move // 19]}]"
        for ply, move in enumerate(LINE)
    )
    return f"(;GM[1]FF[4]SZ[19]DT[2019-03-02]{header}KM[6.5]\n{moves})\n"


def outcomes(data, encoding=None):
    return [
        r.get("skipped") or (r["moves"], r["komi"], r["winner"]) for r in readings(data, encoding)
    ]


WHITE_WINS = (NINETEEN.grid.spell(LINE).split(), 6.5, "W")


@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_each_game_is_read_as_it_declares(chunk, monkeypatch):
    monkeypatch.setattr(sgf_split, "CHUNK_BYTES", chunk)
    data = b"".join(named(name, f"CA[{label}]").encode(codec) for codec, label, name in DECLARED)
    assert [r["black"] for r in readings(data)] == [n.replace("\\", "") for *_, n in DECLARED]


def test_undeclared_games_are_read_alone_and_together():
    games = [full_game(header).encode(codec) for codec, header in HEADERS]
    assert [outcomes(game) for game in games] == [[WHITE_WINS]] * len(games)
    assert outcomes(b"".join(games)) == [WHITE_WINS] * len(games)


@pytest.mark.parametrize("label", ["UTF-8", "ISO-8859-1"])
@pytest.mark.parametrize(("codec", "header"), HEADERS, ids=[codec for codec, _ in HEADERS])
def test_a_misdeclared_game_with_a_standard_result_is_read(codec, header, label):
    header = f"CA[{label}]RE[W+R]{header.partition('RE[')[0]}"
    assert outcomes(full_game(header).encode(codec)) == [WHITE_WINS]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_overrides_a_declaration_and_is_streamed(codec, monkeypatch):
    monkeypatch.setattr(sgf_split, "CHUNK_BYTES", 101)
    stream = io.BytesIO(("\ufeff" + named("柯洁", "CA[GBK]") * 50).encode(codec))
    games = sgf_split.split_games(stream)
    assert read_game(next(games)).text("PB") == "柯洁"
    assert stream.tell() < 1000
    assert [read_game(game).text("PB") for game in games] == ["柯洁"] * 49


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_with_no_mark_is_read_rightly_or_not_at_all(codec):
    for text in (named("柯洁"), named("Ann"), full_game(CHINESE)):
        clean = list(readings(text.encode()))
        assert list(readings(text.encode(codec))) in (clean, [])
        assert list(readings(text.encode(codec), codec)) == clean


@pytest.mark.parametrize(
    ("codec", "label", "name"), [("cp932", "UTF-8", "藤井能"), ("utf-8", "GBK", "李昌镐")]
)
def test_a_hidden_bracket_is_refused_until_the_charset_is_named(codec, label, name):
    data = named(name, f"CA[{label}]").encode(codec)
    assert "malformed SGF" in outcomes(data)[0]
    assert list(readings(data, codec)) == list(readings(named(name).encode()))


def test_a_garbled_result_is_neither_guessed_nor_dropped():
    # The full stop's second byte is the letter B.
    data = named("a", "CA[ISO-8859-1]", "白中押し勝ち。").encode("cp932")
    assert "unreadable result" in next(readings(data))["skipped"]
    assert next(readings(data, "cp932"))["winner"] == "W"


def test_a_wrong_charset_never_changes_moves_komi_or_winner():
    rng, refused, rounds = Random(0), 0, 500
    # Among the last bytes of these are a backslash, both brackets, B and W.
    alphabets = {
        "cp932": "能ゾ表ー。山a", "gbk": "昞誠李乕丅乄a", "big5": "許功也陳a", "utf-8": "李é柯a",
        "cp1252": "éüa",
    }  # fmt: skip
    parts = [
        "(;GM[1]",
        "SZ[9]",
        "KM[7.5]",
        "RE[W+R]",
        ";B[ee]",
        ";W[cd]",
        "(;",
        "B[gd]",
        ")(;",
        "B[aa]",
    ]
    for _ in range(rounds):
        codec = rng.choice(list(alphabets))
        label = rng.choice(["", "CA[UTF-8]", "CA[GBK]", "CA[SJIS]", "CA[Big5]", "CA[latin1]"])
        pieces = [parts[0] + label, *parts[1:]]
        for at in rng.choices(range(len(pieces)), k=2):
            pieces[at] += f"C[{''.join(rng.choices(alphabets[codec], k=rng.randint(1, 3)))}]"
        data = ("".join(pieces) + "))").encode(codec)
        (outcome,) = outcomes(data)
        if outcome != (["E5", "C6", "G6"], 7.5, "W"):
            assert "malformed SGF" in outcome, data
            refused += 1
    assert 0 < refused < rounds / 2


def test_chardet_is_asked_once_and_only_about_undeclared_text(monkeypatch):
    asked, detect = [], chardet.detect
    monkeypatch.setattr(
        chardet, "detect", lambda data, **how: asked.append(data) or detect(data, **how)
    )
    undeclared = named("柯洁").encode()
    data = named("Ann").encode() + named("柯洁", "CA[GBK]").encode("gbk") + undeclared
    assert [r["black"] for r in readings(data)] == ["Ann", "柯洁", "柯洁"]
    assert fbook.Fbook("book", b"9 | E5\n").sizes() == [9]
    assert asked == [undeclared]


@pytest.mark.parametrize("text", [named("Ann"), "9 | E5\n"], ids=["sgf", "fbook"])
def test_naming_utf_16_for_a_file_with_no_mark_asks_for_the_byte_order(text, tmp_path):
    (tmp_path / "file").write_text(text, "utf-16-le")
    ((_, error),) = read_items([tmp_path / "file"], "utf-16")
    assert "--encoding utf-16-le" in str(error)
