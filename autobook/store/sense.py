"""What is believed and kept of a logged record. Earlier versions logged all that engines said."""

import re
from functools import lru_cache

from msgspec.structs import replace

from autobook.book.analysis import MAX_VISITS, Analysis
from autobook.book.records import (
    WIN_RATES,
    Calibration,
    Counts,
    Decision,
    Opinion,
    Played,
    Proof,
    Record,
    Source,
    Steer,
    Unknown,
    Voided,
)
from autobook.book.sources import author_ids, authors
from autobook.go.grid import BLACK, WHITE
from autobook.text import named_secrets, scrubbed

#: Of games or decisions. Sums of such counts still fit the index's 64 bits.
MAX_COUNT = MAX_VISITS
#: Seconds since 1970 that every system can show as a date.
MAX_TIME = 2**34
#: Format 1 began the reason for voiding a game with the engine's command, in quotes.
_COMMAND = re.compile(r"""^(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


def sensible(record: Record, points: int) -> Record:
    """Without its senseless figures, or `Unknown` if nothing is left. NaN fails every test."""
    if isinstance(record, Opinion):
        return _opinion(record, points)
    if isinstance(record, Played | Voided) and not 0 <= record.time <= MAX_TIME:
        record = replace(record, time=0.0)
    if isinstance(record, Decision | Steer | Calibration) and abs(record.serial) > MAX_COUNT:
        record = replace(record, serial=0)
    match record:
        case Played() if record.engine in (None, BLACK, WHITE):
            return _game(record)
        case Played():
            is_sound = False
        case Counts():
            is_sound = 0 <= record.black_wins <= record.games <= MAX_COUNT
        case Proof():
            is_sound = record.winner in (BLACK, WHITE)
        case Steer():
            is_sound = bool(record.moves)
        case Calibration():
            figures = record.power, record.model_replies, record.mean_loss, record.scale
            signed = *figures, record.bonus, *record.offsets, *record.losses
            is_sound = min(figures) > 0 and all(abs(figure) <= 1000 for figure in signed)
        case _:
            is_sound = True
    return record if is_sound else Unknown(record.id)


def _opinion(opinion: Opinion, points: int) -> Opinion:
    logged = Analysis(opinion.weights, opinion.win_rate, opinion.score, opinion.effort)
    checked = logged.checked(points)
    return replace(
        opinion,
        weights=_win_rates(checked.weights) if opinion.kind == WIN_RATES else checked.weights,
        win_rate=checked.win_rate,
        score=checked.score,
        effort=checked.effort,
        error=opinion.error if opinion.error is not None and 0 <= opinion.error <= 1 else None,
        rates=_win_rates(opinion.rates),
    )


def _win_rates(rates: dict[int, float]) -> dict[int, float]:
    return {move: rate for move, rate in rates.items() if 0 <= rate <= 1}


def _game(game: Played) -> Played:
    for name in ("forced", "advised"):
        plies = getattr(game, name)
        if plies and not 0 <= min(plies) <= max(plies) < len(game.moves):
            game = replace(game, **{name: tuple(p for p in plies if 0 <= p < len(game.moves))})
    return game


def shareable(record: Record, *, keep_stderr: bool) -> list[Record]:
    """The record without folders and environment values, after any sources that it then needs."""
    if isinstance(record, Voided):
        reason = scrubbed(_COMMAND.sub("an engine", record.reason))
        stderr = scrubbed(record.stderr) if keep_stderr else ""
        black, white = _name(record.black), _name(record.white)
        return [replace(record, reason=reason, stderr=stderr, black=black, white=white)]
    if isinstance(record, Source):
        return [replace(record, name=_name(record.name), version=_name(record.version))]
    if not isinstance(record, Played) or record.engine is None:
        return [record]
    # A real opponent's name is its own choice, and says nothing about the user.
    black = record.black if record.real and record.engine == WHITE else _name(record.black)
    white = record.white if record.real and record.engine == BLACK else _name(record.white)
    if (black, white) == (record.black, record.white):
        return [record]
    # In format 1 the names gave the sources their ids, which later decisions refer to.
    implied = [each for each in authors(record)[:2] if isinstance(each, Source)]
    engine, opponent, *_ = author_ids(record)
    sources = [replace(each, name=_name(each.name)) for each in implied]
    return [*sources, replace(record, black=black, white=white, source=engine, opponent=opponent)]


@lru_cache(maxsize=1000)
def _name(text: str) -> str:
    """`scrubbed` depends on our own environment, which must not change an ordinary name."""
    return scrubbed(text) if "/" in text or "\\" in text or named_secrets(text) else text
