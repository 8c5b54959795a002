"""Writing SGF. Every value is escaped and has no control characters, so names stay text."""

import re
from collections.abc import Iterable

from sgfmill import sgf_grammar, sgf_properties

from autobook.book.records import Played, Voided
from autobook.book.settings import Settings
from autobook.go.grid import COLOUR_LETTERS, PASS, Line
from autobook.text import printable

APPLICATION = "autobook"
_BOOK_MOVES = "Book moves:"


def prop(name: str, *values: str) -> str:
    escaped = (sgf_grammar.escape_text(printable(value).encode()) for value in values)
    return name + "".join(f"[{value.decode()}]" for value in escaped)


def point(settings: Settings, move: int) -> str:
    if move == PASS:
        return ""
    return str(
        sgf_properties.serialise_go_point(divmod(move, settings.size), settings.size), "ascii"
    )


def root_node(settings: Settings, pairs: Iterable[tuple[str, ...]] = ()) -> str:
    """`pairs` add to the settings' own properties, or replace them. Empty values are left out."""
    properties = {"FF": "4", "GM": "1", "CA": "UTF-8", "AP": APPLICATION, "SZ": str(settings.size)}
    properties["RU"] = settings.ruleset.sgf_name
    if settings.ruleset.counted:
        properties["KM"] = f"{settings.komi:g}"
    properties.update((pair[0], pair[1]) for pair in pairs)
    text = ";" + "".join(prop(name, value) for name, value in properties.items() if value)
    if settings.stones:
        stones = [point(settings, stone) for stone in settings.stones]
        text += prop("HA", str(settings.handicap)) + prop("AB", *stones) + prop("PL", "W")
    return text


def move_node(settings: Settings, ply: int, move: int) -> str:
    return f";{COLOUR_LETTERS[settings.mover(ply)]}[{point(settings, move)}]"


def game_text(settings: Settings, moves: Line, root: str = "") -> str:
    nodes = "".join(move_node(settings, ply, move) for ply, move in enumerate(moves))
    return f"({root or root_node(settings)}{nodes})\n"


def record_header(settings: Settings, game: Played | Voided) -> str:
    pairs: list[tuple[str, ...]] = [("GN", game.id), ("PB", game.black), ("PW", game.white)]
    if isinstance(game, Voided):
        pairs += [("RE", "Void"), ("C", f"{game.reason}\n{game.stderr}".strip())]
    else:
        remarks = [f"Scored by {game.scored_by}."] if game.scored_by else []
        remarks += [f"Note: {note}." for note in game.notes]
        if game.forced:
            remarks.append(f"{_BOOK_MOVES} {' '.join(str(ply + 1) for ply in game.forced)}.")
        pairs += [("RE", game.result), ("C", " ".join(remarks)), *game.details]
    return root_node(settings, pairs)


def book_plies(comment: bytes) -> tuple[int, ...]:
    """Read back the game's `forced` from the comment that `record_header` wrote."""
    listed = re.search(rb"%s((?: [1-9]\d{0,3})+)\." % _BOOK_MOVES.encode(), comment)
    return tuple(int(number) - 1 for number in listed[1].split()) if listed else ()


def record_text(settings: Settings, game: Played | Voided) -> str:
    return game_text(settings, game.moves, record_header(settings, game))
