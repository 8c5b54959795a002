"""An audit's findings, as text and as SGF."""

import math
from functools import cache

from sgfmill import sgf

from autobook.auditing.diff import percent
from autobook.auditing.findings import REPLY, AuditResult, Hole, Mistake, Moves, RivalResult
from autobook.formats.sgf_write import game_text
from autobook.formats.text_table import aligned
from autobook.go.grid import COLOURS_BY_LETTER, PASS
from autobook.matches.result import Rating
from autobook.model.stats import POINTS_PER_LOG_ODDS
from autobook.text import printable


def _spelt(line: Moves) -> str:
    return " ".join(line) or "(the start)"


def _loss(finding: Mistake | Hole) -> str:
    low, high = finding.loss_interval or (0, 0)
    return f"{finding.loss:.1f} ({low:.1f} to {high:.1f})"


def _summary(result: AuditResult) -> list[str]:
    checked = f"all {result.moves:,} of the book's moves."
    if not result.whole_book:
        share = math.floor(result.coverage * 1000) / 1000
        checked = (
            f"{result.moves:,} of the book's moves: all that are played in {share:.1%} of games."
        )
    lines = [
        f"{result.advisor} ({result.settings.describe()}) checked {checked}",
        "Losses and leads are in points of score, as the advisor sees them. Intervals are 95%.",
    ]
    if result.from_win_rates:
        lines[1] = (
            f"The advisor gives no scores, so a point stands for {1 / POINTS_PER_LOG_ODDS:g} in "
            "the log-odds of its win rate. Intervals are 95%."
        )
    if not result.complete:
        lines.append("Stopped early. Run the same command to resume.")
    return lines


def _table(title: str, rows: list[list[str]], sides: str, limit: int) -> list[str]:
    if not (count := len(rows) - 1):
        return []
    shown = f", the first {limit:,}" if count > limit else ""
    return [f"{title}: {count:,}{shown}", *aligned(rows[: limit + 1], sides)]


def _mistakes(result: AuditResult, limit: int) -> list[str]:
    rows = [["Chance", "Colour", "Move", "Better", "Loss", "After", "Refutation"]]
    for each in result.mistakes:
        moves = each.move, each.better, _loss(each), _spelt(each.line), " ".join(each.refutation)
        rows.append([percent(each.chance), COLOURS_BY_LETTER[each.colour], *moves])
    lines = _table("Mistakes, the costliest first", rows, "><<<<<<", limit) or ["Mistakes: none"]
    if result.suspects:
        lines.append(
            "Moves that seem to lose more than the tolerance, but not beyond doubt: "
            f"{result.suspects:,}. A longer --time settles more of them."
        )
    return lines


def _holes(result: AuditResult, limit: int) -> list[list[str]]:
    replies = [["Chance", "Book", "Reply", "Answer", "Lead", "After"]]
    own = [["Chance", "Book", "Move", "Better", "Loss", "After"]]
    for each in result.holes:
        rows, figure = (replies, f"{each.lead:+.1f}") if each.kind == REPLY else (own, _loss(each))
        moves = each.move, each.answer, figure, _spelt(each.line)
        rows.append([percent(each.chance), COLOURS_BY_LETTER[each.colour], *moves])
    return [
        _table("Good replies that the book cannot answer", replies, "><<<><", limit),
        _table("The engine's bad moves where the book ends", own, "><<<<<", limit),
    ]


def _attacks(result: AuditResult) -> list[str]:
    lines = []
    for attack in result.attacks:
        doubt = "" if attack.confirmed else " (from short looks only)"
        lines.append(
            f"As {COLOURS_BY_LETTER[attack.colour]} the book starts at {attack.start:+.1f}, and a "
            f"rival who has read it holds it to {attack.lead:+.1f}{doubt}:"
        )
        rows = [[f"{e.share:.0%}", f"{e.lead:+.1f}", _spelt(e.line)] for e in attack.lines]
        lines += [f"  {row}" for row in aligned(rows, ">><")]
    return lines


def _rival(rival: RivalResult) -> list[str]:
    def row(label: str, rating: Rating, games: str = "", sign: str = "") -> list[str]:
        value, low, high = (f"{share:{sign}.1%}" for share in rating.score)
        return [label, value, f"({low} to {high})", games]

    scores = ("With the book", rival.with_book), ("With no book", rival.control)
    rows = [row(n, s, f"{s.games:,} games, {s.distinct_games:,} distinct") for n, s in scores]
    return [
        f"The engine's score against a counter-book of {rival.positions:,} positions made for it:",
        *aligned([*rows, row("The book's worth", rival.gain, sign="+")], "<><<"),
    ]


def as_text(result: AuditResult, limit: int) -> str:
    parts = [_summary(result), _mistakes(result, limit), *_holes(result, limit), _attacks(result)]
    parts += [_rival(result.rival)] if result.rival else []
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def as_sgf(result: AuditResult) -> bytes:
    """Each finding is a variation, and the first is the main line."""
    settings, record = result.settings, sgf.Sgf_game.from_string(game_text(result.settings, ()))

    def cell(move: str) -> tuple[int, int] | None:
        point = settings.grid.parse(move)
        return None if point == PASS else divmod(point, settings.size)

    @cache
    def node(line: Moves) -> sgf.Tree_node:
        if not line:
            return record.get_root()
        child = node(line[:-1]).new_child()
        child.set_move("bw"[settings.mover(len(line) - 1)], cell(line[-1]))
        return child

    def add_bad_move(finding: Mistake | Hole, better: str, title: str, end: Moves = ()) -> None:
        line, move = finding.line, finding.move
        node((*line, move, *end))
        node((*line, move)).set("BM", 1)
        node((*line, move)).add_comment_text(
            f"{title}: {move} loses {_loss(finding)} points against {better}. "
            f"It is played in {percent(finding.chance)} of games "
            f"as {COLOURS_BY_LETTER[finding.colour]}."
        )
        node((*line, better)).add_comment_text(f"Better than {move}.")
        labels = dict(node(line).get("LB") if node(line).has_property("LB") else ())
        labels |= {cell(move): "?", cell(better): "!"}
        node(line).set("LB", [label for label in labels.items() if label[0]])

    node(()).add_comment_text(printable("\n".join(_summary(result))))
    for number, mistake in enumerate(result.mistakes, 1):
        add_bad_move(mistake, mistake.better, f"Mistake {number}", mistake.refutation)
    for hole in result.holes:
        if hole.kind == REPLY:
            node((*hole.position, hole.answer)).add_comment_text("The advisor's answer.")
            node(hole.position).add_comment_text(
                f"Hole: the book has no answer to this good reply, which comes in "
                f"{percent(hole.chance)} of games as {COLOURS_BY_LETTER[hole.colour]}."
            )
        else:
            add_bad_move(hole, hole.answer, "The book has ended, and the engine errs")
    for attack in result.attacks:
        for each in attack.lines:
            node(each.line).add_comment_text(
                f"A rival's attack on the book as {COLOURS_BY_LETTER[attack.colour]} ends here in "
                f"{each.share:.0%} of games. The book's lead is {each.lead:+.1f} points."
            )
    return bytes(record.serialise())
