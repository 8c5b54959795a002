"""What is believed of a logged record. Earlier versions logged whatever an engine said."""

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
    Steer,
    Unknown,
    Voided,
)
from autobook.go.grid import BLACK, WHITE
from autobook.text import scrubbed

#: Of games or decisions. Sums of such counts still fit the index's 64 bits.
MAX_COUNT = MAX_VISITS
#: Seconds since 1970 that every system can show as a date.
MAX_TIME = 2**34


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
        case Voided():
            texts = ("reason", "stderr", "black", "white")
            return replace(record, **{name: scrubbed(getattr(record, name)) for name in texts})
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
