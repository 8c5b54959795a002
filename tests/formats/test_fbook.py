import contextlib
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autobook.book.repertoire import Entry, Repertoire
from autobook.errors import AutobookError
from autobook.formats import fbook
from tests.support import FIVE, NINE, line, random_line

TEXT = "9 | E5\n9 E5 | C3 C4\n"


def entries(data, settings=NINE):
    book = fbook.Fbook("book", data)
    assert not book.unreadable
    return [book.entry(settings, row) for row in book.rows_for(settings)]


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
        TEXT.lower().replace(" ", "\t ").strip().encode(),
        f"# né\n\n{TEXT}13 | G7\n9/2 | E5\n".encode("latin-1"),
        b" | E5\n E5 | C3 C4 # the shell original names no size\n",
    ],
)
def test_files_as_people_save_them(data):
    assert entries(data) == [Entry((), line("E5")), Entry(line("E5"), line("C3 C4"))]


def test_a_wrong_line_is_named():
    with pytest.raises(AutobookError, match="book line 3: E5 is occupied"):
        entries(f"{TEXT}9 E5 | E5\n".encode())
    assert "line 3" in fbook.Fbook("book", f"{TEXT}9 E5 C3\n".encode()).unreadable[0]


def test_fuzzed_files_are_read_or_refused():
    rng, read = Random(2), 0
    for _ in range(3000):
        data = bytearray(TEXT.encode())
        at = rng.randrange(len(data))
        data[at : at + rng.randrange(3)] = bytes(rng.choices(b"|9/ \n#EZ05\0\xff", k=2))
        with contextlib.suppress(AutobookError):
            book = fbook.Fbook("book", bytes(data))
            read += len([book.entry(NINE, row) for row in book.rows_for(NINE)])
    assert 0 < read < 6000
