"""What one SGF record says of its game: board, handicap, moves, komi and result."""

import re
from functools import cache
from typing import IO, NamedTuple

from sgfmill import sgf_grammar, sgf_properties

from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats.sgf_split import GameText, Properties, parse, split_games
from autobook.formats.sgf_values import (
    counts_stones,
    margin_fits,
    read_handicap,
    read_komi,
    read_result,
)
from autobook.go.grid import (
    BLACK,
    MAX_SIZE,
    MIN_SIZE,
    PASS,
    WHITE,
    Line,
    Symmetry,
    grid_of,
    handicap_points,
)

MAX_MOVES = 2000
MAX_TEXT = 200
SET_UP = ("AB", "AW", "AE")


class SgfGame(NamedTuple):
    size: int
    #: Black stones on the board before the first move.
    stones: Line
    #: Colour and move, exactly as recorded.
    turns: list[tuple[int, int]]
    #: The properties of the nodes up to the first move.
    header: Properties
    #: Why the move after the last of `turns` could not be read, if there is one.
    unreadable_move: RecordError | None = None
    #: As in `GameText`.
    charset_certain: bool = True
    #: The time left after each move, as written.
    clocks: tuple[bytes, ...] = ()

    def text(self, name: str) -> str:
        raw = self.header.get(name, [b""])[0][: 20 * MAX_TEXT]
        return str(sgf_grammar.simpletext_value(raw).decode(errors="replace").strip()[:MAX_TEXT])

    def _agreed(self, name: str, readings: set[object]) -> None:
        if len(readings) > 1:
            values = b"][".join(self.header[name]).decode(errors="replace")[:60]
            raise RecordError("contradictory record", f"{name}[{values}]")

    def _texts(self, name: str) -> list[str]:
        return [raw.decode(errors="replace")[:MAX_TEXT] for raw in self.header.get(name, [b""])]

    @property
    def komi(self) -> float | None:
        """None if unknown."""
        fox, rules = self._is_from_fox, self.text("RU")
        readings = [read_komi(text, fox, rules) for text in self._texts("KM")]
        self._agreed("KM", set(readings))
        komi = readings[0]
        # Fox writes 0 for an even game whose komi it did not record.
        if komi is None or (fox and komi == 0 and not self.stones and self.text("HA") in ("", "0")):
            return None
        # Fox gives a Chinese game's margin in stones, so its fraction says nothing of the komi.
        if (fox and counts_stones(rules)) or margin_fits(self.text("RE"), komi):
            return komi
        return None

    @property
    def _is_from_fox(self) -> bool:
        """Some of Fox's clients give no name but GNU Go's, which itself writes no TC or TT."""
        names = " ".join(text for name in ("AP", "PC", "SO", "US") for text in self._texts(name))
        if "GNU Go:3.8" in names and self.header.keys() >= {"TC", "TT"}:
            return True
        return bool(re.search(r"(?i)fox|野狐|[腾騰][讯訊]", names))

    @property
    def result(self) -> str:
        readings = [self._result(text) for text in self._texts("RE")]
        self._agreed("RE", {reading[0] for reading in readings})
        return readings[0]

    def _result(self, text: str) -> str:
        try:
            return read_result(text)
        except RecordError:
            # Garbled text may name a winner, whom a second import could no longer add.
            if text.isascii() or (self.charset_certain and "\ufffd" not in text):
                return "?"
            raise

    @property
    def is_nogo(self) -> bool:
        return any(re.search(r"(?i)\bno[ -]?go\b|不围棋", self.text(name)) for name in ("RU", "GM"))

    def onto(self, settings: Settings) -> Symmetry:
        """What turns its handicap stones into the book's. RecordError if it does not suit it."""
        if self.size != settings.size:
            assumed = "" if "SZ" in self.header else " (it has no SZ)"
            raise RecordError("another board size", f"{self.size}{assumed}, not {settings.size}")
        if self.is_nogo and settings.ruleset.counted:
            raise RecordError("another game", "a NoGo record, and this is a Go book")
        if len(self.stones) != settings.handicap:
            raise RecordError("another handicap", f"{len(self.stones)}, not {settings.handicap}")
        for symmetry in settings.grid.symmetries:
            if {symmetry[stone] for stone in self.stones} == set(settings.stones):
                return symmetry
        raise RecordError("free handicap placement", settings.grid.spell(self.stones))


@cache
def _points(size: int) -> dict[bytes, int]:
    spelled = {
        sgf_properties.serialise_go_point(divmod(point, size), size): point
        for point in grid_of(size).points
    }
    return spelled | {b"": PASS, b"tt": PASS, b"pass": PASS}


def _plain(raw: bytes) -> bytes:
    return raw.translate(None, b" \t\r\n\v\f").lower()


def _off_the_board(size: int, raw: bytes) -> RecordError:
    where = raw[:20].decode(errors="replace")
    return RecordError("illegal move", f"[{where}] is not on a {size}x{size} board")


def read_stones(size: int, values: list[bytes]) -> set[int]:
    """Points, or rectangles written `aa:cc`."""
    listed = [
        value for value in dict.fromkeys(map(_plain, values)) if _points(size).get(value) != PASS
    ]
    if len(listed) > size * size:
        raise RecordError("set-up position", "it sets up more stones than the board holds")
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
            elif name in SET_UP and node is not nodes[0]:
                edited = True
    return turns, None


def _size(header: Properties) -> int:
    text = b"][".join(dict.fromkeys(header.get("SZ", [b"19"]))).decode(errors="replace").strip()
    match = re.fullmatch(r"(\d{1,2})(?:\.0)?(?:\s*[:xX×*]\s*\1)?(?:路盤?)?", text)
    if not match or not MIN_SIZE <= int(match[1]) <= MAX_SIZE:
        raise RecordError("unsupported board size", f"SZ[{text[:20]}]")
    return int(match[1])


def read_game(game: GameText) -> SgfGame:
    return game_of(parse(game).nodes, game.charset_certain)


def game_of(nodes: list[Properties], charset_certain: bool = True) -> SgfGame:
    """`nodes` are one line of play, from the root."""
    header: Properties = {}
    for first, node in enumerate(nodes):  # noqa: B007
        for name, values in node.items():
            header.setdefault(name, []).extend(values)
        if "B" in node or "W" in node:
            break
    # CGOS marks a game in progress with CZ on its last node.
    for name in nodes[-1].keys() & {"RE", "CZ"}:
        header.setdefault(name, nodes[-1][name])
    if (kind := header.get("GM", [b"1"])[0].strip().lower()) not in (b"1", b"", b"go", b"nogo"):
        raise RecordError("not a game of Go", f"GM[{kind[:20].decode(errors='replace')}]")
    size = _size(header)
    if read_stones(size, header.get("AW", [])):
        raise RecordError("set-up position", "it starts with white stones on the board")
    stones = read_stones(size, header.get("AB", [])) - read_stones(size, header.get("AE", []))
    turns, unreadable = read_turns(size, nodes[first:])
    if len(turns) > MAX_MOVES:
        raise RecordError("too large", f"a game has over {MAX_MOVES:,} moves")
    timed = nodes if "BL" in header or "WL" in header else []
    clocks = tuple(left for node in timed for left in node.get("BL") or node.get("WL") or ())
    record = SgfGame(
        size, tuple(sorted(stones)), turns, header, unreadable, charset_certain, clocks
    )
    return with_handicap(record, read_handicap(record.text("HA")))


def with_handicap(game: SgfGame, handicap: int) -> SgfGame:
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
    text = next(split_games(stream), RecordError("not SGF"))
    if isinstance(text, RecordError):
        raise text
    game = read_game(text)
    if game.unreadable_move:
        raise game.unreadable_move
    return game
