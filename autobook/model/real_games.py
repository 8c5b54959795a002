"""What the engine's games outside builds say about its moves.

Their opponents may be of any strength, so a mere run of losses proves little. Two things do
count: a difference between the moves of one position, and a loss that the book would allow again.
"""

from collections.abc import Iterable, Mapping

from autobook.model.stats import NO_EXPOSURE, Edge, Exposure, PositionStats

#: One game that is lost this often is being repeated on purpose.
REPEATS = 2
#: Games that differ are given up at this score, which is none of 12, or one of 37.
HOPELESS_SCORE = 0.04
#: So many of those count as one repeat.
GAMES_PER_REPEAT = 6
#: The number of games whose results weigh as much as the belief that the opponents are as strong
#: as those of the build.
FIELD_GAMES = 4


def exposure_after(edge: Edge, engine: int) -> Exposure:
    if edge.below and edge.below.exposures:
        return edge.below.exposures[engine]
    real = edge.tally.real
    return Exposure(real.own[engine], real.points[engine]) if real else NO_EXPOSURE


def exposure(stats: PositionStats, engine: int, followed: Iterable[Edge]) -> Exposure:
    """Of the games that end in this position, or go on by the `followed` moves."""
    assert stats.total.real
    games, points = stats.total.real.own[engine], stats.total.real.points[engine]
    for edge in stats.edges.values():
        if real := edge.tally.real:
            games, points = games - real.own[engine], points - real.points[engine]
    parts = [Exposure(games, points, max(0, round(games - 2 * points)))]
    parts += [exposure_after(edge, engine) for edge in followed]
    return Exposure(
        sum(part.games for part in parts),
        sum(part.points for part in parts),
        max(part.repeats for part in parts),
    )


def losses_to_avoid(edge: Edge, engine: int) -> float:
    """How often the line after this move has beaten the engine; 0 if that may be chance."""
    if not edge.tally.real:
        return 0.0
    after = exposure_after(edge, engine)
    repeats = after.repeats if after.repeats >= REPEATS else 0
    if (after.points + 0.5) / (after.games + 1) <= HOPELESS_SCORE:
        return max(repeats, after.games / GAMES_PER_REPEAT)
    return repeats


def surpluses(
    stats: PositionStats, chances: Mapping[int, float], prior_games: float
) -> dict[int, float]:
    """How much better than its expected chance each move does, apart from what all moves share.

    The shared part is put down to the opponents' strength.
    """
    engine, results = stats.to_move, {}
    for move, expected in chances.items():
        tally = stats.tally(move)
        if (real := tally.real) and real.decided[engine]:
            novelty = stats.edges[move].results(engine, engine)[0] / tally.games[engine]
            games = real.decided[engine] * novelty
            surplus = real.points[engine] / real.own[engine] - expected
            results[move] = games / (games + prior_games), surplus
    total = sum(weight for weight, _ in results.values()) + FIELD_GAMES / prior_games
    shared = sum(weight * surplus for weight, surplus in results.values()) / total
    return {move: weight * (surplus - shared) for move, (weight, surplus) in results.items()}
