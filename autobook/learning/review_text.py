"""`review`, as text or JSON."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from autobook.book.settings import Settings
from autobook.formats.text_table import aligned, count_of_games
from autobook.go.grid import COLOUR_LETTERS, COLOUR_NAMES, Line
from autobook.learning.findings import Finding, LeftBy, Results, Review, ReviewedGame

_OUTCOMES = {1.0: "won", 0.5: "drew", 0.0: "lost", None: "unknown"}
_EXITS = {
    LeftBy.OPPONENT: "the opponent left the book in {:,}",
    LeftBy.BOOK: "the book had no move in {:,}",
    LeftBy.ENGINE: "our engine left the book in {:,}",
    None: "{:,} ended in the book",
}


class Skipped(NamedTuple):
    where: str
    #: Groups the reasons.
    kind: str
    #: What `reason` adds to `kind`.
    detail: str
    reason: str


class ReviewReport(NamedTuple):
    settings: Settings
    #: Our player's.
    names: Sequence[str]
    review: Review
    skipped: Sequence[Skipped]


def _opponent(game: ReviewedGame) -> str:
    return (game.record.white, game.record.black)[game.side]


def as_json(report: ReviewReport, limit: int | None) -> dict[str, Any]:
    """`limit` cuts the three ranked lists."""
    names, review = report.settings.grid.names, report.review

    def spelled(line: Line) -> list[str]:
        return [names[move] for move in line]

    def counts(results: Results) -> dict[str, Any]:
        return {"games": results.games, **results._asdict(), "points_lost": results.points_lost}

    def game(each: ReviewedGame) -> dict[str, Any]:
        left = each.exit
        return {
            "source": each.where,
            "colour": COLOUR_LETTERS[each.side],
            "opponent": _opponent(each),
            "result": each.record.result,
            "points": each.share,
            "book_moves": len(left.followed),
            "left_by": left.left_by,
            "left_at": left.move_number,
            "move": None if left.move is None else names[left.move],
            "book_move": None if left.book_move is None else names[left.book_move],
            "line": spelled(left.line),
        }

    def finding(each: Finding) -> dict[str, Any]:
        return {
            "line": spelled(each.line),
            "colour": COLOUR_LETTERS[each.games[0].side],
            **counts(each.results),
            "sources": [game.where for game in each.games],
        }

    exits = Counter(each.exit.left_by for each in review.games)
    return {
        "players": list(report.names),
        "total": counts(Results.of(review.games)),
        "left_by": {who.value: exits[who] for who in LeftBy},
        "games": [game(each) for each in review.games],
        "gaps": [finding(each) for each in review.gaps[:limit]],
        "losing_lines": [finding(each) for each in review.losing_lines[:limit]],
        "deviations": [finding(each) for each in review.deviations[:limit]],
        "skipped": [
            {"source": each.where, "kind": each.kind, "reason": each.reason}
            for each in report.skipped
        ],
    }


def as_text(report: ReviewReport, limit: int) -> str:
    """The findings come last, where a terminal leaves them in view."""
    settings, review = report.settings, report.review
    parts = [_games(settings, review.games), _summary(report)]
    lists = {
        "Gaps: the book has no move after these lines": review.gaps,
        "Losing lines: each ends with a book move": review.losing_lines,
        "Deviations: each ends with our engine's move in place of the book's": review.deviations,
    }
    for title, findings in lists.items():
        if findings:
            parts.append([title, *_findings(settings, findings, limit)])
    if report.skipped:
        parts.append([f"Skipped: {len(report.skipped):,}", *skipped_lines(report.skipped, limit)])
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _games(settings: Settings, games: Sequence[ReviewedGame]) -> list[str]:
    names = settings.grid.names
    rows = [["Game", "Colour", "Opponent", "Result", "Book moves", "Left by", "At", "Line"]]
    for game in games:
        left, line = game.exit, settings.grid.spell(game.exit.line)
        if left.move is not None and left.book_move is not None:
            line += f" {names[left.move]} (book: {names[left.book_move]})"
        result = (
            "unknown" if game.share is None else f"{_OUTCOMES[game.share]} {game.record.result}"
        )
        rows.append(
            [
                game.where, COLOUR_NAMES[game.side], _opponent(game) or "-",
                result.removesuffix(" 0"), str(len(left.followed)), left.left_by or "-",
                str(left.move_number or "-"), line.strip() or "(the start)",
            ]
        )  # fmt: skip
    return aligned(rows, "<<<<><><")


def _summary(report: ReviewReport) -> list[str]:
    games = report.review.games
    results, exits = Results.of(games), Counter(game.exit.left_by for game in games)
    outcomes = zip(results, ("won", "drawn", "lost", "with no known result"), strict=True)
    book_moves = sum(len(game.exit.followed) for game in games) / len(games)
    return [
        f"{count_of_games(len(games))} of {' and '.join(report.names)}: "
        + ", ".join(f"{count:,} {outcome}" for count, outcome in outcomes if count),
        f"{book_moves:.1f} book moves a game; "
        + ", ".join(text.format(exits[who]) for who, text in _EXITS.items() if exits[who]),
    ]


def _findings(settings: Settings, findings: Sequence[Finding], limit: int) -> list[str]:
    rows = [["Points lost", "Games", "Won", "Drawn", "Lost", "Colour", "Line"]]
    for line, games, results in findings[:limit]:
        counts = (f"{n:,}" for n in (results.games, results.wins, results.draws, results.losses))
        spelled = settings.grid.spell(line) or "(the start)"
        rows.append([f"{results.points_lost:,.1f}", *counts, COLOUR_NAMES[games[0].side], spelled])
    lines = aligned(rows, ">>>>><<")
    if len(findings) > limit:
        lines.append(f"... and {len(findings) - limit:,} more; see --limit")
    return lines


def skipped_lines(skipped: Sequence[Skipped], limit: int) -> list[str]:
    """A count of each kind, and its first `limit` records."""
    by_kind = defaultdict(list)
    for each in skipped:
        by_kind[each.kind].append(each)
    lines = []
    for kind, records in sorted(by_kind.items(), key=lambda item: -len(item[1])):
        lines.append(f"{len(records):6,} {kind}")
        for each in records[:limit]:
            lines.append(f"         {each.where}" + (f": {each.detail}" if each.detail else ""))
        if len(records) > limit:
            lines.append(f"         ... and {len(records) - limit:,} more")
    return lines
