"""Opening suites: a text file with one line of GTP moves an opening, or SGF games."""

import re
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.formats.sgf_read import read_game
from autobook.formats.sgf_split import split_games
from autobook.formats.sgf_write import game_text
from autobook.go.grid import COLOUR_NAMES, Line, grid_of

_SETTING = re.compile(r"\s*#\s*(size|komi|handicap)[\s:]+(-?\d{1,3}(?:\.\d+)?)\s*", re.IGNORECASE)


class Opening(NamedTuple):
    """An opening as written, not yet checked against the rules. None is "not stated"."""

    #: The file, and the line or game in it.
    source: str
    vertices: Sequence[str]
    size: int | None = None
    komi: float | None = None
    handicap: int | None = None
    #: Only SGF says where the handicap stones are, and who plays each move.
    stones: Line | None = None
    colours: Sequence[int] = ()

    def line(self, settings: Settings) -> Line:
        """The moves, which must be legal and leave a game to play."""
        try:
            return self._checked(settings)
        except AutobookError as error:
            raise AutobookError(f"{self.source}: {error}") from None

    def _checked(self, settings: Settings) -> Line:
        settings.require("the match", "this opening", size=self.size, handicap=self.handicap)
        if self.stones is not None and self.stones != settings.stones:
            raise AutobookError("its handicap stones are not on the fixed points")
        if not self.vertices:
            raise AutobookError("it has no moves")
        game = settings.game()
        for ply, vertex in enumerate(self.vertices):
            if self.colours and self.colours[ply] != game.position.to_move:
                colour = COLOUR_NAMES[self.colours[ply]]
                raise AutobookError(f"move {ply + 1}: {colour} plays out of turn")
            try:
                game.play(settings.grid.parse(vertex))
            except AutobookError as error:
                raise AutobookError(f"move {ply + 1}: {error}") from None
            if game.finished:
                raise AutobookError(f"move {ply + 1} ends the game")
        return tuple(game.moves)


def read_text(name: str, text: str) -> Iterator[Opening]:
    """A comment such as `# size 9` or `# komi 7.5` describes the lines after it."""
    stated = Opening("", ())
    for number, line in enumerate(text.splitlines(), 1):
        if setting := _SETTING.fullmatch(line):
            setting_name, value = setting[1].lower(), float(setting[2])
            if setting_name == "komi":
                stated = stated._replace(komi=value)
            elif setting_name == "size":
                stated = stated._replace(size=int(value))
            else:
                stated = stated._replace(handicap=int(value))
        elif vertices := line.partition("#")[0].replace(",", " ").split():
            yield stated._replace(source=f"{name}, line {number}", vertices=vertices)


def read_sgf(name: str, stream: IO[bytes]) -> Iterator[Opening]:
    """The main line of each game."""
    for number, text in enumerate(split_games(stream), 1):
        source = f"{name}, game {number}"
        try:
            if isinstance(text, AutobookError):
                raise text
            game = read_game(text)
            if game.unreadable_move:
                raise game.unreadable_move
            komi = game.komi
        except AutobookError as error:
            raise AutobookError(f"{source}: {error}") from None
        vertices = [grid_of(game.size).names[move] for _, move in game.turns]
        colours = [colour for colour, _ in game.turns]
        yield Opening(source, vertices, game.size, komi, len(game.stones), game.stones, colours)


def as_text(settings: Settings, lines: Sequence[Line], comment: str = "") -> str:
    header = [*comment.splitlines(), f"size {settings.size}", f"komi {settings.komi:g}"]
    if settings.handicap:
        header.append(f"handicap {settings.handicap}")
    rows = [*(f"# {remark}" for remark in header), *map(settings.grid.spell, lines)]
    return "".join(f"{row}\n" for row in rows)


def as_sgf_files(settings: Settings, lines: Sequence[Line]) -> dict[str, str]:
    """Texts by file name, for `gogui-twogtp -openings`, which plays one a file in name order."""
    digits = max(4, len(str(len(lines))))
    return {
        f"{number:0{digits}}.sgf": game_text(settings, line) for number, line in enumerate(lines, 1)
    }
