"""A run in words: its tryout, its progress and its result."""

from autobook.matches.result import Score
from autobook.options.kinds import spell_duration
from autobook.rating.scores import Interval
from autobook.reading.status import LOPSIDED
from autobook.runs.budget import ENOUGH_GAMES
from autobook.runs.result import (
    FEWEST_TO_JUDGE,
    SAFEST,
    Growth,
    Measurement,
    Opponent,
    RunResult,
    RunVerdict,
    Trend,
    Tryout,
    visible_gain,
)

#: A smaller share of distinct games is too repetitive.
VARIED = 0.7
#: A larger share of games that end on time, or with no sure winner, hides what the book does.
SPOILT = 0.1
HUGE_GAIN = 400
_TRENDS = {
    Trend.RISING: "more time is still paying",
    Trend.LEVEL: "more time has stopped paying",
    Trend.UNCLEAR: "unclear whether more time pays",
}


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def signed(value: float) -> str:
    return f"{round(value):+}" if round(value) else "0"


def interval_text(elo: Interval) -> str:
    return f"{signed(elo.low)} to {signed(elo.high)}"


def elo_text(elo: Interval) -> str:
    return f"{signed(elo.value)} Elo ({interval_text(elo)})"


def games_text(score: Score) -> str:
    return f"{score.games:,} games, {score.distinct_games:,} distinct"


def growth_text(growth: Growth) -> str:
    since = spell_duration(growth.since)
    return f"{_TRENDS[growth.trend]}: {elo_text(growth.elo)} since the book of {since}"


def pairing_problems(opponent: Opponent) -> list[str]:
    baseline = opponent.baseline
    if baseline.games < FEWEST_TO_JUDGE:
        return []
    score, problems = baseline.score.value, []
    black = (baseline.as_black.score.value + 1 - baseline.as_white.score.value) / 2
    if max(score, 1 - score) >= LOPSIDED:
        problems.append(
            f"too lopsided: the engine scores {score:.0%}; choose a "
            f"{'stronger' if score > 0.5 else 'weaker'} opponent"
        )
    if max(black, 1 - black) >= LOPSIDED:
        problems.append(f"too lopsided: Black scores {black:.0%}; change the komi or the size")
    if baseline.distinct_games < VARIED * baseline.games:
        problems.append(
            f"too repetitive: only {baseline.distinct_games:,} of {baseline.games:,} games are "
            "distinct; make an engine play at random a little"
        )
    if baseline.undecided > SPOILT * baseline.games:
        problems.append(
            f"too often undecided: {baseline.undecided:,} of {baseline.games:,} have no sure "
            "winner; add a [referee]"
        )
    time = baseline.time
    if time and time.lost_on_time + time.won_on_time > SPOILT * baseline.games:
        problems.append(
            f"too often decided on time: the engine lost {time.lost_on_time:,} and won "
            f"{time.won_on_time:,} of {baseline.games:,}; give a longer clock, or fewer workers"
        )
    return [f"against {opponent.name}, games are {problem}" for problem in problems]


def _all_pairing_problems(tryout: Tryout) -> list[str]:
    return [problem for opponent in tryout.opponents for problem in pairing_problems(opponent)]


def tryout_text(tryout: Tryout) -> str:
    budget = tryout.budget
    ability = "gives values" if tryout.has_values else "gives no values, so only games teach"
    rows = [("game", tryout.settings.describe())]
    if tryout.clock:
        rows.append(("clock", tryout.clock))
    if tryout.advisor:
        rows += [("engine", tryout.engine), ("advisor", f"{tryout.advisor}: {ability}")]
    else:
        rows.append(("engine", f"{tryout.engine}: {ability}"))
    for each in tryout.opponents:
        found = (
            f"{each.name}: {spell_duration(each.game_seconds)} a game; the engine scores "
            f"{each.baseline.score.value:.0%} in {games_text(each.baseline)}"
        )
        if each.baseline.games < FEWEST_TO_JUDGE:
            found += ", too few to judge the pairing"
        rows.append(("opponent" if each.in_build else "test only", found))
    games = budget.final_games * len(tryout.opponents)
    plan = (
        f"build for about {spell_duration(budget.building)} of {spell_duration(tryout.seconds)}, "
        f"and judge the book on about {games:,} games with it and as many without"
    )
    if budget.rival:
        plan += f"; a rival gets {spell_duration(budget.rival)}"
    lines = [f"{name:<10} {text}" for name, text in [*rows, ("plan", plan)]]
    warnings = _all_pairing_problems(tryout)
    if games < ENOUGH_GAMES:
        least = visible_gain(games)
        missed = f"a gain under {least:.0f} Elo" if least < HUGE_GAIN else "any gain"
        warnings.append(
            f"so few games may miss {missed}; to show 100 Elo, "
            f"give --time {spell_duration(tryout.seconds_needed)} or more workers"
        )
    return "\n".join(lines + [f"warning: {warning}" for warning in warnings])


def measurement_text(measurement: Measurement, growth: Growth | None) -> str:
    text = f"{measurement.positions:,} positions"
    if measurement.book_moves:
        text += f", lasts {measurement.book_moves:.1f} moves"
    if measurement.gain:
        text += f", gain {elo_text(measurement.gain.elo)}"
    return f"{text}; {growth_text(growth)}" if growth else text


def headline(result: RunResult) -> str:
    gain = result.final.gain
    if gain and result.verdict is RunVerdict.GAIN:
        return f"The book gains {gain.elo.value:.0f} Elo"
    if gain and result.verdict is RunVerdict.LOSS:
        return f"No gain was shown: the book loses {-gain.elo.value:.0f} Elo"
    return "No gain was shown"


def evidence(result: RunResult) -> str:
    if not result.final.positions:
        return "The book has no moves to play yet."
    if not (gain := result.final.gain):
        return f"The time ran out before the final book had the {FEWEST_TO_JUDGE} games it needs."
    measured = [each for each in result.opponents if each.book_moves is not None]
    against = measured[0].name if len(measured) == 1 else f"{len(measured)} opponents, on average"
    return (
        f"The 95% interval is {interval_text(gain.elo)} Elo. Against {against}, the engine scores "
        f"{gain.after.score.value:.1%} with the book ({games_text(gain.after)}) and "
        f"{gain.before.score.value:.1%} without ({games_text(gain.before)})."
    )


def advice(result: RunResult) -> list[str]:
    """What to try, where no gain was shown. Otherwise only the warnings."""
    tryout, gain = result.tryout, result.final.gain
    found = [*_all_pairing_problems(tryout), *result.exports.warnings]
    if result.verdict is not RunVerdict.GAIN and result.exports.solved:
        found.append("the game is solved, so a longer --time only measures more games")
    elif result.verdict is not RunVerdict.GAIN:
        if not tryout.advisor or not tryout.has_values:
            found.append("add an [advisor] that is much stronger than the engine and gives values")
        elif result.verdict is RunVerdict.LOSS:
            found.append("try a stronger [advisor]")
        if result.final.book_moves is not None and result.final.book_moves < 2:
            found.append(
                "games leave the book within two of its moves: build for longer, against the "
                "engines that it will meet"
            )
        if gain is None or result.verdict is RunVerdict.UNCLEAR:
            longer = spell_duration(max(4 * tryout.seconds, tryout.seconds_needed))
            found.append(f"run again with --time {longer}, which builds on and plays more games")
    return list(map(sentence, found))


def advice_title(result: RunResult) -> str:
    return "Warnings" if result.verdict is RunVerdict.GAIN else "What to try"


def rival_evidence(result: RunResult) -> list[str]:
    if not result.tryout.has_values:
        return ["The book was not measured against a rival, who needs an advisor with values."]
    if not result.rival:
        return [
            "The book was not measured against a rival. A longer --time leaves room for that, "
            "and `autobook audit --engine` does it alone."
        ]
    return [
        f"Against a rival who has prepared for it, the book at safety {each.safety:g} is worth "
        f"{elo_text(each.gain.elo)}: the engine scores {each.gain.after.score.value:.1%} with it "
        f"({games_text(each.gain.after)}) and {each.gain.before.score.value:.1%} without "
        f"({games_text(each.gain.before)})."
        for each in result.rival
    ]


def safety_advice(result: RunResult) -> list[str]:
    own, cost, gain = result.tryout.safety, result.exports.cost_of_safety, result.safety_gain
    fixed = "For a fixed test opponent that the build has met, use --safety 0"
    if own:
        fixed += (
            f": by the book's own estimate, which no game has checked, its score is then "
            f"{100 * cost:.1f} percentage points higher than at {own:g}"
        )
    server = f"For a public server, use --safety {result.server_safety:g}"
    if gain:
        server += f": against the rival, safety {SAFEST:g} differs from {own:g} by "
        server += elo_text(gain.elo)
        server += "" if gain.verdict is RunVerdict.GAIN else ", so it was not shown to be better"
    else:
        server += "; this is general advice, since the run compared no two safeties"
    return [f"{fixed}.", f"{server}."]


def result_text(result: RunResult) -> str:
    lines = [f"{headline(result)}.", evidence(result)]
    if result.final.positions:
        lines += ["", *rival_evidence(result), *safety_advice(result)]
    if tips := advice(result):
        lines += ["", f"{advice_title(result)}:", *(f"- {tip}" for tip in tips)]
    lines.append("")
    for each in result.opponents:
        found = elo_text(each.gain.elo) if each.gain else "too few games"
        lines.append(f"{'met' if each.met else 'never met':<10} {each.name}: {found}")
    exports = result.exports
    rows = {"report": result.report, "explorer": exports.explorer, "fbook": exports.fbook}
    lines += [f"{name:<10} {path}" for name, path in rows.items() if path]
    if exports.command:
        lines.append(f"{'to play':<10} {exports.command}")
    return "\n".join(lines)
