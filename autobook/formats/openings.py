"""Opening suites: a text file with one line of GTP moves an opening, or SGF games."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.formats.sgf_read import read_game, read_stones, read_turns
from autobook.formats.sgf_split import GameText, parse, split_games
from autobook.formats.sgf_values import read_handicap
from autobook.formats.sgf_write import game_text
from autobook.go.game import Game
from autobook.go.grid import BLACK, COLOUR_NAMES, PASS, WHITE, Line, grid_of, handicap_points
from autobook.go.rules import RULES

_IS = r"(?:[\s:=\[\"']|\bis\b|\bof\b)*"
_SQUARE = r"(\d\d?) ?[x×*] ?\1"
_END = r"(?!\w|\.\d)"
_OTHER_RULES = "aga", "korean", "ing", "nz", "new-zealand"
_RULE_SET = "|".join(name.replace("-", "[ _-]?") for name in (*RULES, *_OTHER_RULES))
#: The ways in which people state each setting, in lower case. The one group is the value.
_SPELLINGS = (
    ("size", rf"(?:\b(?:board|board[ _-]?size|size|sz){_IS}|\b){_SQUARE}{_END}(?: board)?"),
    ("size", rf"(?:\bboard[ _-]?size|\bsz|^\W*(?:size|board)){_IS}(\d\d?){_END}"),
    ("komi", rf"\b(?:komi|km){_IS}([+-]?(?:\d{{1,3}}(?:[.,]\d+)?|\.5)){_END}(?: points)?"),
    ("komi", r"(?<![\w.,])(-?\d{1,3}(?:[.,]\d+)?)(?: points)? komi\b"),
    ("handicap", rf"\b(?:handicap|ha){_IS}(\d|none){_END}(?: stones)?"),
    ("handicap", r"\b(\d|no)(?:[ -]stones?)? handicap\b(?: stones)?"),
    ("rules", rf"\b(?:rules?(?: ?set)?|ru){_IS}({_RULE_SET})\b"),
    ("rules", rf"\b({_RULE_SET}) rules\b"),
    ("rules", r"^\W*rules?(?: ?set)?\s*[:=]\s*([\w-]+)\W*$"),
)
_NAMES_A_SETTING = re.compile(r"\W*((?:board[ _-]?)?size|komi|handicap|rules)\s*(?:[:=]|-?\d)")
_VERTEX = re.compile(r"[a-z]\d\d?|pass", re.IGNORECASE)
_WHITE_STONES = re.compile(rb"(?<![A-Z])AW(?=\s*\[)")


class Opening(NamedTuple):
    """An opening as written, not yet checked against the rules. None is "not stated"."""

    #: The file, and the line or game in it.
    source: str
    vertices: Sequence[str]
    size: int | None = None
    komi: float | None = None
    handicap: int | None = None
    #: One of `RULES`, or the name of a rule set that we do not have.
    rules: str | None = None
    #: Only SGF has Black's and White's stones before the first move, and says who plays each move.
    stones: tuple[Line, Line] | None = None
    colours: Sequence[int] = ()
    first_mover: int = BLACK

    def line(self, settings: Settings) -> Line:
        """The moves, which must be legal and leave a game to play."""
        try:
            return self._checked(settings)
        except AutobookError as error:
            raise AutobookError(f"{self.source}: {error}") from None

    def _checked(self, settings: Settings) -> Line:
        settings.require("the match", "this opening", size=self.size, handicap=self.handicap)
        game = self._set_up(settings, self.stones) if self.stones else settings.game()
        if not self.vertices and not game.moves:
            raise AutobookError("it has no moves")
        if not self.vertices and game.position.passes:
            raise AutobookError("the player who is not to move needs a stone of its own")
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

    def _set_up(self, settings: Settings, stones: tuple[Line, Line]) -> Game:
        """The stones are played in turn, and the side that has too few passes."""
        if not set(settings.stones) <= set(stones[BLACK]):
            raise AutobookError("its handicap stones are not on the fixed points")
        leader = settings.mover(0)
        first, second = (
            [stone for stone in stones[colour] if stone not in settings.stones]
            for colour in (leader, 1 - leader)
        )
        extra = self.first_mover != leader
        moves = [PASS] * max(2 * len(first) - extra, 2 * len(second) + extra)
        moves[0::2] = _with_passes(first, len(moves[0::2]))
        moves[1::2] = _with_passes(second, len(moves[1::2]))
        try:
            game = settings.game(tuple(moves))
        except AutobookError as error:
            raise AutobookError(f"its stones cannot be set up: {error}") from None
        if any(
            game.position.board[s] != colour for colour in (BLACK, WHITE) for s in stones[colour]
        ):
            raise AutobookError("its stones cannot be set up: some have no liberty")
        return game


def _with_passes(stones: list[int], turns: int) -> list[int]:
    """A pass that came last could end the game, and one that came first suggests a handicap."""
    at = len(stones) > 1
    return [*stones[:at], *[PASS] * (turns - len(stones)), *stones[at:]]


def _rule_set(text: str) -> str | None:
    """Our name for it, or else the text itself."""
    letters = re.sub(r"[\W_]|rules?", "", text.lower())
    names = {name.replace("-", ""): name for name in RULES} | {"cn": "chinese", "jp": "japanese"}
    return names.get(letters, text) if letters else None


def _settings_in(text: str) -> tuple[dict[str, Any], bool]:
    """The settings that a text mentions, and whether it says nothing else."""
    found: dict[str, Any] = {}
    text = text.lower().replace("½", ".5").replace("−", "-")
    # In this order `size` is known to be the board's when it stands among other settings.
    for name, spelling in (*_SPELLINGS, _SPELLINGS[1]):
        if name not in found and (match := re.search(spelling, text)):
            text = f"{text[: match.start()]} {text[match.end() :]}"
            if name == "rules":
                found[name] = _rule_set(match[1])
            elif name == "komi":
                found[name] = float(match[1].replace(",", "."))
            else:
                found[name] = int(match[1]) if match[1].isdigit() else 0
    return found, bool(found) and not re.search(r"\w", text)


def read_text(name: str, text: str) -> Iterator[Opening]:
    """A header, with or without a hash, describes the lines after it.

    A comment above the first opening may mention a setting that no header states.
    """
    stated: dict[str, Any] = {}
    mentioned: dict[str, set[Any]] = defaultdict(set)
    has_begun = False
    for number, line in enumerate(text.splitlines(), 1):
        source, (content, _, comment) = f"{name}, line {number}", line.partition("#")
        vertices = content.replace(",", " ").split()
        if all(_VERTEX.fullmatch(vertex) for vertex in vertices) and vertices:
            is_header = False
        else:
            words = (content if vertices else comment.lstrip("# ").partition("#")[0]).strip()[:500]
            found, is_header = _settings_in(words)
            if heading := _NAMES_A_SETTING.match(words.lower()):
                if not any(setting in heading[1] for setting in found):
                    raise AutobookError(f"{source}: cannot read the {heading[1]} in {words!r}")
                is_header = True
            if is_header:
                stated |= found
            elif not has_begun:
                for setting, value in found.items():
                    mentioned[setting].add(value)
        if vertices and not is_header:
            for setting in mentioned.keys() - stated.keys():
                stated[setting], *others = mentioned[setting]
                if others:
                    raise AutobookError(
                        f"{name}: its comments disagree on the {setting}; "
                        f"add a line such as `# {setting} {others[0]}`"
                    )
            has_begun = True
            yield Opening(source, vertices, **stated)


def read_sgf(name: str, stream: IO[bytes]) -> Iterator[Opening]:
    """Each game's set-up stones and main line."""
    for number, text in enumerate(split_games(stream), 1):
        source = f"{name}, game {number}"
        try:
            if isinstance(text, AutobookError):
                raise text
            yield _sgf_opening(source, text)
        except AutobookError as error:
            raise AutobookError(f"{source}: {error}") from None


def _sgf_opening(source: str, text: GameText) -> Opening:
    # A record of a game may not start with white stones, so they are read here.
    game = read_game(text._replace(utf8=_WHITE_STONES.sub(b"XW", text.utf8)))
    nodes = parse(text).nodes
    start = next((at for at, node in enumerate(nodes) if "B" in node or "W" in node), len(nodes))
    if problem := read_turns(game.size, nodes[start:])[1]:
        raise problem
    white = read_stones(game.size, game.header.get("XW", []))
    white -= read_stones(game.size, game.header.get("AE", []))
    handicap = read_handicap(game.text("HA"))
    if game.turns:
        mover = game.turns[0][0]
    elif player := game.text("PL")[:1].upper():
        mover = WHITE if player in "W2" else BLACK
    else:
        mover = WHITE if len(game.stones) > len(white) else BLACK
    if not white and mover == WHITE and game.turns:
        with contextlib.suppress(AutobookError):
            if game.stones == handicap_points(game.size, len(game.stones)):
                handicap = len(game.stones)
    return Opening(
        source, [grid_of(game.size).names[move] for _, move in game.turns],
        game.size, game.komi, handicap, _rule_set(game.text("RU")),
        (game.stones, tuple(sorted(white))), [colour for colour, _ in game.turns], mover,
    )  # fmt: skip


def as_text(settings: Settings, lines: Sequence[Line], comment: str = "") -> str:
    header = [*comment.splitlines(), f"size {settings.size}", f"komi {settings.komi:g}"]
    header.append(f"rules {settings.rules}")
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
