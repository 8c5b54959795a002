"""SGF's syntax: from one game's text to the nodes of its main line."""

import contextlib
import re

from sgfmill import sgf_grammar

from autobook.errors import RecordError

#: A text value, up to a bracket that SGF follows. Servers write `name [3d]` without escaping it.
_BRACKETED = re.compile(
    rb"(?<![A-Z])((?:C|N|P[BWC]|[BW][RT]|G[NC]|EV|RO|SO|US|AN|CP|O[NT]|DT|RU|RE|AP)\[)"
    rb"((?:(?!;\s*[BW]\[|(?<![A-Z])(?:C|KM|RE|HA|SZ|A[BW])\[).){0,20000}?"
    rb"(?<!\\)(?:\\\\)*+)"
    rb"(?=\][\s;()]*+(?:[A-Z]{1,2}\s*\[|(?<=[\]\n])[A-Z][A-Za-z]{2,15}\[[^\]]*+\](?!\])|\Z))",
    re.DOTALL,
)
_BARE_MOVE = re.compile(rb";([BW])\[([a-t]{0,2})\]")
#: Nodes that hold one move each, and then the end of the game. It is matched against the reverse.
_BARE_ENDING = re.compile(rb"\)(?:\s*+\][a-t]{0,2}\[[BW];)*+")
_ESCAPE_OR_BRACKET = re.compile(rb"(\\.)|\]", re.DOTALL)

Properties = dict[str, list[bytes]]


def _escape_brackets(value: re.Match[bytes]) -> bytes:
    return value[1] + _ESCAPE_OR_BRACKET.sub(lambda found: found[1] or rb"\]", value[2])


def main_line(game: bytes) -> list[Properties]:
    """`game` is in UTF-8."""
    if not re.match(rb"\(\s*;", game):
        game = b"(;" + game[1:]
    # Most records end in a long run of bare moves, on which the parser would spend most time.
    if (ending := _BARE_ENDING.match(game[::-1])) and ending.end() > 1:
        split = len(game) - ending.end()
        with contextlib.suppress(ValueError):
            start = sgf_grammar.parse_sgf_game(game[:split] + b")")
            if not start.children:
                moves = _BARE_MOVE.findall(game, split)
                return [*start.sequence, *[{name.decode(): [point]} for name, point in moves]]
    try:
        tree = sgf_grammar.parse_sgf_game(game)
    except ValueError:
        try:
            tree = sgf_grammar.parse_sgf_game(_BRACKETED.sub(_escape_brackets, game))
        except ValueError as error:
            raise RecordError("malformed SGF", str(error)) from None
    nodes: list[Properties] = tree.sequence
    while tree.children:
        tree = tree.children[0]
        nodes += tree.sequence
    return nodes
