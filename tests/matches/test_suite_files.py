import subprocess
from pathlib import Path

import pytest

from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.formats import openings
from autobook.matches.options import MatchOptions
from autobook.matches.setup import choose_settings, read_suite
from tests.support import NINE, ROOT, gnugo, line, named_by

LINES = [line(text) for text in ("E5 C3", "D4 pass F6", "C3 G7 C7 G3")]
TEXT = "# Three openings\nE5 C3\n\nD4 pass F6  # with a pass\nC3 G7 C7 G3\n"


def lines_at(path, settings=NINE):
    return [opening.line(settings) for opening in read_suite(Path(path))]


def write_folder(settings, lines):
    Path("suite").mkdir()
    for name, text in openings.as_sgf_files(settings, lines).items():
        Path("suite", name).write_text(text)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.lower().replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace(" ", ",\t").rstrip().encode("utf-16"),
        f"# Größe 9\n{TEXT}".encode("cp1252"),
    ],
    ids=["plain", "windows", "utf-16", "cp1252"],
)
def test_text_as_people_save_it(data):
    Path("suite").write_bytes(data)
    assert lines_at("suite") == LINES


@pytest.mark.parametrize("settings", [NINE, Settings(size=13, komi=-0.5, handicap=2)])
def test_what_is_written_reads_back(settings):
    lines = [line(text, settings) for text in ("E5 C3", "C3 pass F6")]
    Path("text").write_text(openings.as_text(settings, lines, "two\nlines"))
    Path("collection").write_text("".join(openings.as_sgf_files(settings, lines).values()))
    write_folder(settings, lines)
    Path("suite/README").write_text("not an opening")
    Path("suite/._0001.sgf").write_bytes(b"\0\5\26\7")
    for path in ("text", "collection", "suite"):
        assert lines_at(path, settings) == lines
        stated = {(each.size, each.komi) for each in read_suite(Path(path))}
        assert stated == {(settings.size, settings.komi)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("E5\n\nE5 C3 E5\n", "suite, line 3: move 3: .*E5"),
        ("E5 K10", "suite, line 1: move 2: 'K10' is not a move on a 9x9 board"),
        ("E5 pass pass", "line 1: move 3 ends the game"),
        ("# handicap 2\nE5", "line 2: .* has handicap 2"),
        ("# nothing\n", "suite holds no openings"),
        ("(;SZ[9];B[ee])(;SZ[9];B[ee];W[ee])", "suite, game 2: move 2"),
        ("(;SZ[9];B[ee];W[cc];W[dd])", "game 1: move 3: White plays out of turn"),
        ("(;SZ[9];B[ee];W[zz])", r"game 1: .*\[zz\]"),
        ("(;SZ[9];B[ee])(;SZ[9];B[ee", "game 2"),
        ("(;SZ[13];B[ee])", "game 1: .* has size 13"),
        ("# komi = five\nE5", "line 1: cannot read the komi"),
        ("# size 9x13\nE5", "line 1: cannot read the size"),
        ("# Made at komi 7\n# and tried at komi 6\nE5", "disagree on the komi"),
        ("(;SZ[9]AB[ab][ba]AW[aa][ee]PL[B])", "cannot be set up"),
        ("(;SZ[9]AB[aa][ee]AW[ab][ba]PL[B])", "cannot be set up"),
        ("(;SZ[9];B[ee];AW[cc];W[dd])", "edited"),
        ("(;SZ[9]AB[ee]PL[B])", "needs a stone"),
        ("(;SZ[9])", "game 1: it has no moves"),
    ],
)
def test_a_bad_opening_is_named(text, message):
    Path("suite").write_text(text)
    with pytest.raises(AutobookError, match=message):
        lines_at("suite")


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("# komi = 5.5", Settings(komi=5.5)),
        ("#Komi: 5,5 (area scoring)", Settings(komi=5.5)),
        ("size 13x13\nhandicap = 2", Settings(13, 0.5, handicap=2)),
        ("## Board size: 13 × 13, komi -3; Japanese rules", Settings(13, -3, "japanese")),
        ("# komi 7, size 13, rules=Tromp Taylor", Settings(13, 7, "tromp-taylor")),
        ("# SZ[13] KM[6½] HA[3]", Settings(13, 6.5, handicap=3)),
        ("# Openings for 19x19 with 6.5 komi", Settings(19, 6.5)),
        ("# Uneven at komi 6, in a sample of size 10\n# komi 7", Settings(komi=7)),
        ("# Rules of thumb: size matters here\n# Handicap openings", NINE),
    ],
)
def test_a_header_as_people_spell_it(header, settings):
    Path("suite").write_text(f"{header}\nE5 C3  # bad at komi 9\n", encoding="utf-8")
    assert choose_settings(MatchOptions(), [], read_suite(Path("suite"))) == settings


def test_an_sgf_suites_rules_are_the_matchs_and_are_never_dropped_in_silence():
    def rules(name, **options):
        Path("suite").write_text(f"(;SZ[9]RU[{name}];B[ee])")
        return choose_settings(MatchOptions(**options), [], read_suite(Path("suite"))).rules

    assert (rules("Japanese"), rules("AGA", any_komi=True)) == ("japanese", "chinese")
    for name, options in (("AGA", {}), ("Japanese", {"rules": "cgos"})):
        with pytest.raises(AutobookError, match=f"(?i)game 1 has rules {name}, but"):
            rules(name, **options)


@pytest.mark.parametrize(
    ("setup", "moves"),
    [
        ("AB[ff][fc]AW[cc][df]PL[B]", "F4 D4 F7 C7"),
        ("AB[ff][fc]AW[cc][df]PL[W]", "F4 D4 pass C7 F7"),
        ("AB[ff][fc]AW[cc]", "F4 C7 F7"),
        ("AB[ff:hf][fc]AW[cc][df]PL[B]", "F4 D4 G4 pass H4 pass F7 C7"),
        ("AB[ff]AW[cc][df];W[ee]", "pass D4 pass C7 F4 E5"),
        ("AB[ff][fc]PL[W]", "F4 pass F7"),
    ],
)
def test_a_set_up_position_becomes_a_line(setup, moves):
    Path("suite").write_text(f"(;SZ[9]{setup})")
    assert lines_at("suite") == [line(moves)]


def test_gogui_twogtp_plays_each_written_opening():
    command = [named_by("AUTOBOOK_TWOGTP"), "-black", gnugo(), "-white", gnugo(), "-auto"]
    write_folder(NINE, LINES)
    Path("played").mkdir()
    options = "-size 9 -komi 7.5 -games 3 -maxmoves 6 -openings suite -sgffile played/game"
    subprocess.run([*command, *options.split()], check=True, timeout=120)
    played = lines_at("played")
    assert [game[: len(opening)] for game, opening in zip(played, LINES, strict=True)] == LINES


@pytest.mark.parametrize("name", ["9x9-komi-7", "9x9-komi-7.5", "13x13-komi-7.5", "19x19-komi-7.5"])
def test_each_shipped_suite_has_500_different_positions(name):
    settings = Settings(int(name.partition("x")[0]), float(name.rpartition("-")[2]))
    suite = read_suite(ROOT / "books" / "openings" / f"{name}.txt")
    assert {opening.komi for opening in suite} == {settings.komi}
    assert len({settings.position(opening.line(settings)).key for opening in suite}) == 500
    assert len(suite) == 500
