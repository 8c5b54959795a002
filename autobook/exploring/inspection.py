"""`status` and `show`: the index's figures, joined to the tree's games in flight."""

from autobook.errors import DamagedError
from autobook.exploring.explorer import Explorer
from autobook.exploring.position_report import PositionReport
from autobook.go.grid import Line
from autobook.model.playing import Chooser
from autobook.reading.status import Status
from autobook.store.reader import Reader


def status_of(book: Reader) -> Status:
    status, root = Status.of(book, book.overview), book.tree_root()
    status.nodes, status.in_flight = root.total.nodes, len(book.folder.live(root.reservations))
    return status


def games_in_flight(book: Reader) -> list[Line]:
    try:
        return list(book.folder.live(book.folder.read(()).reservations).values())
    except DamagedError:
        return []


def look(book: Reader, line: Line) -> PositionReport:
    return Explorer(Chooser(book), games_in_flight(book)).follow(line)
