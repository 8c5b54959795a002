import contextlib
import pickle
import re
import shlex
import subprocess
import tracemalloc
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autobook.book.repertoire import Entry, Repertoire, Replayer
from autobook.book.settings import Settings
from autobook.errors import AutobookError, IllegalMoveError
from autobook.formats import fbook
from autobook.reading.books import load_fbook
from tests.support import FIVE, NINE, line, named_by, random_line

TEXT = "9 | E5\n9 E5 | C3 C4\n"


def load(data, **wanted):
    Path("book").write_bytes(data)
    return load_fbook(Path("book"), wanted)


def entries(data):
    book = fbook.Fbook("book", data)
    rows = [row for row in book.rows() if (row.size, row.handicap) == (9, 0)]
    return [book.entry(Replayer(NINE), row)[1] for row in rows]


@pytest.fixture(autouse=True, scope="module")
def _in_a_scratch_folder(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("fbooks")):
        yield


def as_pachi_loads(text):
    """Board to reply, by the four transformations that Pachi 12.90 really applies."""
    table, cells = {}, [divmod(point, 9) for point in range(81)]
    turns = [
        lambda r, c: (r, c),
        lambda r, c: (8 - r, c),
        lambda r, c: (r, 8 - c),
        lambda r, c: (c, r),
    ]
    for entry in entries(text.encode()):
        for turn in turns:
            *moves, reply = (cells.index(turn(*cells[m])) for m in (*entry.line, entry.replies[0]))
            table[NINE.position(tuple(moves)).board] = reply
    return table


@given(st.integers(), st.integers(0, 6))
def test_pachi_finds_every_orientation_and_fuego_gets_one_line(seed, length):
    *moves, reply = random_line(NINE, Random(seed), length + 1)
    book = Repertoire(NINE, [Entry(tuple(moves), (reply,))])
    text = fbook.for_pachi(book)
    assert re.fullmatch(r"(9( [A-J]\d)* \| [A-J]\d\n){1,4}", text)
    for symmetry in NINE.symmetries:
        position = NINE.position(tuple(symmetry[move] for move in moves))
        found = as_pachi_loads(text)[position.board]
        assert position.identify(found) == NINE.position(tuple(moves)).identify(reply)
    assert fbook.for_fuego(Repertoire(NINE, entries(text.encode()))).count("\n") == 1


def test_moves_that_would_abort_pachi_are_not_held():
    position = FIVE.position(line("B4 C4 A3 D3 B2 C2 E5 B3", FIVE))
    held = [fbook.holds(FIVE, position, move) for move in line("C3 pass E1", FIVE)]
    assert held == [False, False, True]


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
        TEXT.encode() + b"\x1a",
        TEXT.lower().replace(" ", "\t ").strip().encode(),
        f"# né\n\n{TEXT}13 | G7\n9/2 | E5\n".encode("latin-1"),
        b" | E5\n E5 | C3 C4 # the shell original names no size\n",
    ],
)
def test_files_as_people_save_them(data):
    assert list(load(data)[0]) == [Entry((), line("E5")), Entry(line("E5"), line("C3 C4"))]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("9 E5 | E5", "E5 is occupied"),
        ("9 E5 E5 | C3", "E5 is occupied"),
        ("9 E5 | Z9", "'Z9' is not a move"),
        ("9 E5 C3", "expected"),
        ("25 | E5", "size must be"),
    ],
)
def test_a_wrong_line_is_named(wrong, cause):
    with pytest.raises(AutobookError, match=f"book line 3: {cause}"):
        load(f"{TEXT}{wrong}\n".encode())


@pytest.mark.parametrize("write", [fbook.for_pachi, fbook.for_fuego])
@pytest.mark.parametrize(
    "settings", [NINE, Settings(komi=7), Settings(9, 7, "cgos"), Settings(5, -0.5, "japanese")]
)
def test_an_export_is_read_at_its_own_settings(write, settings):
    text = write(Repertoire(settings, [Entry((), line("C3", settings))]))
    from_powershell = text.replace("\n", "\r\n").encode("utf-16")
    for data in (text.encode(), from_powershell):
        assert [(book.settings, len(book)) for book in load(data)] == [(settings, 1)]


def test_a_statement_holds_for_its_size_and_options_describe_the_rest():
    joined = b"# rules cgos komi 7 size 9\n9 | E5\n13 | G7\n"
    assert [book.settings for book in load(joined, komi=6.5)] == [
        Settings(9, 7, "cgos"),
        Settings(13, 6.5),
    ]
    with pytest.raises(AutobookError, match="line 4: an earlier line states"):
        load(joined + b"# rules cgos komi 6 size 9\n")


def test_sizes_come_default_first_and_then_commonest():
    data = b"5 | C3\n13 | G7\n13 G7 | D4\n9 | E5\n"
    assert [book.settings.size for book in load(data)] == [9, 13, 5]
    (book,) = pickle.loads(pickle.dumps(load(data, size=5)))
    assert book.reply(FIVE.game(), Random(0)) == line("C3", FIVE)[0]


def test_replies_follow_the_board_into_every_orientation():
    (book,) = load(b"9 C4 G6 | D7 A2\n")
    for symmetry in NINE.symmetries:
        turned = tuple(symmetry[move] for move in line("C4 G6 D7 A2"))
        assert book.replies(NINE.game(turned[:2])) == turned[2:]
        assert book.reply(NINE.game(turned[:2]), Random(0)) == turned[2]


@pytest.mark.parametrize("text", ["9 E5 C3 G7 | C7\n", "E5 "])
def test_parsing_takes_little_more_memory_than_the_file(text):
    data = text.encode() * (300_000 // len(text)) + b"| A1"
    book = fbook.Fbook("book", data)
    tracemalloc.start()
    assert sum(1 for _ in book.rows()) == data.count(b"|")
    held = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert held < 6 * len(data)


@pytest.mark.parametrize(
    "settings",
    [
        Settings(3),
        Settings(4, rules="tromp-taylor"),
        Settings(4, rules="nogo"),
        Settings(handicap=2),
    ],
)
def test_the_replayer_agrees_with_playing_move_by_move(settings):
    rng, replayer, refused = Random(0), Replayer(settings), 0
    moves = [*settings.grid.points, -1]
    for _ in range(25):
        played = ()
        for move in rng.choices(moves, k=60):
            key = settings.position(played).key
            if settings.ruleset.is_legal(settings.position(played), move):
                assert replayer.key(played, (move,)) == replayer.key(played) == key
                played += (move,)
                continue
            refused += 1
            for wrong in ((played, (move,)), ((*played, move), ())):
                with pytest.raises(IllegalMoveError):
                    replayer.key(*wrong)
    assert refused > 50


def test_fuego_gets_no_suicide():
    settings, moves = Settings(5, rules="tromp-taylor"), "A1 A2 E5 B2 E4 C1"

    def exported(replies):
        entry = Entry(line(moves, FIVE), line(replies, FIVE))
        return fbook.for_fuego(Repertoire(settings, [entry]))

    assert exported("B1 C3").splitlines()[1:] == [f"5 {moves} | C3"]
    assert exported("B1") == ""


def test_fuego_gets_no_repetition():
    two = Settings(2)
    cycle = line("A1 B2 B1 A2 A1 B1 A1", two)
    assert two.position(cycle).board == two.position(cycle[:1]).board
    for entry in (Entry(cycle[:-1], cycle[-1:]), Entry(cycle, line("B2", two))):
        assert fbook.for_fuego(Repertoire(two, [entry])) == ""


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_real_fuego_loads_whatever_a_book_holds(size):
    fuego = named_by("AUTOBOOK_FUEGO")
    settings, rng, held = Settings(size, rules="tromp-taylor"), Random(size), []
    for _ in range(60):
        moves = ()
        while len(moves) < 40:
            legal = settings.ruleset.legal_moves(settings.position(moves))
            held.append(Entry(moves, tuple(legal)))
            moves += (rng.choice(legal[:-1] or legal),)
    text = fbook.for_fuego(Repertoire(settings, held))
    Path("fuego.dat").write_text(text)
    done = subprocess.run(
        shlex.split(fuego), input="book_load fuego.dat\nbook_info\n", capture_output=True, text=True
    )
    assert re.search(rf"NuBasic\s+{text.count('|')}\n", done.stdout), done.stdout


def test_fuzzed_files_are_read_or_refused():
    rng, read = Random(2), 0
    for _ in range(400):
        data = bytearray(TEXT.encode())
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(3)] = bytes(rng.choices(b"|9/ \n#EZ05\0\xff", k=2))
        with contextlib.suppress(AutobookError):
            read += len(entries(bytes(data)))
    assert 0 < read < 800
