"""From a parsed SGF game to a record of the book, or the reason why not. No I/O."""

import contextlib
from dataclasses import dataclass

from autobook.book.records import Played, content_id
from autobook.book.settings import Settings
from autobook.errors import IllegalMoveError, RecordError
from autobook.formats.sgf_read import SgfGame
from autobook.formats.sgf_values import read_rank
from autobook.go.grid import BLACK, COLOUR_NAMES, PASS, WHITE, Line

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
    if game.size != settings.size:
        assumed = "" if "SZ" in game.header else " (it has no SZ)"
        raise RecordError("another board size", f"{game.size}{assumed}, not {settings.size}")
    if game.is_nogo and settings.ruleset.counted:
        raise RecordError("another game", "a NoGo record, and this is a Go book")
    if not settings.ruleset.counted and not game.is_nogo and _looks_like_go(game, settings):
        raise RecordError("another game", "a Go record, or a NoGo one that needs RU[NoGo]")
    if len(game.stones) != settings.handicap:
        raise RecordError("another handicap", f"{len(game.stones)}, not {settings.handicap}")
    komi = _komi(game, settings, filters)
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
    return Played(
        identity,
        moves,
        result=game.result,
        black=game.text("PB"),
        white=game.text("PW"),
        details=tuple(details),
    )


def _looks_like_go(game: SgfGame, settings: Settings) -> bool:
    """NoGo tools often write Go's header, so a game that ends as NoGo does is let through."""
    with contextlib.suppress(IllegalMoveError):
        if settings.game(tuple(move for _, move in game.turns if move != PASS)).finished:
            return False
    return bool(game.text("RU") or game.komi or game.result[2:3].isdigit())


def _komi(game: SgfGame, settings: Settings, filters: Filters) -> float | None:
    matters = settings.ruleset.counted and not filters.any_komi
    try:
        komi = game.komi
    except RecordError:
        if matters:
            raise
        return None
    if matters and komi is None:
        raise RecordError("komi unknown", "--any-komi takes it")
    if matters and komi is not None and komi != settings.komi:
        raise another_komi(komi, settings)
    return komi


def another_komi(komi: float, settings: Settings) -> RecordError:
    return RecordError("another komi", f"{komi:g}, not {settings.komi:g}; --any-komi takes it")


def legal_moves(game: SgfGame, settings: Settings) -> Line:
    """Turned so that its handicap stones are the book's. Superko is left to the record's rules.

    A fault past the book's depth does no harm, so the game is kept up to there.
    """
    if game.unreadable_move and len(game.turns) < settings.depth:
        raise game.unreadable_move
    stones = set(settings.stones)
    turn = next(
        (s for s in settings.grid.symmetries if {s[p] for p in game.stones} == stones), None
    )
    if turn is None:
        raise RecordError("free handicap placement", settings.grid.spell(game.stones))
    turns = game.turns[:]
    while turns and turns[-1][1] == PASS and not settings.ruleset.counted:
        turns.pop()  # Some NoGo programs concede by passing.
    position = settings.start
    if game.stones != settings.stones:
        position = settings.ruleset.start(settings.grid, game.stones)
    play = settings.ruleset.play
    for number, (colour, move) in enumerate(turns, 1):
        if colour != position.to_move:
            if number > settings.depth or position.passes:
                del turns[number - 1 :]
                break
            raise RecordError("moves out of turn", f"{COLOUR_NAMES[colour]} plays move {number}")
        try:
            position = play(position, move)
        except IllegalMoveError as error:
            # In a NoGo book, a late capture is what gives a Go record away.
            if number > settings.depth and settings.ruleset.counted:
                del turns[number - 1 :]
                break
            raise RecordError("illegal move", f"illegal move {number}, {error}") from None
    return tuple([turn[move] for _, move in turns])


def essence(settings: Settings, moves: Line) -> Line:
    """What every copy of a game shares: its canonical moves, without the closing passes."""
    while moves and moves[-1] == PASS:
        moves = moves[:-1]
    return settings.canonical(moves)
