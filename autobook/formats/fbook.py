"""The fbook format of Pachi and Fuego: `SIZE MOVE ... | REPLY ...`, one position a line."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from autobook.book.repertoire import Entry, Repertoire, Replayer
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.errors import AutobookError, IllegalMoveError
from autobook.formats import charsets
from autobook.go.game import Game
from autobook.go.grid import PASS, Grid, Line
from autobook.go.position import EMPTY, NO_KO, Key, Position
from autobook.go.rules import CHINESE, RULES

PACHI, FUEGO = "pachi", "fuego"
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
_VARIETY = re.compile(
    rf"\s*(?:{_SKIPPED_SIZE}\s+)?#\s*vary\s+as\s+({PACHI}|{FUEGO})\s+size\s+(\d{{1,2}})$",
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


@cache
def weights(dialect: str, replies: int) -> tuple[float, ...]:
    """How often the dialect's engine plays each of so many replies, beside the first."""
    if dialect == FUEGO or replies == 1:
        return (1.0,) * replies
    # Pachi passes over each reply but the last on the toss of a coin.
    return tuple([0.5 ** min(place, replies - 2) for place in range(replies)])


def replies_to_list(dialect: str, wanted: Sequence[float]) -> int:
    """How many of a book's moves, of these weights, make the engine choose most as the book does.

    Of counts that do equally well it is the largest.
    """
    total, best = sum(wanted), (0.0, 0)
    for replies in range(1, len(wanted) + 1):
        played = weights(dialect, replies)
        scale = total / sum(played)
        overlap = sum(map(min, [scale * each for each in played], wanted))
        best = max(best, (round(overlap, 9), replies))
    return best[1]


def _replayed(repertoire: Repertoire) -> Iterator[tuple[Position, Entry]]:
    """Those whose lines have no pass and no suicide. Sorted lines share most of their work."""
    play, line, path = repertoire.settings.ruleset.play, Line(), [repertoire.settings.start]
    for entry in repertoire:
        shared = min(len(entry.line), len(path) - 1)
        while entry.line[:shared] != line[:shared]:
            shared -= 1
        line, path[shared + 1 :] = entry.line, []
        for move in line[shared:]:
            if move == PASS or (position := play(path[-1], move)).board[move] == EMPTY:
                break
            path.append(position)
        else:
            yield path[-1], entry


def _fuego_entries(repertoire: Repertoire) -> Iterator[Entry]:
    """Fuego refuses a whole file for one position that is there twice, or one illegal move.

    It forbids suicide and repetition whatever the book's rules, in a line and in its replies.
    """
    settings, kos = repertoire.settings, set[Key]()
    for position, (line, replies, _) in _replayed(repertoire):
        # Only a point that is played twice can repeat a position.
        if len({*line, *replies}) == len(line) + len(replies):
            legal = [move for move in replies if _is_no_suicide(position, move)]
        else:
            try:
                legal = list(filter(Game(CHINESE, settings.start, line).allows, replies))
            except IllegalMoveError:
                continue
        if legal and position.ko != NO_KO:
            # Fuego tells positions apart by stones and turn, not by ko.
            if (key := position._replace(ko=NO_KO).key) in repertoire or key in kos:
                continue
            kos.add(key)
        if legal:
            yield Entry(line, tuple(legal))


def _is_no_suicide(position: Position, move: int) -> bool:
    around = map(position.board.__getitem__, position.grid.neighbours[move])
    return EMPTY in around or CHINESE.is_legal(position, move)


def _pachi_entries(repertoire: Repertoire) -> Iterator[Entry]:
    """Each line in as many orientations as Pachi needs to find all eight."""
    grid, found = repertoire.settings.grid, set[bytes]()
    for position, entry in _replayed(repertoire):
        for symmetry, board in zip(grid.symmetries, grid.images(position.board), strict=True):
            if board not in found:
                images = grid.images(board)
                found.update(images[index] for index in PACHI_SYMMETRIES)
                line, replies = (tuple(symmetry[move] for move in part) for part in entry[:2])
                yield Entry(line, replies)


def write(dialect: str, repertoire: Repertoire) -> Iterator[str]:
    """The lines of the file. There are none if the dialect can hold no entry."""
    settings, varies = repertoire.settings, False
    size, name = settings.size, settings.grid.names.__getitem__
    remark = f"{_SKIPPED_SIZE} #" if dialect == FUEGO else "#"
    head = f"{size}/{settings.handicap}" if settings.handicap else str(size)
    # Only autobook plays from a handicap's rows, and it finds every orientation.
    is_oriented = dialect == PACHI and not settings.handicap
    entries = _pachi_entries(repertoire) if is_oriented else _fuego_entries(repertoire)
    # A file that states nothing is for its size's defaults.
    usual = Settings.choose(size=size)
    is_stated = (settings.rules, settings.komi) == (usual.rules, usual.komi)
    for line, replies, _ in entries:
        if not is_stated:
            counted = f" komi {settings.komi:g} size {size}" if settings.ruleset.counted else ""
            yield f"{remark} rules {settings.rules}{counted}\n"
            is_stated = True
        varies = varies or len(replies) > 1
        yield " ".join([head, *map(name, line), "|", *map(name, replies)]) + "\n"
    if varies:
        yield f"{remark} vary as {dialect} size {size}\n"


def for_pachi(repertoire: Repertoire) -> str:
    return "".join(write(PACHI, repertoire))


def for_fuego(repertoire: Repertoire) -> str:
    return "".join(write(FUEGO, repertoire))


class FbookRow(NamedTuple):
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
    def _remarks(self) -> list[tuple[int, str]]:
        """The numbered lines that state the settings or the variety."""
        remarks = ((number, line) for number, line in enumerate(self._lines(), 1) if "#" in line)
        return [each for each in remarks if _STATEMENT.match(each[1]) or _VARIETY.match(each[1])]

    @cached_property
    def dialects(self) -> dict[int, str]:
        """By board size, the engine whose way of choosing among replies the file asks for."""
        said = (_VARIETY.match(line) for _, line in self._remarks)
        return {int(each[2]): each[1].lower() for each in said if each}

    @cached_property
    def _statements(self) -> dict[int | None, dict[str, Any]]:
        """By board size, since files get joined. None stands for every size."""
        found: dict[int | None, dict[str, Any]] = {}
        for number, line in self._remarks:
            if (said := _STATEMENT.match(line)) and said["rules"].lower() in RULES:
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

    def rows(self) -> Iterator[FbookRow]:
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
                yield FbookRow(number, size, handicap, moves[1:], replies)
            elif moves or bar:
                # The shell original's export names no size.
                yield FbookRow(number, Settings.size, 0, moves, replies)

    def sizes(self) -> list[int]:
        """Commonest first."""
        counts = Counter(row.size for row in self.rows() if row.replies)
        return [size for size, _ in counts.most_common()]

    def require_game(self, settings: Settings) -> None:
        game = RULES[self.rules].game if self.rules else settings.ruleset.game
        if game != settings.ruleset.game:
            raise AutobookError(f"{self.name} is a {game} book, not a {settings.ruleset.game} one")

    def format_error(self, row: FbookRow) -> AutobookError:
        return AutobookError(f"{self.name} line {row.number}: expected `SIZE MOVE ... | REPLY`")

    def entry(self, replayer: Replayer, row: FbookRow) -> tuple[Key, Entry]:
        """The row's position and its moves, all of which are legal."""
        grid = replayer.settings.grid
        try:
            if len(row.moves) > MAX_DEPTH:
                raise AutobookError(f"it is deeper than the limit of {MAX_DEPTH} moves")
            line, replies = _points(grid, row.moves), _points(grid, row.replies)
            dialect = len(replies) > 1 and self.dialects.get(row.size)
            entry = Entry(line, replies, weights(dialect, len(replies)) if dialect else ())
            return replayer.key(line, replies), entry
        except AutobookError as error:
            raise AutobookError(f"{self.name} line {row.number}: {error}") from None


def _points(grid: Grid, names: list[str]) -> Line:
    try:
        return tuple(map(grid.by_name.__getitem__, names))
    except KeyError:
        return tuple(map(grid.parse, names))
