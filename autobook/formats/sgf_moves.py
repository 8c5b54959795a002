"""SGF's points: stones that are set up, and moves that are played."""

from functools import cache

from sgfmill import sgf_properties

from autobook.errors import RecordError
from autobook.formats.sgf_nodes import Properties
from autobook.go.grid import BLACK, PASS, WHITE, grid_of


@cache
def _points(size: int) -> dict[bytes, int]:
    spelled = {
        sgf_properties.serialise_go_point(divmod(point, size), size): point
        for point in grid_of(size).points
    }
    return spelled | {b"": PASS, b"tt": PASS, b"pass": PASS}


def _plain(raw: bytes) -> bytes:
    return b"".join(raw.split()).lower()


def _off_the_board(size: int, raw: bytes) -> RecordError:
    where = raw[:20].decode(errors="replace")
    return RecordError("illegal move", f"[{where}] is not on a {size}x{size} board")


def read_stones(size: int, values: list[bytes]) -> set[int]:
    """Points, or rectangles written `aa:cc`."""
    listed = [value for value in map(_plain, values) if _points(size).get(value) != PASS]
    if not listed:
        return set()
    try:
        cells = sgf_properties.Presenter(size, "UTF-8").interpret("AB", listed)
    except ValueError:
        raise _off_the_board(size, b"][".join(listed)) from None
    return {row * size + column for row, column in cells}


def read_turns(
    size: int, nodes: list[Properties]
) -> tuple[list[tuple[int, int]], RecordError | None]:
    """Colours and moves up to the first that is unreadable, and why that one is."""
    turns: list[tuple[int, int]] = []
    points, edited = _points(size), False
    for node in nodes:
        for name, values in node.items():
            if name == "B" or name == "W":
                if edited:
                    raise RecordError(
                        "set-up position", f"the board is edited at move {len(turns)}"
                    )
                for raw in values:
                    move = points.get(raw)
                    if move is None and (move := points.get(_plain(raw))) is None:
                        return turns, _off_the_board(size, raw)
                    turns.append((WHITE if name == "W" else BLACK, move))
            elif name in ("AB", "AW", "AE") and node is not nodes[0]:
                edited = True
    return turns, None
