"""A name that `openings` imports from here. The parser is in `sgf_split`."""

from autobook.formats.sgf_split import GameText, Properties, parse


def main_line(game: bytes) -> list[Properties]:
    return parse(GameText(game)).nodes
