"""A match's result in words."""

from autobook.matches.result import MatchResult, Performance, Rating, Score, SequentialTest


def _row(label: str, rating: Rating, sign: str = "") -> str:
    score, elo = rating.score, rating.elo
    share = f"{score.value:{sign}6.1%} ({score.low:{sign}.1%} to {score.high:{sign}.1%})"
    row = f"{label:<14}{share:<28}{elo.value:+5.0f} Elo ({elo.low:+.0f} to {elo.high:+.0f})"
    if not isinstance(rating, Score):
        return row
    if not rating.games:
        return f"{label:<14}no games"
    return f"{row:<70}{rating.games:,} games, {rating.distinct_games:,} distinct"


def _performance_rows(label: str, performance: Performance) -> list[str]:
    rows = [
        _row(label, performance),
        _row("  as Black", performance.as_black),
        _row("  as White", performance.as_white),
    ]
    if performance.pairs is not None:
        counts = ", ".join(map(str, performance.pairs))
        rows.append(f"{'  pairs':<15}{counts} scored 0, 0.5, 1, 1.5, 2")
    if time := performance.time:
        rows.append(
            f"{'  time':<15}{time.seconds_used:.2f} s a game against "
            f"{time.opponent_seconds_used:.2f} s; "
            f"lost {time.lost_on_time:,} and won {time.won_on_time:,} on time"
        )
    return rows


def _test_line(test: SequentialTest) -> str:
    verdict = {
        "H1": f"nearer {test.elo1:+g} Elo than {test.elo0:+g}",
        "H0": f"nearer {test.elo0:+g} Elo than {test.elo1:+g}",
        None: "undecided",
    }[test.decision]
    return f"SPRT: {verdict} (LLR {test.llr:.2f}, bounds ±{test.bound:.2f})"


def _round_robin_rows(result: MatchResult) -> list[str]:
    ranked = sorted(enumerate(result.standings, 1), key=lambda each: -each[1].score.value)
    return [
        "",
        *(f"{number}: {name}" for number, name in enumerate(result.players, 1)),
        "",
        *(_row(f"{a + 1} v {b + 1}", score) for (a, b), score in result.pairings.items()),
        "",
        *(_row(f"{number} v all", score) for number, score in ranked),
    ]


def as_text(result: MatchResult, *, with_book: bool) -> str:
    """`with_book` is whether the first player had a book."""
    first, *others = result.players
    clock = f", with a clock of {result.clock}" if result.clock else ""
    lines = [f"{first} against {', '.join(others)}{clock}; intervals are 95%"]
    if not result.complete:
        lines.append(
            f"Stopped after {result.played:,} of {result.planned:,} games. "
            "Run the same command to resume."
        )
    lines += ["", *_performance_rows("With book" if with_book else "Score", result.performance)]
    if found := result.comparison(charged=False):
        lines += [*_performance_rows("No book", found[0]), _row("Gain", found[1], "+")]
    if found := result.comparison(charged=True):
        lines += [
            *_performance_rows("No time saved", found[0]),
            _row("Time's worth", found[1], "+"),
        ]
    if with_book:
        moves, saved = result.performance.book_moves, result.performance.seconds_saved
        lines += ["", f"The book plays {moves:.1f} moves a game, and saves {saved:.2f} s a game."]
    if found and (time := found[0].time):
        lines.append(f"With no time saved, its moves took {time.seconds_charged:.2f} s a game.")
    if result.voided:
        lines.append(f"{result.voided:,} voided games were played again.")
    if result.set_aside:
        lines.append(f"{result.set_aside:,} earlier games were set aside.")
    if result.resumed:
        lines.append(f"{result.resumed:,} of the {result.played:,} games are of earlier sittings.")
    if undecided := sum(game.undecided for game in result.games):
        lines.append(
            f"{undecided:,} games have no sure winner, and the intervals allow for either. "
            "A --referee decides such games."
        )
    if result.adjudicated:
        lines.append(f"The referee ended {result.adjudicated:,} of {result.played:,} games early.")
    if result.sprt:
        lines.append(_test_line(result.sprt))
    if len(others) > 1:
        lines += _round_robin_rows(result)
    return "".join(f"{line}\n" for line in lines)
