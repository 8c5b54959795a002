import ast
import json
import lzma
import re
import tarfile
from random import Random

import pytest

from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats import katago_book
from autobook.formats.katago_book import BookPosition, FurtherLine
from autobook.go.grid import BLACK, PASS, WHITE
from autobook.go.position import EMPTY
from autobook.importing.katago_books import MAX_NODE_BYTES, is_katago_book, open_katago_book
from tests.support import DATA

PAGES, KATABOOK = DATA / "katago-book/pages.tar.xz", DATA / "katago-book/4x4.katabook.xz"
SETTINGS = Settings(4, 2, "tromp-taylor", depth=100)
TEXT = lzma.decompress(KATABOOK.read_bytes()).decode()


def read(path, settings=SETTINGS):
    with open_katago_book(path) as book:
        return list(book.positions(settings))


def positions(items):
    return [item for item in items if isinstance(item, BookPosition)]


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(PAGES) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "html"


def browse(folder, line, size):
    """The page that a reader reaches by clicking these moves, and our points for its own."""

    def constant(name):
        return ast.literal_eval(re.search(rf"const {name} = (.*);", path.read_text("ascii"))[1])

    def turned(index, symmetry):
        y, x = divmod(index, size)
        y, x = size - 1 - y if symmetry & 1 else y, size - 1 - x if symmetry & 2 else x
        return x * size + y if symmetry & 4 else y * size + x

    path, cells = folder / "root/root.html", range(size * size)
    ours = [*(turned(index, 1) for index in cells), PASS]
    for move in line:
        link, symmetry = (constant(name)[ours.index(move)] for name in ("links", "linkSyms"))
        path, ours = folder / link[3:], [*(ours[turned(index, symmetry)] for index in cells), PASS]
    return constant("board"), constant("moves"), ours


def check_against_pages(items, folder, settings, symmetries):
    """Returns how many first-ranked moves were compared."""
    by_key = {settings.position(found.line).key: found for found in positions(items)}
    compared = 0
    for number, item in enumerate(items):
        for symmetry in symmetries(number):
            line = tuple(symmetry[move] for move in item.line)
            here = settings.game(line).position
            board, rows, ours = browse(folder, line, settings.size)
            assert [here.board[p] for p in ours[:-1]] == [(EMPTY, BLACK, WHITE)[c] for c in board]
            found, top = by_key[here.key], rows[0]
            if top.get("move") != "other" and (found is item or found.moves):
                x, y = top.get("xy", [(0, settings.size)])[0]
                best = max(found.rates, key=found.rates.get)
                ranked = here.identify(ours[y * settings.size + x])
                assert settings.position(found.line).identify(best) == ranked
                sign = 1 if here.to_move == WHITE else -1
                assert found.moves[0].win_rate == pytest.approx(
                    (1 + sign * top["wl"]) / 2, abs=1e-4
                )
                compared += 1
    return compared


def test_the_best_rate_is_the_pages_first_move_in_any_orientation_and_order(folder):
    items = read(KATABOOK)
    assert sum(isinstance(item, FurtherLine) for item in items) > 5
    assert any(
        max(m.win_rate for m in p.moves) > p.moves[0].win_rate for p in positions(items) if p.moves
    )
    turns = SETTINGS.symmetries
    assert check_against_pages(items, folder, SETTINGS, lambda number: [turns[number % 8]]) > 40


def test_both_forms_agree_whether_packed_or_not(folder):
    from_file, from_pages = read(KATABOOK), read(PAGES)
    assert read(folder) == from_pages
    assert [(type(i), i.line) for i in from_file] == [(type(i), i.line) for i in from_pages]
    for ours, theirs in zip(positions(from_file), positions(from_pages), strict=True):
        assert list(ours.weights) == list(theirs.weights)
        assert ours.weights == pytest.approx(theirs.weights, abs=0.001)
        assert ours.rates == pytest.approx(theirs.rates, abs=0.0002)
        assert ours.win_rate == pytest.approx(theirs.win_rate, abs=0.0001)
        assert ours.lead == pytest.approx(theirs.lead, abs=0.01)
        assert ours.visits == theirs.visits
        for move, same in zip(ours.moves, theirs.moves, strict=True):
            assert (move.error or 0) == pytest.approx(same.error or 0, abs=0.0001)


def test_lines_are_canonical_and_follow_their_parents_down_to_the_depth():
    items = read(PAGES, Settings(4, 2, "chinese", depth=5))
    lines = [item.line for item in items]
    assert max(map(len, lines)) == 5
    assert all(line[:-1] in lines[: number + 1] for number, line in enumerate(lines))
    assert lines == [SETTINGS.canonical(line) for line in lines]
    keys = [SETTINGS.position(item.line).key for item in positions(items)]
    assert sorted(keys) == sorted({SETTINGS.position(line).key for line in lines})
    # The four central points are one move, which has nearly all the policy.
    assert 0.9 < items[0].moves[0].policy <= sum(items[0].weights.values()) <= 1.001


def test_each_form_is_recognised_and_says_its_settings(folder):
    for path in (KATABOOK, PAGES, folder):
        assert is_katago_book(path)
        with open_katago_book(path) as book:
            assert book.header[:3] == (4, 2, "tromp-taylor")
    (folder / "book.js").unlink()
    with open_katago_book(folder) as book:
        assert book.header == (4, None, None, "")
        with pytest.raises(AutobookError, match="KataGo's book has size 4"):
            next(book.positions(Settings(9)))
    assert not is_katago_book(DATA / "sgf-dialects/web-page.sgf")
    assert not is_katago_book(DATA / "sgf-dialects")


def chain_of(moves, path, last_leads_to=None):
    """A book of one line."""
    header = TEXT.partition("\n")[0]
    entries = []
    for node in range(len(moves) + (last_leads_to is None)):
        child = node + 1 if node + 1 < len(moves) or last_leads_to is None else last_leads_to
        links = [{"m": move, "id": child, "sym": 0, "rP": 0.5} for move in moves[node : node + 1]]
        figures = dict.fromkeys(("wl", "wlE", "sM", "ssM", "sE", "sStd"), 0)
        entry = {"id": node, "pla": "BW"[node % 2], "syms": [0], "mvs": links, "maxP": 0.1, "v": 1}
        entries.append(json.dumps(entry | figures))
    lines = [header, str(len(entries)), *["0" * 64] * len(entries), *entries]
    path.write_text("\r\n".join(lines), "utf-8-sig", newline="")
    return path


def test_a_move_that_the_settings_forbid_is_left_out(tmp_path):
    suicide = ["A1", "A2", "D4", "B2", "D3", "C1", "B1"]
    path = chain_of(suicide, tmp_path / "b")
    assert len(read(path)) == 8
    found = read(path, Settings(4, 2, "chinese"))
    assert (len(found), found[-1].moves) == (7, ())


def test_a_cycle_ends(tmp_path):
    assert len(read(chain_of(["A1", "B2", "C3"], tmp_path / "b", last_leads_to=1))) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT[:900], "line 1"),
        (TEXT[:3000], "cut short"),
        (TEXT[:-30], "truncated"),
        (TEXT[: TEXT.rindex('{"cEx')], "cut short, with"),
        (TEXT.replace('"id":1,"maxP"', '"id":2,"maxP"'), "out of order"),
        (TEXT.replace('"m":"C3"', '"m":"Z9"'), "'Z9'"),
        (TEXT.replace('"pla":"W"', '"pla":"B"'), "damaged"),
        (TEXT.replace('"version":2', '"version":9'), "version 9"),
        (TEXT.replace('"xSize":4', '"xSize":5'), "5x4"),
        (TEXT.replace('"stones":".', '"stones":"X'), "empty board"),
        (TEXT + " " * (MAX_NODE_BYTES + 1), "too large"),
        ("(;B[aa])", "not a KataGo book"),
    ],
    ids=range(12),
)
def test_a_faulty_file_is_refused_with_the_cause(text, cause, tmp_path):
    (tmp_path / "b.katabook").write_text(text, "ascii")
    with pytest.raises(RecordError, match=cause):
        read(tmp_path / "b.katabook")


def test_faulty_pages_are_refused_with_the_cause(folder, tmp_path):
    (tmp_path / "cut.tar.xz").write_bytes(PAGES.read_bytes()[:-2000])
    with pytest.raises(RecordError, match="ended before"):
        read(tmp_path / "cut.tar.xz")
    root = folder / "root/root.html"
    text = root.read_text("ascii")
    child = folder / re.search(r"\d:'\.\./([^']+)'", text)[1]
    page = child.read_text("ascii")
    child.write_text(page.replace("board = [0", "board = [2"), "ascii")
    with pytest.raises(RecordError, match="is another one"):
        read(folder)
    child.write_text(page[: page.index("'wl'")], "ascii")
    with pytest.raises(RecordError, match=f"{child.name}: the page is cut short"):
        read(folder)
    child.unlink()
    with pytest.raises(RecordError, match="missing or damaged: 1"):
        read(folder)


def test_fuzzed_pages_are_read_or_refused(folder):
    rng, outcomes = Random(0), set()
    page = (folder / "root/root.html").read_bytes()
    for _ in range(500):
        at = rng.randrange(len(page))
        changed = page[:at] + rng.choice([b"", b"9", b"-", b"'", b"]", b"\xff"]) + page[at + 1 :]
        try:
            start = katago_book.Arrival.start(SETTINGS, 0)
            outcomes.add(
                type(katago_book.visit(SETTINGS, start, katago_book.read_page(changed))[0])
            )
        except RecordError:
            outcomes.add(RecordError)
    assert outcomes == {BookPosition, RecordError}
