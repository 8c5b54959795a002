import subprocess
from xml.etree import ElementTree

import pytest
from sgfmill import sgf

from autobook.book.records import Played
from tests.support import NINE, games_after, line, program, run, snapshot, write_book

NAME = '</script><img src=x onerror=alert(1)> "q" [red]\\N &amp; {{data}} \\'
PLAYERS = {"black": NAME, "white": "\x1b[2Jother"}


@pytest.fixture
def book(book):
    records = games_after("C4 G6 F3", 14, 6, **PLAYERS) + games_after("E5", 3, 9, **PLAYERS)
    records += [Played(str(n), line("A1 B1 E5 A2 pass pass"), "W+1") for n in range(6)]
    return write_book(book, NINE, records)


def test_names_stay_text_in_the_terminal_and_in_sgf(book):
    text = run("status", book).stdout
    assert NAME in text
    assert "\x1b" not in text
    assert NAME in sgf.Sgf_game.from_string(
        run("export", book, "--format", "sgf").stdout
    ).get_root().get("C")


def test_no_output_replaces_a_file_of_the_book_or_an_earlier_game(book, tmp_path):
    before, log = snapshot(book), next((book / "games").iterdir())
    for command, flag, path in [
        ("export", "-o", log),
        ("games", "-o", book / "book.json"),
        ("games", "--split", book / "games"),
    ]:
        assert "belongs to the book" in run(command, book, flag, path, status=1).stderr
    assert snapshot(book) == before
    (folder := tmp_path / "split").mkdir()
    (folder / "000002.sgf").write_text("mine")
    assert "000002.sgf" in run("games", book, "--split", folder, status=1).stderr
    assert list(snapshot(folder).values()) == [b"mine"]


def test_options_that_a_format_ignores_are_refused(book):
    for options in (["--line", "E5"], ["--format", "sgf", "--positions", 5], ["--by-results"]):
        assert "does not apply" in run("export", book, *options, status=2).stderr


def drawn(book, *options):
    source = run("export", book, "--format", "dot", *options).stdout
    done = subprocess.run([program("dot"), "-Tsvg"], input=source, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    texts = ElementTree.fromstring(done.stdout).findall(".//{*}text")
    return source, [text.text.replace("\xa0", " ") for text in texts]


def test_graphviz_draws_the_tree(book):
    source, texts = drawn(book, "--min-games", 4)
    assert texts[0].startswith(NAME)
    assert {"Black D3 ★", "games 20   Black wins 70% of 20", "White pass"} <= set(texts)
    assert source.count("doubleoctagon") == 1
    assert min(int(text.split()[1]) for text in texts if text.startswith("games")) >= 4
    assert drawn(book)[0].count("->") == 39
    assert [
        t for t in drawn(book, "--line", "g6", "--depth", 1)[1] if t[:6] in ("White ", "Black ")
    ] == ["White C4"]
