"""The fbook format of Pachi and Fuego: `SIZE MOVE ... | REPLY ...`, one position a line."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from autobook.book.repertoire import Entry, Repertoire
from autobook.book.replay import Replayer
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.errors import AutobookError, IllegalMoveError
from autobook.formats import charsets
from autobook.go.game import Game
from autobook.go.grid import PASS, Grid, Line
from autobook.go.position import EMPTY, NO_KO, Key, Position
from autobook.go.rules import CHINESE, RULES

#: Of the eight orientations Pachi tries only these: as written, two mirrors and a diagonal.
PACHI_SYMMETRIES = (0, 1, 2, 4)
#: Pachi loops for ever once its 2**20 slots are full, and a position takes up to eight.
PACHI_MAX_POSITIONS = 100_000
MAX_BYTES = 64 << 20
#: More than any line has. It bounds the memory that one line takes.
_MAX_WORDS = 1000
#: Fuego refuses a comment, but skips a line whose board is too large for it. So does Pachi.
_SKIPPED_SIZE = "99"
_STATEMENT = re.compile(
    rf"\s*(?:{_SKIPPED_SIZE}\s+)?#\s*rules\s+(?P<rules>[\w-]+)"
    r"(?:\s+komi\s+(?P<komi>-?\d+(?:\.\d+)?))?(?:\s+size\s+(?P<size>\d{1,2}))?",
    re.IGNORECASE,
)
_HEAD = re.compile(r"(\d{1,3})(?:/(\d))?")
#: Byte order marks, DOS's end of file, and padding.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\x1a\0"))


def holds(settings: Settings, position: Position, move: int) -> bool:
    """Whether it is safe in a file for Pachi.

    Pachi aborts on a pass or a suicide. It also knows a position by its stones alone, so it
    would abort on a book move that some other order of moves makes an illegal ko capture.
    """
    if move == PASS:
        return False
    after = settings.ruleset.play(position, move)
    return after.board[move] != EMPTY and after.ko == NO_KO


def _for_pachi_to_replay(repertoire: Repertoire) -> Iterator[tuple[Position, Entry]]:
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


def _statement(settings: Settings, lines: Collection[str], prefix: str = "") -> str:
    """The line that states the settings. A file without one is for its size's defaults."""
    usual = Settings.choose(size=settings.size)
    if not lines or (settings.rules, settings.komi) == (usual.rules, usual.komi):
        return ""
    counted = f" komi {settings.komi:g} size {settings.size}" if settings.ruleset.counted else ""
    return f"{prefix}# rules {settings.rules}{counted}\n"


def for_fuego(repertoire: Repertoire) -> str:
    """Fuego refuses a whole file for one position that is there twice, or one illegal move.

    It forbids suicide and repetition whatever the book's rules, in a line and in its replies.
    """
    settings = repertoire.settings
    lines: dict[Key, str] = {}
    for entry in repertoire:
        try:
            game = Game(CHINESE, settings.start, entry.line)
        except IllegalMoveError:
            continue
        replies = tuple(filter(game.allows, entry.replies))
        if replies and PASS not in entry.line:
            # Fuego tells positions apart by stones and turn, not by ko.
            key = game.position._replace(ko=NO_KO).key
            lines.setdefault(key, _text(settings, Entry(entry.line, replies)))
    return _statement(settings, lines.values(), f"{_SKIPPED_SIZE} ") + "".join(lines.values())


def for_pachi(repertoire: Repertoire) -> str:
    """Each line in as many orientations as Pachi needs to find all eight."""
    settings, lines = repertoire.settings, []
    grid, found = settings.grid, set[bytes]()
    for position, entry in _for_pachi_to_replay(repertoire):
        for symmetry, board in zip(grid.symmetries, grid.images(position.board), strict=True):
            if board not in found:
                images = grid.images(board)
                found.update(images[index] for index in PACHI_SYMMETRIES)
                line, replies = (tuple(symmetry[move] for move in part) for part in entry[:2])
                turned = Entry(line, replies)
                lines.append(_text(settings, turned))
    return _statement(settings, lines) + "".join(lines)


class Row(NamedTuple):
    number: int
    size: int
    handicap: int
    moves: list[str]
    #: Empty if the line is not in the format.
    replies: list[str]


class Fbook:
    """A file in either dialect, which may hold several sizes. Lines are parsed on demand."""

    def __init__(self, name: str, data: bytes, encoding: str | None = None) -> None:
        if len(data) > MAX_BYTES:
            raise AutobookError(f"{name} is larger than an fbook's limit of {MAX_BYTES >> 20} MB")
        self.name, self.data = name, data
        self._encoding = encoding or charsets.of_file(data)

    def _lines(self) -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(self.data), self._encoding, errors="replace"):
            line = line.rstrip()
            yield line if line.isprintable() else line.translate(_INVISIBLE)

    @cached_property
    def _statements(self) -> dict[int | None, dict[str, Any]]:
        """By board size, since files get joined. None stands for every size."""
        found: dict[int | None, dict[str, Any]] = {}
        for number, line in enumerate(self._lines(), 1):
            if "#" in line and (said := _STATEMENT.match(line)) and said["rules"].lower() in RULES:
                stated = {"rules": said["rules"].lower()}
                stated |= {"komi": float(said["komi"])} if said["komi"] else {}
                if found.setdefault(int(said["size"]) if said["size"] else None, stated) != stated:
                    raise AutobookError(
                        f"{self.name} line {number}: an earlier line states other rules or "
                        "another komi; keep those books in separate files"
                    )
        return found

    def stated(self, size: int | None = None) -> dict[str, Any]:
        """The `rules` and `komi` that the file states for a size, or else the first it states."""
        if size is None:
            return next(iter(self._statements.values()), {})
        return self._statements.get(size) or self._statements.get(None, {})

    @property
    def rules(self) -> str | None:
        return self.stated().get("rules")

    def rows(self) -> Iterator[Row]:
        heads: dict[str, tuple[int, int]] = {}
        for number, line in enumerate(self._lines(), 1):
            before, bar, after = line.partition("#")[0].partition("|")
            moves, replies = before.split(None, _MAX_WORDS), after.split(None, _MAX_WORDS)
            first = moves[0] if moves else ""
            if moves == [_SKIPPED_SIZE] and not bar:
                continue
            if first not in heads and (head := _HEAD.fullmatch(first)):
                heads[first] = int(head[1]), int(head[2] or 0)
            if first in heads:
                size, handicap = heads[first]
                yield Row(number, size, handicap, moves[1:], replies)
            elif moves or bar:
                # The shell original's export names no size.
                yield Row(number, Settings.size, 0, moves, replies)

    def sizes(self) -> list[int]:
        """Commonest first."""
        counts = Counter(row.size for row in self.rows() if row.replies)
        return [size for size, _ in counts.most_common()]

    def require_game(self, settings: Settings) -> None:
        game = RULES[self.rules].game if self.rules else settings.ruleset.game
        if game != settings.ruleset.game:
            raise AutobookError(f"{self.name} is a {game} book, not a {settings.ruleset.game} one")

    def format_error(self, row: Row) -> AutobookError:
        return AutobookError(f"{self.name} line {row.number}: expected `SIZE MOVE ... | REPLY`")

    def entry(self, replayer: Replayer, row: Row) -> tuple[Key, Entry]:
        """The row's position and its moves, all of which are legal."""
        grid = replayer.settings.grid
        try:
            if len(row.moves) > MAX_DEPTH:
                raise AutobookError(f"it is deeper than the limit of {MAX_DEPTH} moves")
            line, replies = _points(grid, row.moves), _points(grid, row.replies)
            return replayer.key(line, replies), Entry(line, replies)
        except AutobookError as error:
            raise AutobookError(f"{self.name} line {row.number}: {error}") from None


def _points(grid: Grid, names: list[str]) -> Line:
    try:
        return tuple(map(grid.by_name.__getitem__, names))
    except KeyError:
        return tuple(map(grid.parse, names))
