"""The report of `review`, as text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from autobook.formats.text_table import aligned, count_of_games
from autobook.go.grid import COLOURS_BY_LETTER

#: Of the ranked lists, by their keys.
TITLES = {
    "gaps": "Gaps: the book has no move after these lines",
    "losing_lines": "Losing lines: each ends with a book move",
    "deviations": "Deviations: each ends with our engine's move in place of the book's",
}
_OUTCOMES = {1.0: "won", 0.5: "drew", 0.0: "lost"}
_TOTALS = {"wins": "won", "draws": "drawn", "losses": "lost", "unknown": "with no known result"}
_EXITS = {
    "opponent": "the opponent left the book in {:,}",
    "book": "the book had no move in {:,}",
    "engine": "our engine left the book in {:,}",
    None: "{:,} ended in the book",
}

_Rows = Sequence[dict[str, Any]]


def as_text(report: dict[str, Any], limit: int) -> str:
    """The findings come last, where a terminal leaves them in view."""
    parts = [_games(report["games"]), _summary(report)]
    parts += [[TITLES[key], *_findings(report[key], limit)] for key in TITLES if report[key]]
    if skipped := report["skipped"]:
        parts.append([f"Skipped: {len(skipped):,}", *skipped_lines(skipped, limit)])
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _games(games: _Rows) -> list[str]:
    rows = [["Game", "Colour", "Opponent", "Result", "Book moves", "Left by", "At", "Line"]]
    for game in games:
        line, outcome = game["line"], _OUTCOMES.get(game["points"])
        if game["book_move"]:
            line = [*line, f"{game['move']} (book: {game['book_move']})"]
        result = f"{outcome} {game['result']}".removesuffix(" 0") if outcome else "unknown"
        played = [
            game["source"],
            COLOURS_BY_LETTER[game["colour"]],
            game["opponent"] or "-",
            result,
        ]
        left = [str(game["book_moves"]), game["left_by"] or "-", str(game["left_at"] or "-")]
        rows.append([*played, *left, " ".join(line) or "(the start)"])
    return aligned(rows, "<<<<><><")


def _summary(report: dict[str, Any]) -> list[str]:
    games, total = report["games"], report["total"]
    exits = Counter(game["left_by"] for game in games)
    return [
        f"{count_of_games(len(games))} of {' and '.join(report['players'])}: "
        + ", ".join(f"{total[key]:,} {words}" for key, words in _TOTALS.items() if total[key]),
        f"{sum(game['book_moves'] for game in games) / len(games):.1f} book moves a game; "
        + ", ".join(text.format(exits[who]) for who, text in _EXITS.items() if exits[who]),
    ]


def _findings(findings: _Rows, limit: int) -> Iterator[str]:
    rows = [["Points lost", "Games", "Won", "Drawn", "Lost", "Colour", "Line"]]
    for each in findings[:limit]:
        counts = (f"{each[key]:,}" for key in ("games", "wins", "draws", "losses"))
        line = " ".join(each["line"]) or "(the start)"
        rows.append(
            [f"{each['points_lost']:,.1f}", *counts, COLOURS_BY_LETTER[each["colour"]], line]
        )
    yield from aligned(rows, ">>>>><<")
    if len(findings) > limit:
        yield f"... and {len(findings) - limit:,} more; see --limit"


def skipped_lines(skipped: _Rows, limit: int) -> Iterator[str]:
    """A count of each kind, and its first `limit` records."""
    by_kind = defaultdict(list)
    for each in skipped:
        by_kind[each["kind"]].append(each["source"] + each["reason"].removeprefix(each["kind"]))
    for kind, records in sorted(by_kind.items(), key=lambda item: -len(item[1])):
        yield f"{len(records):6,} {kind}"
        yield from (f"         {record}" for record in records[:limit])
        if len(records) > limit:
            yield f"         ... and {len(records) - limit:,} more"
