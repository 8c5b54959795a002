"""The move that a book plays in one position, and why. Moves are in canonical orientation."""

import math
from enum import StrEnum
from typing import NamedTuple

from autobook.book.records import FBOOK, best_first
from autobook.go.grid import PASS, Line, preimage
from autobook.model.estimate import TUNING, Estimator, Tuning, evidence, own_moves, prior_of
from autobook.model.real_games import losses_to_avoid
from autobook.model.stats import NO_EDGE, OTHERS, Advice, PositionStats
from autobook.model.values import Candidate, candidates
from autobook.model.weighting import Weighting

#: A move seen less often than this says nothing about anyone's habits.
FEW_GAMES = 2
#: Moves this close to the best in win rate, on comparable evidence, are equally good.
EQUAL = 0.015
#: In standard deviations: how far another move must be ahead to refute an imported one.
REFUTATION = 1.0


class Reason(StrEnum):
    """The values are shown to users, and are part of the JSON."""

    PINNED = "pinned"
    PROVEN = "proven win"
    PREPARED = "it has the best value against the likely replies"
    WINS_MORE = "it wins more games"
    OWN_MOVE = "it is the engine's own move"
    ADVISED = "the advisor's moves win more games"
    VOUCHED = "it is the advisor's move"
    MOST_PLAYED = "most played"
    IMPORTED = "imported"
    TOWARDS_PIN = "on the way to a pin"
    OWN_MOVE_RULED_OUT = "the engine's own move is ruled out"
    AVOIDS_LOSSES = "the usual line keeps losing in real games"
    FEW_GAMES = "too few games"
    NO_EVIDENCE = "no move has enough games and a better win rate"
    CANNOT_HOLD = "the format cannot hold the best move"


class Choice(NamedTuple):
    #: The best, then any that are about as good; empty where the book ends.
    moves: Line
    reason: Reason
    #: Where values decided: every candidate, best first.
    candidates: tuple[Candidate, ...] = ()


def choose(
    stats: PositionStats,
    weighting: Weighting,
    advice: Advice | None,
    min_games: int | None = None,
    tuning: Tuning = TUNING,
) -> Choice:
    """`advice` is the analysis to rely on. With `min_games`, plainly the most-played move."""
    steering, key = weighting.steering, stats.key
    if (pinned := steering.pinned(key)) is not None:
        return Choice((pinned,), Reason.PINNED)
    known = sorted({*stats.edges, *stats.opinions.get(FBOOK, ())})
    allowed = [move for move in known if move not in steering.banned(key)]
    if wins := [move for move in allowed if stats.proof_after(move) == stats.to_move]:
        return Choice(_by_games(stats, weighting, wins), Reason.PROVEN)
    if stats.proof != 1 - stats.to_move:
        allowed = [move for move in allowed if stats.proof_after(move) is None]
    if min_games:
        choice = _most_played(stats, weighting, allowed, min_games)
    else:
        choice = _by_results(stats, weighting, allowed, advice, tuning)
        if advice and advice.lead is not None:
            choice = _by_values(stats, weighting, advice, choice, tuning)
    if not choice.moves and (onward := steering.towards_pins(key)):
        return Choice((onward[0],), Reason.TOWARDS_PIN)
    if min_games:
        return choice
    if not choice.moves:
        choice = _last_resort(stats, weighting, advice) or choice
    return _avoiding_losses(stats, weighting, choice) if stats.total.real else choice


def _avoiding_losses(stats: PositionStats, weighting: Weighting, choice: Choice) -> Choice:
    """Where no other move is known the loss passes up, and an earlier move changes instead."""
    beaten = {move for move, edge in stats.edges.items() if losses_to_avoid(edge, stats.to_move)}
    if choice.candidates:
        # Their merits allow for the losses already.
        best = max(choice.candidates, key=lambda each: each.log_odds).move
        avoided = best in beaten and choice.moves[0] not in beaten
        return choice._replace(reason=Reason.AVOIDS_LOSSES) if avoided else choice
    own = best_first(own_moves(stats))
    usual = choice.moves or own[:1]
    if beaten.isdisjoint(usual):
        return choice
    if others := tuple(move for move in choice.moves if move not in beaten):
        return choice._replace(moves=others)
    advice, closed = weighting.latest_advice(stats), beaten | weighting.closed_moves(stats)
    estimator = Estimator(stats, advice, trusted=False)
    known = sorted({*estimator.prior, *stats.moves_with_games(stats.to_move)} - closed - {PASS})
    if known:
        best = max(known, key=lambda move: estimator.belief(move).mean)
        return Choice((best,), Reason.AVOIDS_LOSSES)
    return Choice((), Reason.AVOIDS_LOSSES) if beaten.isdisjoint(own) else choice


def _by_games(stats: PositionStats, weighting: Weighting, moves: list[int]) -> Line:
    """Most played first. Ties go to the lower point as the position's own line names it."""
    ranks = {move: (-stats.tally(move).all_games, -stats.tally(move).all_wins) for move in moves}
    if len(set(ranks.values())) == len(moves):
        return tuple(sorted(moves, key=ranks.__getitem__))
    settings = weighting.settings
    onto = settings.position(settings.canonical(stats.line)).canonical()[1]
    return tuple(sorted(moves, key=lambda m: (ranks[m], min(preimage(s, m) for s in onto))))


def _most_played(
    stats: PositionStats, weighting: Weighting, allowed: list[int], least: int
) -> Choice:
    played = [move for move in allowed if stats.tally(move).all_games >= least]
    best = _by_games(stats, weighting, played)[:1]
    return Choice(best, Reason.MOST_PLAYED if best else Reason.FEW_GAMES)


def _by_results(
    stats: PositionStats,
    weighting: Weighting,
    allowed: list[int],
    advice: Advice | None,
    tuning: Tuning,
) -> Choice:
    """What was imported stays until the engine's own games have enough to say."""
    if not stats.counted and not stats.opinions:
        return Choice((), Reason.FEW_GAMES)
    engine = stats.to_move
    popular = [move for move in allowed if stats.tally(move).games[OTHERS] >= FEW_GAMES]
    suggested = tuple(m for m in best_first(stats.opinions.get(FBOOK, {})) if m in allowed)
    imported = Choice(suggested, Reason.IMPORTED)
    if popular:
        imported = _most_played(stats, weighting, popular, FEW_GAMES)
    if stats.total.games[engine] < FEW_GAMES:
        return imported if imported.moves else Choice((), Reason.FEW_GAMES)
    estimator = Estimator(stats, advice or weighting.latest_advice(stats), bool(advice), tuning)
    ours = _by_evidence(stats, allowed, estimator, advice, tuning)
    if not imported.moves:
        return ours
    if not ours.moves or _weight(stats, ours.moves[0]) < tuning.warm_up:
        return imported
    if not suggested:
        return ours
    best = estimator.belief(ours.moves[0])

    def refuted(move: int) -> bool:
        mean, deviation = estimator.belief(move)
        margin = REFUTATION * math.hypot(deviation, best.deviation)
        return _weight(stats, move) >= tuning.warm_up and best.mean - mean >= margin

    standing = tuple(move for move in suggested if not refuted(move))
    return Choice(standing, Reason.IMPORTED) if standing else ours


def _weight(stats: PositionStats, move: int) -> float:
    return evidence(stats.edges.get(move, NO_EDGE), stats.to_move)[0]


def _by_evidence(
    stats: PositionStats,
    allowed: list[int],
    estimator: Estimator,
    advice: Advice | None,
    tuning: Tuning,
) -> Choice:
    """The engine's own habit is the incumbent, and a challenger needs better results."""
    engine, own = stats.to_move, own_moves(stats)
    games = {move: n for move in allowed if (n := stats.tally(move).games[engine])}
    advised = [move for move in games if advice and stats.tally(move).advised]
    beliefs = {move: estimator.belief(move) for move in games}
    usual = {move: share for move, share in own.items() if move in games}
    bar = sum(share * beliefs[move].mean for move, share in usual.items())
    bar /= sum(usual.values()) or 1

    def is_habit(move: int) -> bool:
        least = FEW_GAMES if own.get(move) == max(own.values(), default=0) else FEW_GAMES + 1
        return move in own and games[move] >= least

    def earned(move: int) -> bool:
        mean, deviation = beliefs[move]
        enough = _weight(stats, move) >= tuning.warm_up
        return enough and mean - bar >= tuning.evidence * deviation * math.sqrt(2)

    def merit(move: int) -> float:
        return beliefs[move].mean - tuning.caution * beliefs[move].deviation

    eligible = [move for move in games if move in advised or is_habit(move) or earned(move)]
    ranked = sorted(eligible, key=merit, reverse=True)
    if not ranked:
        return Choice((), Reason.NO_EVIDENCE)
    equals = tuple(move for move in ranked if merit(move) >= merit(ranked[0]) - EQUAL)
    if is_habit(ranked[0]):
        return Choice(equals, Reason.OWN_MOVE)
    return Choice(equals, Reason.WINS_MORE if earned(ranked[0]) else Reason.ADVISED)


def _by_values(
    stats: PositionStats, weighting: Weighting, advice: Advice, earlier: Choice, tuning: Tuning
) -> Choice:
    """`earlier` is the choice without values. It is the incumbent if it has its own support."""
    incumbents: Line = ()
    if earlier.reason in (Reason.IMPORTED, Reason.MOST_PLAYED):
        incumbents = earlier.moves
    elif earlier.moves:
        tally = stats.tally(earlier.moves[0])
        real = tally.real.decided[stats.to_move] if tally.real else 0
        without_values = tally.games[stats.to_move] - tally.forecast_games - real
        if without_values >= max(tuning.warm_up, tally.forecast_games):
            incumbents = earlier.moves[:1]
    ranked = tuple(candidates(stats, advice, weighting, incumbents))
    if not ranked:
        return earlier
    # Near an even game, log-odds change four times as fast as the win rate.
    equals = tuple(each.move for each in ranked if each.merit >= ranked[0].merit - 4 * EQUAL)
    return Choice(equals, earlier.reason if equals[0] in incumbents else Reason.PREPARED, ranked)


def _last_resort(
    stats: PositionStats, weighting: Weighting, advice: Advice | None
) -> Choice | None:
    """Where the book ends the engine plays as it likes, which the user may have ruled out."""
    closed = weighting.closed_moves(stats)

    def first_open(moves: list[int], reason: Reason) -> Choice | None:
        return next((Choice((m,), reason) for m in moves if m not in closed), None)

    reason = Reason.VOUCHED if weighting.advisor in weighting.sources.vouched else Reason.ADVISED
    if advice and (advised := first_open(list(advice.weights), reason)):
        return advised
    if closed.isdisjoint(own_moves(stats)):
        return None
    prior = prior_of(stats, weighting.latest_advice(stats))
    ranked = best_first(dict.fromkeys(stats.edges, 0.0) | prior)
    return first_open(ranked, Reason.OWN_MOVE_RULED_OUT)
