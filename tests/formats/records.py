"""Small SGF records, and what an import makes of them."""

import io

from autobook.book.settings import Settings
from autobook.errors import RecordError
from autobook.formats.sgf_read import read_game
from autobook.formats.sgf_split import split_games
from autobook.formats.sgf_values import read_rank
from autobook.importing.conversion import Filters, convert

MOVES = ";B[ee];W[cd];B[gd];W[dg]"


def readings(data, encoding=None):
    for piece in split_games(io.BytesIO(data), encoding):
        try:
            if isinstance(piece, RecordError):
                raise piece
            game = read_game(piece)
            settings = Settings(game.size, handicap=len(game.stones))
            played = convert(game, settings, Filters(any_komi=True))
            yield {
                "size": game.size,
                "komi": game.komi,
                "handicap": len(game.stones),
                "winner": {"0": "draw", "?": None}.get(played.result, played.result[0]),
                "moves": settings.grid.spell(played.moves).split(),
                "black_rank": read_rank(game.text("BR")),
                "white_rank": read_rank(game.text("WR")),
                "black": played.black,
            }
        except RecordError as error:
            yield {"skipped": str(error)}


def named(name, declared="", result="B+R"):
    return f"(;GM[1]{declared}SZ[9]PB[{name}]KM[7.5]PW[{name}]RE[{result}]C[{name}]{MOVES})\n"
