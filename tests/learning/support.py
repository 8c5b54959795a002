"""Made-up records and books."""

from autobook.book.records import Steer
from autobook.go.grid import PASS
from tests.support import NINE, line, write_book


def nodes(moves, settings=NINE, after=""):
    size, text = settings.size, ""
    for ply, move in enumerate(line(moves, settings)):
        point = "" if move == PASS else chr(97 + move % size) + chr(96 + size - move // size)
        colour = "BW"[settings.mover(ply)]
        text += f";{colour}[{point}]" + after.format(colour)
    return text


def sgf(moves, result, black="us", white="them", settings=NINE):
    root = f"SZ[{settings.size}]KM[{settings.komi}]PB[{black}]PW[{white}]RE[{result}]"
    return f"(;GM[1]FF[4]{root}{nodes(moves, settings)})\n"


def saved(path, *texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(texts))
    return path


def pinned_book(path, *lines, settings=NINE, records=()):
    """A book that plays the last move of each line."""
    pins = [Steer(text, line(text, settings), "pin", 1) for text in lines]
    return write_book(path, settings, [*records, *pins])
