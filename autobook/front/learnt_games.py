"""From a game of a GTP session to a record of a book, or the reason why not. No I/O."""

import re

from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.engines.board import Board
from autobook.errors import AutobookError, RecordError
from autobook.formats.sgf_read import MAX_TEXT, SgfGame, with_handicap
from autobook.formats.sgf_values import read_result
from autobook.front.games import SessionGame
from autobook.go.counting import black_lead, result_text
from autobook.go.grid import BLACK, COLOUR_LETTERS
from autobook.importing.conversion import legal_moves
from autobook.play.scoring import Verdict, resignation

UNKNOWN = Verdict("?", "nobody")
#: The engine's, until a book takes the game and gives it the name of its own engine.
OUR_NAME = "autobook"


def to_record(
    game: SessionGame, settings: Settings, time: float, *, any_komi: bool
) -> tuple[Played, int]:
    """Also how many of its moves were given, as an opening or to resume it. It has no sources."""
    if game.size != settings.size:
        raise RecordError("another board size", f"{game.size}, not {settings.size}")
    # Some controllers send handicap stones as moves.
    sgf = with_handicap(SgfGame(game.size, game.handicap_stones, [*game.turns], {}), 0)
    if len(sgf.stones) != settings.handicap:
        raise RecordError("another handicap", f"{len(sgf.stones)}, not {settings.handicap}")
    komi = settings.komi if game.komi is None or not settings.ruleset.counted else game.komi
    if komi != settings.komi and not any_komi:
        raise RecordError("another komi", f"{komi:g}, not {settings.komi:g}")
    moves, stones_played = legal_moves(sgf, settings), len(game.turns) - len(sgf.turns)
    # White's first move follows one of Black's, which was Black's own choice.
    given = game.first_ply - stones_played if game.first_ply - stones_played > 1 else 0
    forced = [*range(given), *(ply - stones_played for ply in game.book_moves)]
    verdict, opponent = _verdict(game, settings, komi), game.opponent[:MAX_TEXT]
    black, white = (OUR_NAME, opponent) if game.engine == BLACK else (opponent, OUR_NAME)
    record = Played(
        game.id, moves, verdict.result, black, white, game.engine,
        tuple(ply for ply in forced if 0 <= ply < len(moves)), verdict.scored_by, time=time,
        details=() if komi == settings.komi else (("KM", f"{komi:g}"),), real=True,
    )  # fmt: skip
    return record, given


def _verdict(game: SessionGame, settings: Settings, komi: float) -> Verdict:
    ending = game.ending
    if ending.server_result is not None:
        # The CGOS client leaves the plus out of a forfeit.
        return _read(re.sub(r"^([BW])(?=Forfeit)", r"\1+", ending.server_result), "server")
    if ending.resigned is not None:
        return resignation(ending.resigned)
    try:
        return _count(game, settings, komi)
    except AutobookError:  # A move that these rules forbid, or a list that is not of vertices.
        return UNKNOWN


def _read(text: str, scored_by: str) -> Verdict:
    try:
        result = read_result(text)
    except RecordError:
        return UNKNOWN
    return UNKNOWN if result == "?" else Verdict(result, scored_by)


def _count(game: SessionGame, settings: Settings, komi: float) -> Verdict:
    """As in a build, the engine is believed only where the rules take dead stones off."""
    rules, ending = settings.ruleset, game.ending
    board = Board(rules, game.size)
    board.clear(game.handicap_stones)
    for turn in game.turns:
        board.play(*turn)
    final = board.game
    if not final.finished:
        return UNKNOWN
    if not rules.counted:
        return Verdict(f"{COLOUR_LETTERS[1 - final.position.to_move]}+", "rules")
    if final.cycled:
        return Verdict("0", "rules")
    if not rules.removes_dead:
        return Verdict(result_text(black_lead(final, komi, settings.handicap)), "rules")
    if (scored := _read(ending.score or "", "engine")) != UNKNOWN or ending.dead_stones is None:
        return scored
    dead = set(map(board.grid.parse, ending.dead_stones.split()))
    return Verdict(result_text(black_lead(final, komi, settings.handicap, dead)), "engine")
