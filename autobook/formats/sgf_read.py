"""What one SGF record says of its game: board, handicap, moves, komi and result."""

import re
from typing import IO, NamedTuple

from sgfmill import sgf_grammar

from autobook.errors import AutobookError, RecordError
from autobook.formats.sgf_moves import read_stones, read_turns
from autobook.formats.sgf_nodes import Properties, main_line
from autobook.formats.sgf_split import GameText, split_games
from autobook.formats.sgf_values import read_handicap, read_komi, read_result
from autobook.go.grid import BLACK, MAX_SIZE, MIN_SIZE, PASS, WHITE, Line, handicap_points

MAX_MOVES = 2000
MAX_TEXT = 200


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
        """None if unknown."""
        application = " ".join(self._texts("AP"))
        readings = [read_komi(text, application) for text in self._texts("KM")]
        self._agreed("KM", set(readings))
        even = not self.stones and self.text("HA") in ("", "0")
        # Fox writes 0 for an even game whose komi it did not record.
        if readings[0] == 0 and even and "fox" in application.lower():
            return None
        return readings[0]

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


def _size(header: Properties) -> int:
    text = b"][".join(dict.fromkeys(header.get("SZ", [b"19"]))).decode(errors="replace").strip()
    match = re.fullmatch(r"(\d{1,2})(?:\.0)?(?:\s*[:xX×*]\s*\1)?(?:路盤?)?", text)
    if not match or not MIN_SIZE <= int(match[1]) <= MAX_SIZE:
        raise RecordError("unsupported board size", f"SZ[{text[:20]}]")
    return int(match[1])


def read_game(game: GameText) -> SgfGame:
    nodes = main_line(game.utf8)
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
    clocks = _clocks(nodes) if "BL" in header or "WL" in header else ()
    record = SgfGame(
        size, tuple(sorted(stones)), turns, header, unreadable, game.charset_certain, clocks
    )
    return with_handicap(record, read_handicap(record.text("HA")))


def _clocks(nodes: list[Properties]) -> tuple[bytes, ...]:
    return tuple(left for node in nodes for left in node.get("BL") or node.get("WL") or ())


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
