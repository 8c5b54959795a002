"""The fbook format of Pachi and Fuego: `SIZE MOVE ... | REPLY ...`, one position a line."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from autobook.book.repertoire import Entry, Repertoire
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.errors import AutobookError
from autobook.go.grid import PASS
from autobook.go.position import EMPTY, NO_KO, Position
from autobook.go.rules import CHINESE, RULES

#: Of the eight orientations Pachi tries only these: as written, two mirrors and a diagonal.
PACHI_SYMMETRIES = (0, 1, 2, 4)
#: Pachi loops for ever once its 2**20 slots are full, and a position takes up to eight.
PACHI_MAX_POSITIONS = 100_000
MAX_BYTES = 64 << 20
_RULES_COMMENT = re.compile(r"^\s*# rules (\S+)", re.MULTILINE)
_HEAD = re.compile(r"(\d{1,3})(?:/(\d))?")


def holds(settings: Settings, position: Position, move: int) -> bool:
    """Whether it is safe in a file for Pachi.

    Pachi aborts on a pass or a suicide. It also knows a position by its stones alone, so it
    would abort on a book move that some other order of moves makes an illegal ko capture.
    """
    if move == PASS:
        return False
    after = settings.ruleset.play(position, move)
    return after.board[move] != EMPTY and after.ko == NO_KO


def _loadable(repertoire: Repertoire) -> Iterator[tuple[Position, Entry]]:
    settings = repertoire.settings
    for entry in repertoire:
        position = settings.start
        for move in entry.line:
            position = settings.ruleset.play(position, move)
            if move == PASS or position.board[move] == EMPTY:
                break
        else:
            yield position, entry


def _text(settings: Settings, entry: Entry) -> str:
    names = settings.grid.names
    words = [
        str(settings.size),
        *(names[m] for m in entry.line),
        "|",
        *(names[m] for m in entry.replies),
    ]
    return " ".join(words) + "\n"


def for_fuego(repertoire: Repertoire) -> str:
    """One line a position: Fuego refuses a file that has one twice."""
    settings = repertoire.settings
    # Fuego tells positions apart by stones and turn, not by ko.
    lines: dict[object, str] = {}
    for position, entry in _loadable(repertoire):
        lines.setdefault(position._replace(ko=NO_KO).key, _text(settings, entry))
    return "".join(lines.values())


def for_pachi(repertoire: Repertoire) -> str:
    """Each line in as many orientations as Pachi needs to find all eight."""
    settings, lines = repertoire.settings, []
    if len(repertoire) > PACHI_MAX_POSITIONS:
        raise AutobookError(
            f"Pachi hangs on a book of {len(repertoire):,} positions; use --min-games or --depth "
            f"to get under {PACHI_MAX_POSITIONS:,}"
        )
    grid, found = settings.grid, set[bytes]()
    for position, entry in _loadable(repertoire):
        for symmetry, board in zip(grid.symmetries, grid.images(position.board), strict=True):
            if board not in found:
                images = grid.images(board)
                found.update(images[index] for index in PACHI_SYMMETRIES)
                turned = Entry(*(tuple(symmetry[move] for move in part) for part in entry))
                lines.append(_text(settings, turned))
    if lines and settings.ruleset.game != CHINESE.game:
        lines.insert(0, f"# rules {settings.rules}\n")
    return "".join(lines)


class Row(NamedTuple):
    number: int
    #: None in the shell original's export, which names no size.
    size: int | None
    handicap: int
    moves: list[str]
    replies: list[str]


class Fbook:
    """A file in either dialect, which may hold several sizes."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        if len(data) > MAX_BYTES:
            raise AutobookError(f"{name} is larger than an fbook's limit of {MAX_BYTES >> 20} MB")
        text = decode(data)
        declared = _RULES_COMMENT.search(text)
        #: Stated only by NoGo books.
        self.rules = declared[1] if declared and declared[1] in RULES else None
        self.rows: list[Row] = []
        self.unreadable: list[str] = []
        for number, line in enumerate(text.splitlines(), 1):
            before, bar, after = line.partition("#")[0].partition("|")
            moves, replies = before.split(), after.split()
            head = _HEAD.fullmatch(moves[0]) if moves else None
            if replies and head:
                self.rows.append(Row(number, int(head[1]), int(head[2] or 0), moves[1:], replies))
            elif replies:
                self.rows.append(Row(number, None, 0, moves, replies))
            elif moves or bar:
                self.unreadable.append(f"{name} line {number}: expected `SIZE MOVE ... | REPLY`")

    def sizes(self) -> list[int]:
        """Commonest first."""
        counts = Counter(row.size or Settings.size for row in self.rows)
        return [size for size, _ in counts.most_common()]

    def rows_for(self, settings: Settings) -> list[Row]:
        game = RULES[self.rules].game if self.rules else settings.ruleset.game
        if game != settings.ruleset.game:
            raise AutobookError(f"{self.name} is a {game} book, not a {settings.ruleset.game} one")
        wanted = settings.size, settings.handicap
        return [row for row in self.rows if (row.size or Settings.size, row.handicap) == wanted]

    def entry(self, settings: Settings, row: Row) -> Entry:
        try:
            if len(row.moves) > MAX_DEPTH:
                raise AutobookError(f"it is deeper than the limit of {MAX_DEPTH} moves")
            entry = Entry(*(tuple(map(settings.grid.parse, w)) for w in (row.moves, row.replies)))
            position = settings.position(entry.line)
            for reply in entry.replies:
                settings.ruleset.play(position, reply)
        except AutobookError as error:
            raise AutobookError(f"{self.name} line {row.number}: {error}") from None
        return entry


def decode(data: bytes) -> str:
    """Moves are ASCII, so only the width of a character matters."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        text = data.replace(b"\0", b"").decode("utf-8", errors="replace")
    return text.replace("\ufeff", "").replace("\x1a", "")
