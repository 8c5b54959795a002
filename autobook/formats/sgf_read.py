"""One SGF game's main line and facts."""

import re
from functools import cache
from typing import IO, NamedTuple

from sgfmill import sgf_grammar

from autobook.errors import AutobookError, RecordError
from autobook.formats.sgf_split import split_games
from autobook.formats.sgf_values import read_handicap, read_komi, read_result
from autobook.go.grid import BLACK, MAX_SIZE, MIN_SIZE, PASS, WHITE, Line, grid_of, handicap_points

MAX_MOVES = 2000
MAX_TEXT = 200
#: A comment, up to a bracket that SGF follows. Servers log `name [3d]: hi` without escaping it.
_CHAT = re.compile(
    rb"(?<![A-Z])C\[(?:(?!;\s*[BW]\[|C\[).){0,20000}?\](?=[\s;()]*+(?:[A-Z]{1,2}\[|\Z))", re.DOTALL
)

Properties = dict[str, list[bytes]]


class SgfGame(NamedTuple):
    size: int
    #: Black stones on the board before the first move.
    stones: Line
    #: Colour and move, exactly as recorded.
    turns: list[tuple[int, int]]
    #: The properties of the nodes up to the first move.
    header: Properties

    def text(self, name: str) -> str:
        raw = self.header.get(name, [b""])[0]
        return str(sgf_grammar.simpletext_value(raw).decode(errors="replace").strip()[:MAX_TEXT])

    def _agreed(self, name: str, readings: set[object]) -> None:
        if len(readings) > 1:
            values = b"][".join(self.header[name]).decode(errors="replace")[:60]
            raise RecordError("contradictory record", f"{name}[{values}]")

    def _texts(self, name: str) -> list[str]:
        return [raw.decode(errors="replace")[:MAX_TEXT] for raw in self.header.get(name, [b""])]

    @property
    def komi(self) -> float | None:
        readings = [read_komi(text, " ".join(self._texts("AP"))) for text in self._texts("KM")]
        self._agreed("KM", set(readings))
        return readings[0]

    @property
    def result(self) -> str:
        readings = [read_result(text) for text in self._texts("RE")]
        self._agreed("RE", {reading[0] for reading in readings})
        return readings[0]

    @property
    def is_nogo(self) -> bool:
        return any(re.search(r"(?i)\bno[ -]?go\b|不围棋", self.text(name)) for name in ("RU", "GM"))


@cache
def _points(size: int) -> dict[bytes, int]:
    letters = "abcdefghijklmnopqrs"
    table = {
        f"{letters[point % size]}{letters[size - 1 - point // size]}".encode(): point
        for point in grid_of(size).points
    }
    return table | {b"": PASS, b"tt": PASS, b"pass": PASS}


def _point(size: int, raw: bytes) -> int:
    point = _points(size).get(b"".join(raw.split()).lower())
    if point is None:
        where = raw[:20].decode(errors="replace")
        raise RecordError("illegal move", f"[{where}] is not on a {size}x{size} board")
    return point


def _stones(size: int, values: list[bytes]) -> set[int]:
    """Points, or rectangles written `aa:cc`."""
    stones = set()
    for value in filter(None, values):
        corners = [divmod(_point(size, part), size) for part in value.split(b":")]
        rows, columns = (range(min(each), max(each) + 1) for each in zip(*corners, strict=True))
        stones |= {row * size + column for row in rows for column in columns if row >= 0}
    return stones


def _main_line(game: bytes) -> list[Properties]:
    if not re.match(rb"\(\s*;", game):
        game = b"(;" + game[1:]
    try:
        tree = sgf_grammar.parse_sgf_game(game)
    except ValueError:
        try:
            tree = sgf_grammar.parse_sgf_game(_CHAT.sub(b"C[]", game))
        except ValueError as error:
            raise RecordError("malformed SGF", str(error)) from None
    nodes: list[Properties] = tree.sequence
    while tree.children:
        tree = tree.children[0]
        nodes += tree.sequence
    return nodes


def _size(header: Properties) -> int:
    text = b"][".join(dict.fromkeys(header.get("SZ", [b"19"]))).decode(errors="replace").strip()
    match = re.fullmatch(r"(\d{1,2})(?:\.0)?(?:\s*[:xX×*]\s*\1)?(?:路盤?)?", text)
    if not match or not MIN_SIZE <= int(match[1]) <= MAX_SIZE:
        raise RecordError("unsupported board size", f"SZ[{text[:20]}]")
    return int(match[1])


def read_game(game: bytes) -> SgfGame:
    """`game` is one game in UTF-8, as `split_games` gives it."""
    nodes = _main_line(game)
    header: Properties = {}
    for first, node in enumerate(nodes):  # noqa: B007
        for name, values in node.items():
            header.setdefault(name, []).extend(values)
        if "B" in node or "W" in node:
            break
    if "RE" in nodes[-1]:
        header.setdefault("RE", nodes[-1]["RE"])
    if (kind := header.get("GM", [b"1"])[0].strip().lower()) not in (b"1", b"", b"go", b"nogo"):
        raise RecordError("not a game of Go", f"GM[{kind[:20].decode(errors='replace')}]")
    size = _size(header)
    if _stones(size, header.get("AW", [])):
        raise RecordError("set-up position", "it starts with white stones on the board")
    stones = _stones(size, header.get("AB", [])) - _stones(size, header.get("AE", []))
    turns = _turns(size, nodes[first:])
    record = SgfGame(size, tuple(sorted(stones)), turns, header)
    return _with_handicap(record, read_handicap(record.text("HA")))


def _turns(size: int, nodes: list[Properties]) -> list[tuple[int, int]]:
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
                    turns.append(
                        (
                            WHITE if name == "W" else BLACK,
                            _point(size, raw) if move is None else move,
                        )
                    )
            elif name in ("AB", "AW", "AE") and node is not nodes[0]:
                edited = True
    if len(turns) > MAX_MOVES:
        raise RecordError("too large", f"a game has over {MAX_MOVES:,} moves")
    return turns


def _with_handicap(game: SgfGame, handicap: int) -> SgfGame:
    """Handicap stones may be set up, played as Black's first moves, or merely declared."""
    stones, turns = game.stones, game.turns
    if not stones:
        # Black's opening run of moves, with or without White's passes between them.
        opening = turns[
            : next((i for i, turn in enumerate(turns) if turn[0] == WHITE and turn[1] != PASS), 0)
        ]
        played = tuple(move for colour, move in opening if colour == BLACK)
        if len(played) > 1 and PASS not in played and (handicap or len(played) == len(opening)):
            stones, turns = tuple(sorted(set(played))), turns[len(opening) :]
        elif handicap and turns and turns[0][0] == WHITE:
            try:
                stones = handicap_points(game.size, handicap)
            except AutobookError as error:
                raise RecordError("contradictory record", str(error)) from None
    if len(stones) == 1 and not handicap and turns[:1] and turns[0][0] == WHITE:
        turns, stones = [(BLACK, stones[0]), *turns], ()
    if handicap and handicap != len(stones):
        raise RecordError("contradictory record", f"HA[{handicap}] with {len(stones)} stones")
    return game._replace(stones=stones, turns=turns)


def first_game(stream: IO[bytes]) -> SgfGame:
    game = next(split_games(stream), RecordError("not SGF"))
    if isinstance(game, RecordError):
        raise game
    return read_game(game)
