"""KataGo's opening books: the `.katabook` file, and the HTML pages that are made from it.

KataGo's `cpp/book/book.cpp` defines both. Each node is stored once, in an orientation of its own,
and knows no line that reaches it. Its points count from the top left, and its values are White's,
with wins from -1 to 1. Both forms are read into nodes, and `visit` turns one into our terms.
"""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from autobook.book.settings import MAX_KOMI, Settings
from autobook.errors import IllegalMoveError, RecordError
from autobook.go.grid import BLACK, MAX_SIZE, MIN_SIZE, PASS, WHITE, Line, grid_of
from autobook.go.position import EMPTY, Position

#: Pages draw bounds this many standard errors wide in KataGo's configs, but do not say so.
PAGE_ERROR_FACTOR = 1.5
#: Pages round to this, so it is the least policy, and the least step between two win rates.
RESOLUTION = 0.0001

_SQUARE = grid_of(3).symmetries
#: KataGo numbers symmetries as `Grid` does. `_THEN[a][b]` does a, and then b.
_THEN = [[_SQUARE.index(tuple(b[point] for point in a)) for b in _SQUARE] for a in _SQUARE]
_INVERSE = [row.index(0) for row in _THEN]
_FLIP_ROWS = 1

T = TypeVar("T")
_Symmetry = Annotated[int, Meta(ge=0, le=7)]
_Chance = Annotated[float, Meta(ge=-1, le=1.001)]
#: KataGo writes 1e20 against the player to move where no move is left outside the book.
_Figure = Annotated[float, Meta(ge=-1e21, le=1e21)]
_Visits = Annotated[float, Meta(ge=0)]


class Header(NamedTuple):
    size: int
    #: None where the source does not say.
    komi: float | None
    #: The nearest of our rule sets. None where the source does not say, or none is near.
    rules: str | None
    #: The source's own words for its rules.
    label: str


class BookMove(NamedTuple):
    """Its values are backed up, and are for the player who makes it."""

    move: int
    #: With that of its mirror images.
    policy: float
    win_rate: float
    lead: float
    visits: float
    #: The standard error of `win_rate`. None where the network reports none.
    error: float | None


class BookPosition(NamedTuple):
    """Its values are backed up, and are for the player to move."""

    #: The shortest line that reaches it, as its least mirror image.
    line: Line
    #: In the order of KataGo's page, one of each set of mirror images. A leaf has none.
    moves: tuple[BookMove, ...]
    #: These cover the moves outside the book too, so they may be better than any of `moves`.
    win_rate: float
    lead: float
    #: As on the pages, a position below counts once for each line to it, so this can be vast.
    visits: float
    error: float | None

    @property
    def weights(self) -> dict[int, float]:
        return {move.move: move.policy for move in self.moves}

    @property
    def rates(self) -> dict[int, float]:
        """The moves' win rates, with that of the first-ranked move strictly the best.

        KataGo ranks by lead and policy too, so a later move may have to be lowered.
        """
        if not self.moves:
            return {}
        first = max(self.moves[0].win_rate, RESOLUTION)
        rates = {move.move: min(move.win_rate, first - RESOLUTION) for move in self.moves}
        return rates | {self.moves[0].move: first}


class FurtherLine(NamedTuple):
    """A line to a position that another line gives. Without its last move, it is in the book."""

    line: Line


class PageRow(Struct, array_like=True):
    """A row of a page's table."""

    #: The move and its mirror images. The row for all moves outside the book has none.
    points: list[int]
    policy: float
    win: float
    lead: float
    error: float
    visits: float
    #: The node that each point leads to, if it is there, and its symmetry onto this node.
    child: int | None = None
    turns: list[int] = []


class KatagoNode(Struct, array_like=True):
    to_move: int
    #: Best first.
    rows: list[PageRow]
    #: Only pages have it.
    board: bytes = b""


def damaged(detail: str) -> RecordError:
    return RecordError("damaged KataGo book", detail)


def _unsupported(detail: str) -> RecordError:
    return RecordError("unsupported KataGo book", detail)


def _decoded(decoder: msgspec.json.Decoder[T], text: bytes, where: str) -> T:
    try:
        return decoder.decode(text)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise damaged(f"{where}: {error}") from None


# Pages


class _PageCells(Struct):
    p: _Chance
    wl: Annotated[float, Meta(ge=-1.001, le=1.001)]
    ssM: _Figure
    v: _Visits
    xy: list[tuple[int, int]] = []
    move: Literal["pass", "other", ""] = ""
    wlRad: _Figure = 0
    # Pages made with `-html-dev-mode` have these instead.
    sM: _Figure | None = None
    wlUCB: _Figure = 0
    wlLCB: _Figure = 0


_PAGE = re.compile(
    rb"const nextPla = ([12]);[^\[]*+\[([012,]*+)\];\s*+const links = \{([^}]*+)\};\s*+"
    rb"const linkSyms = \{([^}]*+)\};\s*+const moves = (\[[^;]*+);\s*+</script>"
)
_LINK = re.compile(rb"(\d{1,3}):'\.\./\w++/(\w++)\.html'")
_LINK_SYMMETRY = re.compile(rb"(\d{1,3}):([0-7]),")
_PAGE_ROWS = msgspec.json.Decoder(list[_PageCells])
_STONES = bytes.maketrans(b"012", bytes([EMPTY, BLACK, WHITE]))


def is_page(head: bytes) -> bool:
    return b"const nextPla = " in head


def is_script(head: bytes) -> bool:
    """Whether this starts `book.js`, which all pages share."""
    return b"const rulesLabel = " in head


def page_key(stem: bytes) -> int:
    """Stands for a page's file name, without its folder and suffix."""
    return int.from_bytes(hashlib.blake2b(stem.upper(), digest_size=8).digest(), signed=True)


ROOT_PAGE = page_key(b"root")


def read_page(page: bytes) -> KatagoNode:
    if not (found := _PAGE.search(page)):
        raise damaged("the page is cut short, or is not one of KataGo's")
    board = found[2].translate(_STONES, b",")
    size = math.isqrt(len(board))
    if size * size != len(board) or not MIN_SIZE <= size <= MAX_SIZE:
        raise _unsupported(f"its board has {len(board)} points")
    links, symmetries = dict(_LINK.findall(found[3])), dict(_LINK_SYMMETRY.findall(found[4]))
    as_json = found[5].replace(b"'", b'"').replace(b",]", b"]").replace(b",}", b"}")
    rows = []
    for cells in _decoded(_PAGE_ROWS, as_json, "the page's moves are unreadable"):
        if not all(0 <= x < size and 0 <= y < size for x, y in cells.xy) or not (
            cells.xy or cells.move
        ):
            raise damaged("a move of the page is not on its board")
        points = [PASS] if cells.move == "pass" else [y * size + x for x, y in cells.xy]
        lead = cells.ssM if cells.sM is None else (cells.ssM + cells.sM) / 2
        radius = cells.wlRad or (cells.wlUCB - cells.wlLCB) / 2
        row = PageRow(points, cells.p, cells.wl, lead, radius / PAGE_ERROR_FACTOR, cells.v)
        indexes = [b"%d" % (len(board) if point == PASS else point) for point in points]
        if any(index in links or index in symmetries for index in indexes):
            if not all(index in links and index in symmetries for index in indexes):
                raise damaged("the page's links are unreadable")
            row.child = page_key(links[indexes[0]])
            row.turns = [int(symmetries[index]) for index in indexes]
        rows.append(row)
    if not rows:
        raise damaged("the page has no values")
    return KatagoNode(WHITE if found[1] == b"2" else BLACK, rows, board)


def pages_header(root: KatagoNode, script: bytes) -> Header:
    """`script` is the start of `book.js`, whose label is free text. It may be empty."""
    if root.to_move != BLACK or root.board.count(EMPTY) != len(root.board):
        raise _unsupported("it does not start with Black to move on an empty board")
    found = re.search(rb'const rulesLabel = "([^"\n]{0,200})', script)
    label = found[1].decode(errors="replace") if found else ""
    plain = label.lower()
    komi = re.search(r"komi(?: of)?[ :=]*(-?\d{1,3}(?:\.\d+)?)|(-?\d{1,3}(?:\.\d+)?) komi", plain)
    names = [name for name in ("tromp-taylor", "japanese", "chinese") if name[:5] in plain]
    return Header(
        math.isqrt(len(root.board)),
        float(komi[1] or komi[2]) if komi else None,
        names[0] if len(names) == 1 else None,
        label,
    )


# The .katabook file


class _Board(Struct):
    xSize: int
    ySize: int
    stones: str


class _Rules(Struct):
    komi: Annotated[float, Meta(ge=-MAX_KOMI, le=MAX_KOMI)]
    scoring: Literal["AREA", "TERRITORY"]
    ko: Literal["SIMPLE", "POSITIONAL", "SITUATIONAL", "SPIGHT"]
    tax: Literal["NONE", "SEKI", "ALL"]
    suicide: bool
    hasButton: bool = False

    def nearest(self) -> str | None:
        if self.hasButton or self.tax != ("NONE" if self.scoring == "AREA" else "SEKI"):
            return None
        if self.scoring == "TERRITORY":
            return "japanese"
        return "tromp-taylor" if self.suicide else "chinese"

    def __str__(self) -> str:
        words = f"{self.scoring} scoring, {self.ko} ko, tax {self.tax}".lower()
        return words + ", suicide" * self.suicide + ", button" * self.hasButton


class _Parameters(Struct):
    version: int
    initialBoard: _Board
    initialRules: _Rules
    initialPla: str
    errorFactor: Annotated[float, Meta(gt=0, le=1000)]
    utilityPerScore: _Figure
    utilityPerPolicyForSorting: _Figure
    sharpScoreOutlierCap: _Figure = 10_000


class _Move(Struct):
    m: str
    id: Annotated[int, Meta(ge=0, lt=1 << 62)]
    sym: _Symmetry
    rP: _Chance


class FileEntry(Struct):
    """A line of the file. Its values cover only the moves that are not in the book."""

    id: int
    pla: Literal["B", "W"]
    syms: Annotated[list[_Symmetry], Meta(min_length=1, max_length=8)]
    mvs: list[_Move]
    wl: _Figure
    wlE: _Figure
    sM: _Figure
    ssM: _Figure
    sE: _Figure
    sStd: _Figure
    maxP: _Chance
    v: _Visits

    @property
    def children(self) -> Iterator[int]:
        return (move.id for move in self.mvs)


class BackedUp(Struct, array_like=True):
    """What KataGo backs up by minimax, each figure by itself, and the sum of the visits."""

    win: float
    win_low: float
    win_high: float
    score: float
    sharp_score: float
    score_low: float
    score_high: float
    visits: float


_ENTRY, _PARAMETERS = msgspec.json.Decoder(FileEntry), msgspec.json.Decoder(_Parameters)
_HASH = re.compile(rb"[0-9A-F]{64}\s*")


def is_katabook(head: bytes) -> bool:
    return bool(re.match(rb'(?:\xef\xbb\xbf)?\{"[^\n]*"initialBoard":', head))


class Katabook:
    """Reads the file's first line. The root is entry 0."""

    def __init__(self, first_line: bytes) -> None:
        given = _decoded(_PARAMETERS, first_line.removeprefix(b"\xef\xbb\xbf"), "line 1")
        if given.version not in (2, 3):
            raise _unsupported(
                f"it is of version {given.version}; import the pages that `katago writebook` makes"
            )
        board, rules = given.initialBoard, given.initialRules
        if not MIN_SIZE <= (size := board.xSize) == board.ySize <= MAX_SIZE:
            raise _unsupported(f"its board is {board.xSize}x{board.ySize}")
        if given.initialPla != "Black" or board.stones.strip(".|"):
            raise _unsupported("it does not start with Black to move on an empty board")
        self.header = Header(size, rules.komi, rules.nearest(), str(rules))
        self._given, self._grid = given, grid_of(size)

    def entries(self, lines: Iterator[bytes]) -> Iterator[FileEntry]:
        """From the lines after the first."""
        stated = next(lines, b"").strip()
        if not re.fullmatch(rb"[1-9]\d{0,11}", stated):
            raise damaged("line 2 is not the number of positions")
        count, entries = int(stated), 0
        for number, line in enumerate(lines, 3):
            if number < count + 3:
                if not _HASH.fullmatch(line):
                    raise damaged(f"line {number:,} is cut short, or is not a hash")
            elif line.strip():
                entry = _decoded(_ENTRY, line, f"line {number:,}")
                if entry.id != entries or any(each >= count for each in (entries, *entry.children)):
                    raise damaged(f"line {number:,}: a position is missing or out of order")
                entries += 1
                yield entry
        if entries < count:
            raise damaged(f"it is cut short, with {entries:,} of its {count:,} positions")

    def backed_up(
        self, entry: FileEntry, below: Mapping[int, BackedUp]
    ) -> tuple[KatagoNode, BackedUp]:
        """The node as its page would show it. A move to no child in `below` is left out."""
        white, own = entry.pla == "W", self._own_values(entry)
        moves = [move for move in entry.mvs if move.id in below]
        moves.sort(key=lambda move: -self._merit(1 if white else -1, below[move.id], move.rP))
        rows = [self._move_row(entry, move, below[move.id]) for move in moves]
        if entry.maxP > 0 or not rows:
            rows.append(self._row([], entry.maxP, own))
        values = own
        if moves:
            every = [own, *(below[move.id] for move in moves)]
            *figures, visits = zip(*map(msgspec.structs.astuple, every), strict=True)
            values = BackedUp(*map(max if white else min, figures), sum(visits))  # type: ignore[call-arg]
        if abs(values.win) > 1.001:
            raise damaged(f"position {entry.id:,} has no win rate")
        return KatagoNode(WHITE if white else BLACK, rows), values

    def _own_values(self, entry: FileEntry) -> BackedUp:
        given, deviation = self._given, entry.sStd
        if given.initialRules.hasButton != given.initialRules.komi.is_integer():
            # Where games can be drawn, the network's variance is a quarter too high.
            deviation = math.sqrt(max(deviation**2 - 0.25, 0.05 * deviation**2))
        # An error of -1 means that the network reports none.
        win_radius = given.errorFactor * max(entry.wlE, 0)
        radius = given.errorFactor * max(min(deviation, entry.sE), 0)
        low, high = entry.sM - radius, entry.sM + radius
        if radius:
            low, high = min(low, entry.ssM), max(high, entry.ssM)
        cap = given.sharpScoreOutlierCap
        sharp = min(max(entry.ssM, entry.sM - cap), entry.sM + cap)
        win = entry.wl
        return BackedUp(
            win, win - win_radius, win + win_radius, entry.sM, sharp, low, high, entry.v
        )

    def _merit(self, sign: int, after: BackedUp, policy: float) -> float:
        """What a page sorts by: the win rate, with a little for the lead and the policy."""
        win = min(max(after.win, -1), 1)
        # A lead counts only as far as the win rate bears it out.
        least, most = 2 * (win - 1) / (1.0001 + win), 2 * (win + 1) / (1.0001 - win)
        likely = min(max((after.score + after.sharp_score) / 2, least), most)
        cautious = min(max(after.score_low if sign > 0 else after.score_high, least), most)
        lead, policy = 0.75 * likely + 0.25 * cautious, max(policy, 0)
        prior = (0.75 * policy + math.log10(policy + 0.0001) / 8) * (1 + win * win)
        given = self._given
        return (
            sign * (win + lead * given.utilityPerScore) + prior * given.utilityPerPolicyForSorting
        )

    def _row(self, points: list[int], policy: float, values: BackedUp) -> PageRow:
        error = (values.win_high - values.win_low) / 2 / self._given.errorFactor
        lead = (values.score + values.sharp_score) / 2
        return PageRow(points, policy, values.win, lead, error, values.visits)

    def _move_row(self, entry: FileEntry, move: _Move, after: BackedUp) -> PageRow:
        if (ours := self._grid.by_name.get(move.m)) is None:
            raise damaged(f"position {entry.id:,} has the move {move.m[:20]!r}")
        symmetries = self._grid.symmetries
        point = symmetries[_FLIP_ROWS][ours]
        # `move.sym` turns this node onto the child.
        turns = {symmetries[s][point]: _THEN[_INVERSE[move.sym]][s] for s in entry.syms}
        row = self._row(list(turns), move.rP, after)
        row.child, row.turns = move.id, list(turns.values())
        return row


# From nodes to lines


class Arrival(Struct, array_like=True):
    """A line that reaches a node, with its position."""

    node: int
    line: Line
    #: The symmetry from the node's points onto ours.
    turn: int
    board: bytes
    hashes: bytes
    ko: int
    passes: int

    @classmethod
    def of(cls, node: int, line: Line, turn: int, at: Position) -> "Arrival":
        return cls(node, line, turn, at.board, at.hashes.to_bytes(64), at.ko, at.passes)

    @classmethod
    def start(cls, settings: Settings, root: int) -> "Arrival":
        return cls.of(root, (), _FLIP_ROWS, settings.start)

    def position(self, settings: Settings) -> Position:
        hashes, to_move = int.from_bytes(self.hashes), len(self.line) % 2
        return Position(settings.grid, self.board, hashes, to_move, self.ko, self.passes)


def visit(
    settings: Settings, arrival: Arrival, node: KatagoNode
) -> tuple[BookPosition, list[tuple[Arrival, float]]]:
    """The position, and where its moves lead, with their visits.

    A move that only the book's own rules allow is left out. One that ends the game leads nowhere.
    """
    grid, line, here = settings.grid, arrival.line, arrival.position(settings)
    board = grid.images(here.board)[_INVERSE[arrival.turn]]
    if node.to_move != here.to_move or node.board not in (b"", board):
        raise damaged(f"the position after {grid.spell(line) or 'no moves'} is another one")
    onto, sign = grid.symmetries[arrival.turn], 1 if node.to_move == WHITE else -1
    moves, onward = [], []
    for row in node.rows:
        if not row.points:
            continue
        images = [onto[point] for point in row.points]
        move = min(images)
        if (after := _after(settings, line, here, move)) is None:
            continue
        policy = max(row.policy * len(images), RESOLUTION)
        figures = _win_rate(sign, row), sign * row.lead, row.visits, _error(row)
        moves.append(BookMove(move, policy, *figures))
        if row.child is not None and not settings.ruleset.finished(after):
            turn = _THEN[row.turns[images.index(move)]][arrival.turn]
            onward.append((Arrival.of(row.child, (*line, move), turn, after), row.visits))
    best = max(node.rows, key=lambda row: sign * row.win)
    lead = max([sign * row.lead for row in node.rows])
    visits = sum([row.visits for row in node.rows])
    found = BookPosition(line, tuple(moves), _win_rate(sign, best), lead, visits, _error(best))
    return found, onward


def _win_rate(sign: int, row: PageRow) -> float:
    return min(max((1 + sign * row.win) / 2, 0.0), 1.0)


def _error(row: PageRow) -> float | None:
    return row.error / 2 if row.error > 0 else None


def _after(settings: Settings, line: Line, here: Position, move: int) -> Position | None:
    if move != PASS and here.board[move] != EMPTY:
        raise damaged(f"{settings.grid.spell((*line, move))} ends on an occupied point")
    try:
        after = settings.ruleset.play(here, move)
        # Only a suicide, or a stone where one has been before, can repeat a board.
        if move != PASS and (move in line or after.board[move] == EMPTY):
            settings.game((*line, move))
    except IllegalMoveError:
        return None
    return after
