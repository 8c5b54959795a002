import gzip
import io
import re
import tarfile
import zipfile
from pathlib import Path
from random import Random

import pytest
from sgfmill import sgf

from autobook.book.settings import Settings
from autobook.formats.sgf_write import game_text, root_node
from autobook.reading.books import load_fbook
from tests.learning.support import saved
from tests.support import (
    DATA,
    NINE,
    assert_sound,
    fake,
    line,
    random_line,
    run,
    run_json,
    snapshot,
    third_party,
)  # fmt: skip


@pytest.fixture(autouse=True)
def _keep_reports_here(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def record(moves, settings=NINE, **properties):
    moves = line(moves, settings) if isinstance(moves, str) else moves
    return game_text(settings, moves, root_node(settings, {"RE": "B+R", **properties}.items()))


def imported(book, *records, options=(), **keywords):
    Path("games.sgf").write_text("".join(records))
    return run_json("import", "games.sgf", book, *options, **keywords)


def zipped(**files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_folders_and_archives_and_a_second_run(book):
    games = [record(f"E5 {vertex}").encode() for vertex in ("A1", "B1", "C1", "D1", "E1")]
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/ONE.SGF").write_bytes(games[0])
    Path("in/two.sgf.gz").write_bytes(gzip.compress(games[1]))
    Path("in/.DS_Store").write_bytes(b"\0")
    Path("in/broken.zip").write_bytes(zipped(**{"x.sgf": games[0]})[:40])
    inner = zipped(**{"../four.sgf": games[3], "__MACOSX/._four.sgf": b"\0", "notes.txt": b""})
    with tarfile.open("in/three.tar.gz", "w:gz") as archive:
        for name, content in (("./three.sgf", games[2]), ("inner.zip", inner), ("5.sgf", games[4])):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    first = run_json("import", "in", book)
    assert (first["imported"], first["reasons"]) == (
        5,
        {"unreadable file": 1, "not a record by its name": 1},
    )
    assert "broken.zip" in Path(first["report"]).read_text()
    before = snapshot(book)
    assert run_json("import", "in", book)["duplicates"] == assert_sound(book) == 5
    assert snapshot(book) == before


def test_the_summary_names_each_cause_once(book):
    Path("in").mkdir()
    Path("in/game.sgf").write_text(record("E5"))
    Path("in/notes.txt").write_text("round 1")
    Path("in/games.rar.gz").write_bytes(b"Rar!")
    done = run("import", "in", book)
    lines = [each.strip() for each in (done.stdout + done.stderr).splitlines()]
    assert "1 not a record by its name at in/notes.txt" in lines
    assert "1 unreadable file at in/games.rar.gz: unpack this RAR archive first" in lines


def test_archives_past_the_limits_are_refused_and_the_rest_is_read(book):
    nested = record("E5").encode()
    for level in range(5):
        nested = zipped(**{"x.zip" if level else "x.sgf": nested})
    Path("nested.zip").write_bytes(nested)
    Path("bomb.sgf.gz").write_bytes(gzip.compress(gzip.compress(b" " * (1 << 24)) * 100))
    Path("good.sgf").write_text(record("D4"))
    report = run_json("import", ".", book)
    assert (report["imported"], report["reasons"]) == (1, {"too large": 2})


def test_duplicates_in_any_orientation_or_cut_short(book):
    long = random_line(NINE, Random(0), 80)
    mirrored = tuple(NINE.symmetries[5][move] for move in long)
    ending = random_line(NINE, Random(1), 80, long[:75])
    copies = (
        record(mirrored, PB="renamed"),
        record(long[:76]),
        record((*long, -1, -1)),
        record("E5 G7"),
    )
    report = imported(book, record(long), record(ending), record("E5 C3"), record("E5 C4"), *copies)
    assert (report["imported"], report["duplicates"]) == (4, 4)


def test_filters(book):
    strong = {"BR": "3d", "WR": "1p"}
    report = imported(
        book,
        record("E5 C3 G7", **strong),
        record("E5 C4 G7", BR="2d", WR="9p"),
        record("E5 C5 G7"),
        record("E5 D4", **strong),
        record("E5 D5 G7", KM="6.5", **strong),
        record("E5 D3 G7", KM="", **strong),
        record("E5 D3 G7", Settings(13), **strong),
        record("E5 D3 G6", Settings(handicap=2), **strong),
        record("E5 D3 G6", Settings(rules="nogo"), **strong),
        options=("--min-rank", "3d", "--min-moves", 3),
    )
    kinds = ["rank too low", "rank unknown", "too few moves", "another komi", "komi unknown"]
    kinds += ["another board size", "another handicap", "another game"]
    assert (report["imported"], report["reasons"]) == (1, dict.fromkeys(kinds, 1))


def test_go_records_stay_out_of_a_nogo_book(book):
    three = Settings(3, rules="nogo")
    ended = record(random_line(three, Random(0), 9), three, RU="Chinese", KM="7.5")
    games = record("B2", Settings(3)), record("A1", three), ended
    report = imported(book, *games, options=("--rules", "nogo"))
    assert (report["imported"], report["reasons"]) == (2, {"another game": 1})


def test_a_game_with_no_winner_counts_for_popularity_only(book):
    imported(book, record("E5 C3"), record("E5 C4", RE="Void"), record("E5 C5", RE="0"))
    (row,) = run_json("show", book)["moves"]
    assert (row["games"], row["wins"], row["win_rate"], row["engine_games"]) == (3, 1.5, 0.75, 0)


def test_a_new_book_takes_its_settings_from_the_records_and_can_be_built_on(book):
    imported(book, "(;SZ[13]KM[0.5]AB[dd][jj]RE[W+R];W[dj];B[jd])")
    run("build", fake(), fake(), book, "--games", 2)
    status = run_json("status", book)
    assert [status[key] for key in ("size", "komi", "handicap", "imported", "games")] == [
        13,
        0.5,
        2,
        1,
        3,
    ]


def test_a_report_replaces_nothing_and_is_checked_first(book):
    imported(book, record("E5"))
    Path("games.sgf").write_text(record("D4"))
    before = snapshot(book.parent)
    for report in ("games.sgf", next(book.glob("games/*")), "absent/report.txt", book):
        assert (
            "cannot write" in run("import", "games.sgf", book, "--report", report, status=1).stderr
        )
    assert snapshot(book.parent) == before


def test_an_imports_name_holds_no_folder(book, monkeypatch):
    home = saved(Path("someone/games.sgf"), record("E5")).parent.resolve()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    run("import", home, book)
    assert [source["name"] for source in run_json("sources", book)] == ["~"]


def test_nothing_usable_makes_no_book(book):
    assert "not SGF" in run("import", DATA / "sgf-dialects" / "web-page.sgf", book, status=1).stderr
    assert not book.exists()


@pytest.mark.parametrize("text", ["no record", "(;SZ[9]KM[65];B[ee])", "pas de partie, désolé"])
def test_encoding_is_advised_only_for_text_beyond_ascii(book, text):
    Path("game.sgf").write_bytes(text.encode())
    said = run("import", "game.sgf", book, status=1).stderr
    assert ("--encoding" in said) != text.isascii()


def test_an_fbooks_stated_komi_counts_as_a_games_does(book):
    Path("seven.fbook").write_text("99 # rules cgos komi 7 size 9\n9 | E5\n")
    said = run("import", "seven.fbook", book, "--komi", 7.5, status=1).stderr
    assert "another komi at seven.fbook: 7, not 7.5" in said
    run("import", "seven.fbook", "forced", "--komi", 7.5, "--any-komi")
    assert "cgos rules, komi 7)" in run("import", "seven.fbook", book).stderr
    Path("games.sgf").write_text(record("E5 C3", PB="us") + record("E5 C4", PB="us", KM="7"))
    reviewed = run_json("review", "seven.fbook", "games.sgf", "--as-engine", "us")["games"]
    assert [game["source"] for game in reviewed] == ["games.sgf, game 2"]


def test_a_wrong_charset_is_counted_and_encoding_overrides_it(book):
    text = "(;GM[1]SZ[9]CA[ISO-8859-1]KM[7.5]PB[柯洁]RE[白中盘胜];B[ee];W[cc])"
    Path("game.sgf").write_bytes(text.encode("gbk"))
    said = run("import", "game.sgf", book, status=1).stderr
    assert "1 unreadable result" in said
    assert "--encoding" in said
    said = run("import", "game.sgf", book, "--encoding", "hex", status=1).stderr
    assert "'hex' is not a known charset" in said
    run("import", "game.sgf", book, "--encoding", "gbk")
    assert re.search(r"PB\[柯洁\].*RE\[W\+R\]", run("games", book).stdout, re.DOTALL)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_fbook_is_known_by_its_lines_and_a_wrong_one_is_named(book, encoding):
    Path("book.dat").write_text("9 | E5\n9 E5 | E5\n9 E5\n5 | C3\n", encoding)
    report = run_json("import", "book.dat", book)
    assert (report["positions"], report["skipped"]) == (1, 3)
    assert re.findall(r"line (\d):", Path(report["report"]).read_text())[-3:] == ["2", "3", "4"]


def test_a_books_games_come_back_as_sgf(book, tmp_path):
    run("build", fake(), fake(), book, "--games", 6)
    run("games", book, "--split", "games")
    assert run_json("import", "games", tmp_path / "copy")["imported"] == 6
    assert (book / "stats").read_text().split()[:2] == (
        tmp_path / "copy/stats"
    ).read_text().split()[:2]


def test_gnu_go_patterns_count_players_and_can_weigh_results(book):
    openings = {"E5": "abc", "D4": "dd", "F6": "e", "C3": "fff"}
    games = [
        record(f"{move} A{number} J{number + 3}", PB=player, RE="W+R" if move == "E5" else "B+R")
        for move, players in openings.items()
        for number, player in enumerate(players, 1)
    ]
    imported(book, *games)

    def values(*options):
        text = run("export", book, "--format", "gnugo", "--depth", 1, *options).stdout
        assert text.startswith("attribute_map value_only\n")
        assert text.count("|....*....|") == 1
        return [int(value) for value in re.findall(r"^:8,-,value\((\d+)\)$", text, re.MULTILINE)]

    assert values() == [3, 2]
    assert values("--min-players", 1) == [3, 2, 1]
    assert values("--min-percent", 70) == [3]
    assert values("--by-results") == [17, 29]
    run("export", book, "--format", "gnugo", "--min-position", 10, status=1)


def test_the_tree_as_sgf_variations(book):
    imported(book, record("E5 C3"), record("E5 G7 C4"), record("D4 F6", RE="W+R"))
    root = sgf.Sgf_game.from_string(run("export", book, "--format", "sgf").stdout).get_root()
    assert [child.get_move() for child in root] == [("b", (4, 4)), ("b", (3, 3))]
    assert "games 2, Black wins 100%" in root[0].get("C").splitlines()[0]


def test_professional_9x9_games(book):
    for _ in range(2):
        run("import", third_party("games/cwi-9x9.tar.gz"), book, "--size", 9, "--any-komi")
        assert assert_sound(book) == 517
        assert (book / "E5" / "stats").read_text().split()[1] == "188"


@pytest.mark.parametrize("size", [5, 9])
def test_fuegos_book_survives_import_and_export(book, size):
    settings, source = Settings(size), third_party("fuego-book.dat")

    def replies(path):
        (entries,) = load_fbook(path, {"size": size})
        found = [[settings.position(e.line).identify(move) for move in e.replies] for e in entries]
        return sorted(list(dict.fromkeys(each)) for each in found)

    run("import", source, book, "--size", size)
    run("export", book, "--format", "fuego", "-o", "exported")
    assert replies(Path("exported")) == replies(source)


def test_a_retired_import_can_be_replaced_under_its_own_name(book):
    fbook, games = Path("mine/a.fbook"), Path("mine/games.sgf")
    saved(fbook, "9 | E5\n9 E5 C3 | G7\n")
    saved(games, record("D4 F6"))
    run("import", "mine", book)
    run("sources", book, "--retire", "mine")
    saved(fbook, "9 | E5\n9 E5 C3 | G3\n")
    saved(games, record("D4 F6"), record("D4 F4"))
    counts = [run_json("import", "mine", book) for _ in range(2)]
    found = [(each["imported"], each["positions"], each["duplicates"]) for each in counts]
    assert found == [(1, 2, 1), (0, 0, 4)]
    assert run_json("show", book)["pick"] == "E5"
    (row,) = run_json("show", book, "E5", "C3")["moves"]
    assert "G3" in (row["move"], *row["same_as"])
    assert (run_json("status", book)["imported"], assert_sound(book)) == (1, 2)


def test_the_orientations_of_a_line_for_pachi_are_no_duplicates(book):
    Path("a.fbook").write_text("9 C4 | A2\n")
    run("import", "a.fbook", "first")
    run("export", "first", "-o", "b.fbook")
    counts = [run_json("import", "b.fbook", book)["duplicates"] for _ in range(2)]
    assert (Path("b.fbook").read_text().count("|") > 1, counts) == (True, [0, 1])


def test_a_limit_on_gnu_gos_positions_also_holds_for_popular_moves(book):
    games = [record(f"E5 C3 G7 {move}", PB=move, PW=move) for move in ("C7", "B7", "D7", "F3")]
    run("import", saved(Path("games.sgf"), *games), book)
    counts = [
        run("export", book, "--format", "gnugo", *limit).stdout.count("Pattern")
        for limit in ((), ("--positions", 1))
    ]
    assert counts == [3, 1]
