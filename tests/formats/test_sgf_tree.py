import io

import pytest

from autobook.book.settings import Settings
from autobook.errors import RecordError
from autobook.formats import sgf_split
from autobook.formats.sgf_tree import SgfTree
from autobook.go.grid import BLACK, WHITE

TREE = (
    "(;SZ[9]KM[7]C[mine [3d]](;B[ee];C[note](;W[cd];B[gd])(;W[ec](;B[gc])(;B[cc])))"
    "(;B[dd];W[ff])(;B[ee];W[gg]))"
)


def tree_of(text):
    return SgfTree(next(sgf_split.split_games(io.BytesIO(text.encode()))))


def choices(text, colours=(BLACK, WHITE), **settings):
    settings = Settings(**settings)
    return [
        str(found) if isinstance(found, RecordError) else "|".join(map(settings.grid.spell, found))
        for found in tree_of(text).choices(settings, colours)
    ]


def test_every_variation_is_read_in_the_files_order():
    assert tree_of(TREE).opening.komi == 7
    assert choices(TREE) == ["|E5 D6", "E5|C6 E7 G3", "E5 C6|G6", "E5 E7|G7 C7", "D6|F4"]
    assert choices(TREE, [WHITE]) == ["E5|C6 E7 G3", "D6|F4"]
    assert choices(TREE, [BLACK], depth=2) == ["|E5 D6"]


def test_a_variation_that_cannot_be_played_is_named_and_the_rest_is_read():
    text = "(;SZ[9];B[ee](;W[ee];B[aa])(;B[cc])(;AW[aa];W[bb])(;W[zz])(;W[cd];AE[ee];B[aa]))"
    assert choices(text) == [
        "|E5",
        "illegal move: after E5, E5 is occupied",
        "moves out of turn: after E5, Black plays",
        "set-up position: after E5, the board is edited",
        "illegal move: after E5, [zz] is not on a 9x9 board",
        "E5|C6",
        "set-up position: after E5 C6, the board is edited",
    ]


@pytest.mark.parametrize(
    "start", ["HA[2]AB[cg][gc]", "HA[2]", ";AB[cg];AB[gc]", "HA[2];B[cg];W[];B[gc]", ";B[cg];B[gc]"]
)
def test_handicap_forms(start):
    text = f"(;SZ[9]{start}(;W[gg];B[cc])(;W[ee]))"
    assert choices(text, handicap=2) == ["|G3 E5", "G3|C7"]
    with pytest.raises(RecordError, match="another handicap"):
        choices(text)


def test_moves_are_turned_with_the_handicap():
    assert choices("(;SZ[9]AB[cc][gg];W[cd])", handicap=2) == ["|C4"]


@pytest.mark.parametrize("start", ["AB[ee];W[cd]", "B[ee];W[cd]", ";B[ee]W[cd]"])
def test_first_moves_outside_their_own_nodes(start):
    assert choices(f"(;SZ[9]{start})") == ["|E5", "E5|C6"]


def test_deep_nesting_is_read_to_the_books_depth():
    assert choices("(;SZ[9]" + "(;C[]" * 5000 + ";B[ee];W[cd]" + ")" * 5001, depth=1) == ["|E5"]


def test_a_cut_or_huge_tree_is_refused(monkeypatch):
    with pytest.raises(RecordError, match="cut short"):
        tree_of("(;SZ[9](;B[ee])(;B[dd];W[f")
    monkeypatch.setattr(sgf_split, "MAX_TOKENS", 100)
    with pytest.raises(RecordError, match="too large"):
        tree_of("(;SZ[9]" + "(;B[ee])" * 40 + ")")
