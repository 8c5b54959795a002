"""From a parsed SGF game to a record of the book, or the reason why not. No I/O."""

import contextlib
from dataclasses import dataclass

from autobook.book.records import Played, content_id
from autobook.book.settings import Settings
from autobook.errors import IllegalMoveError, RecordError
from autobook.formats.sgf_read import SgfGame
from autobook.formats.sgf_values import read_rank
from autobook.go.grid import BLACK, COLOUR_NAMES, PASS, WHITE, Line, without_closing_passes

#: Root properties that are kept with an imported game.
DETAILS = ("BR", "WR", "DT", "EV", "RO", "PC")


@dataclass(frozen=True)
class Filters:
    any_komi: bool = False
    #: On the scale of `read_rank`; both players must reach it.
    min_rank: int | None = None
    min_moves: int = 0
    #: Those whose moves in an SGF tree are book moves.
    colours: tuple[int, ...] = (BLACK, WHITE)


def convert(game: SgfGame, settings: Settings, filters: Filters) -> Played:
    game.onto(settings)
    if not settings.ruleset.counted and not game.is_nogo and _looks_like_go(game, settings):
        raise RecordError("another game", "a Go record, or a NoGo one that needs RU[NoGo]")
    if filters.any_komi or not settings.ruleset.counted:
        komi = readable_komi(game)
    elif (komi := game.komi) is None:
        raise RecordError("komi unknown", "--any-komi takes it")
    else:
        require_komi(komi, settings)
    if filters.min_rank is not None:
        for name in ("BR", "WR"):
            rank = read_rank(game.text(name))
            if rank is None or rank < filters.min_rank:
                kind = "rank unknown" if rank is None else "rank too low"
                raise RecordError(kind, f"{name}[{game.text(name)}]")
    moves = legal_moves(game, settings)
    played = len(moves) - moves.count(PASS)
    if played < max(1, filters.min_moves):
        raise RecordError("too few moves", str(played))
    details = [(name, game.text(name)) for name in DETAILS if name in game.header]
    details.append(("KM", "" if komi is None else f"{komi:g}"))
    identity = content_id(settings.size, settings.handicap, essence(settings, moves))
    black, white = game.text("PB"), game.text("PW")
    return Played(identity, moves, game.result, black, white, details=tuple(details))


def _looks_like_go(game: SgfGame, settings: Settings) -> bool:
    """NoGo tools often write Go's header, so a game that ends as NoGo does is let through."""
    with contextlib.suppress(IllegalMoveError):
        if settings.game(tuple(move for _, move in game.turns if move != PASS)).finished:
            return False
    return bool(game.text("RU") or game.komi or game.result[2:3].isdigit())


def readable_komi(game: SgfGame) -> float | None:
    with contextlib.suppress(RecordError):
        return game.komi
    return None


def require_komi(komi: float | None, settings: Settings) -> None:
    if komi not in (None, settings.komi):
        raise RecordError("another komi", f"{komi:g}, not {settings.komi:g}; --any-komi takes it")


def legal_moves(game: SgfGame, settings: Settings) -> Line:
    """Turned so that its handicap stones are the book's. Superko is left to the record's rules.

    A fault past the book's depth does no harm, so the game is kept up to there.
    """
    if game.unreadable_move and len(game.turns) < settings.depth:
        raise game.unreadable_move
    turn, turns, moves = game.onto(settings), game.turns[:], []
    while turns and turns[-1][1] == PASS and not settings.ruleset.counted:
        turns.pop()  # Some NoGo programs concede by passing.
    position, play = settings.ruleset.start(settings.grid, game.stones), settings.ruleset.play
    for ply, (colour, move) in enumerate(turns):
        if colour != position.to_move:
            if ply < settings.depth and not position.passes:
                raise RecordError(
                    "moves out of turn", f"{COLOUR_NAMES[colour]} plays move {ply + 1}"
                )
            break
        try:
            position = play(position, move)
        except IllegalMoveError as error:
            # In a NoGo book, a late capture is what gives a Go record away.
            if ply < settings.depth or not settings.ruleset.counted:
                raise RecordError("illegal move", f"illegal move {ply + 1}, {error}") from None
            break
        moves.append(turn[move])
    return tuple(moves)


def essence(settings: Settings, moves: Line) -> Line:
    """What every copy of a game shares: its canonical moves, without the closing passes."""
    return settings.canonical(without_closing_passes(moves))
