"""`status`: what a book holds, and whether its build is wasting time."""

from dataclasses import asdict, dataclass, field
from typing import Any

from autobook.book.records import ON_TIME, Calibration, Role
from autobook.book.settings import Settings
from autobook.book.sources import FIRST_ENGINE
from autobook.go.grid import BLACK, COLOUR_LETTERS, COLOUR_NAMES, WHITE
from autobook.model.graph import BookReader
from autobook.model.overview import Overview, commonest_first
from autobook.model.stats import OTHERS
from autobook.reading.sources import SourceReport, source_reports

#: Fewer games than this say too little to warn about.
ENOUGH = 20
LOPSIDED = 0.9


@dataclass(frozen=True)
class Arm:
    games: int
    wins: float


@dataclass(frozen=True)
class AdvisorStatus:
    source: str | None
    name: str | None
    trusted: bool
    in_use: bool
    rejected: bool
    #: Of all advisors that count: positions in which one gave the book a move, and values.
    positions: int
    values: int
    advised: Arm
    unadvised: Arm
    #: The lead that makes the engine's odds of winning 2.7 times as good.
    points_per_log_odds: float | None

    @classmethod
    def of(cls, book: BookReader, overview: Overview) -> "AdvisorStatus":
        weighting, advisor = book.weighting, book.weighting.advisor
        exits = overview.exits.get(advisor or "", {})

        def arm(*, advised: bool) -> Arm:
            cells = [cell for (_, _, moves), cell in exits.items() if bool(moves) == advised]
            return Arm(sum(games for games, _ in cells), sum(points for _, points in cells))

        in_use = advisor is not None and not weighting.is_misled
        given = [overview.contribution(each) for each in weighting.sources.advisors]
        calibrated = weighting.calibration != Calibration("")
        return cls(
            advisor, weighting.sources.known[advisor].title if advisor else None,
            in_use and advisor in weighting.sources.vouched, in_use, weighting.is_misled,
            sum(each.positions for each in given), sum(each.values for each in given),
            arm(advised=True), arm(advised=False),
            weighting.calibration.scale if calibrated else None,
        )  # fmt: skip


@dataclass
class Status:
    games: int
    voided: int
    proven: str | None
    played: int
    imported: int
    distinct: int
    engine_score: float | None
    black_score: float | None
    engines: dict[str, int]
    opponents: dict[str, int]
    scored_by: dict[str, int]
    advisor: AdvisorStatus
    replies: int
    book_moves: float | None
    sources: list[SourceReport]
    warnings: list[str] = field(default_factory=list)
    #: These two come from the tree.
    in_flight: int = 0
    nodes: int = 0

    @classmethod
    def of(cls, book: BookReader, overview: Overview) -> "Status":
        root, weighting = book.find(book.settings.start), book.weighting
        total, outlooks = root.total, root.summary.outlooks
        played = total.games[BLACK] + total.games[WHITE]
        # The root's wins are those of the player who does not move first.
        first, second = root.to_move, 1 - root.to_move
        engine_wins = total.wins[second] + total.games[first] - total.wins[first]
        second_wins = total.wins[BLACK] + total.wins[WHITE]
        black_wins = second_wins if second == BLACK else played - second_wins
        sources = source_reports(overview, weighting)
        prepared = outlooks and root.proof is None and not weighting.is_misled
        status = cls(
            games=overview.games,
            voided=overview.voided,
            proven=None if root.proof is None else COLOUR_LETTERS[root.proof],
            played=played,
            imported=total.games[OTHERS],
            distinct=sum(root.summary.distinct),
            engine_score=engine_wins / played if played else None,
            black_score=black_wins / played if played else None,
            engines=commonest_first(overview.engines),
            opponents=commonest_first(overview.opponents),
            scored_by=commonest_first(overview.scored_by),
            advisor=AdvisorStatus.of(book, overview),
            replies=sum(source.replies for source in sources if not source.retired),
            book_moves=round(sum(each.length for each in outlooks) / 2, 2) if prepared else None,
            sources=sources,
        )
        engines = [s for s in overview.sources.values() if s.role == Role.ENGINE]
        playing = [s for s in engines if s != FIRST_ENGINE and overview.contribution(s.id).games]
        active = {source.id for source in playing} - weighting.sources.retired
        mixed = len(active) > 1 and weighting.sources.engine is None
        status.warnings = _warnings(book.settings, status, overview.notes, mixed)
        return status

    def as_json(self, settings: Settings) -> dict[str, Any]:
        return asdict(self) | settings.as_dict()


def _warnings(settings: Settings, status: Status, notes: dict[str, int], mixed: bool) -> list[str]:
    played, voided, found = status.played, status.voided, []
    if voided >= 3 and voided > 0.1 * (played + voided):
        found.append(
            f"{voided:,} games were voided: read why with `autobook games --voided`, then fix the "
            "engine or raise --move-timeout"
        )
    if mixed:
        found.append(
            "games of different engines are mixed: a book suits one, so retire the others with "
            "`autobook sources`"
        )
    for note, problem in (
        ("disputed", "the scorers disagreed on the winner of {}: add --referee"),
        (
            "dead stones decide",
            "dead stones decided {} counted by the rules: add --referee, "
            "or have the engines capture them",
        ),
        ("referee silent", "the referee gave no score in {}: use one that has final_score"),
        ("move limit", "the move limit ended {}: check that the engines pass"),
    ):
        if notes.get(note, 0) > 0.05 * played:
            found.append(problem.format(f"{notes[note]:,} games"))
    if (on_time := status.scored_by.get(ON_TIME, 0)) > 0.05 * played:
        found.append(
            f"{on_time:,} games were lost on time, which says nothing about their openings: "
            "give a longer --clock, or fewer --workers"
        )
    if status.proven:
        return found
    if status.advisor.rejected:
        found.append("games with the advisor's moves are lost more often: try a stronger --advisor")
    if played >= ENOUGH / 2 and status.distinct < 0.7 * played:
        found.append(
            f"games repeat: only {status.distinct:,} of {played:,} are distinct; raise --vary, "
            "add an --opponent, or make the engines play at random a little"
        )
    black, engine = status.black_score, status.engine_score
    if played >= ENOUGH and black is not None and engine is not None:
        if max(black, 1 - black) >= LOPSIDED:
            remedy = (
                "start a book with a fairer --komi"
                if settings.ruleset.counted
                else "try another --size"
            )
            found.append(
                f"{COLOUR_NAMES[black < 0.5]} wins {max(black, 1 - black):.0%} of games: {remedy}"
            )
        if max(engine, 1 - engine) >= LOPSIDED:
            found.append(
                f"the engine wins {engine:.0%} of games, so results say little about moves: "
                f"choose a {'stronger' if engine > 0.5 else 'weaker'} opponent"
            )
    return found


def _advisor_row(advisor: AdvisorStatus) -> str:
    verdict = "rejected" if advisor.rejected else "trusted" if advisor.trusted else "in use"
    row = f"{advisor.name}, {verdict}"
    if advisor.advised.games:
        won = [f"{arm.wins:g} of {arm.games:,}" for arm in (advisor.advised, advisor.unadvised)]
        row += f": won {won[0]} with its moves, {won[1]} without"
    return row


def as_text(settings: Settings, status: Status) -> str:
    def counted(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} ({count:,})" for name, count in counts.items())

    rows, advisor = {"book": settings.describe(), "games": f"{status.games:,}"}, status.advisor
    if status.imported:
        rows["imported"] = f"{status.imported:,}"
    if retired := status.games - status.imported - status.played:
        rows["retired"] = f"{retired:,}"
    if status.played:
        rows["played"] = f"{status.played:,}, {status.distinct:,} distinct"
        rows["wins"] = f"engine {status.engine_score:.1%}, Black {status.black_score:.1%}"
        rows |= {"engine": counted(status.engines), "opponents": counted(status.opponents)}
        rows["scored by"] = counted(status.scored_by)
    if advisor.source:
        rows["advisor"] = _advisor_row(advisor)
    if advisor.values:
        valuers = {f"{s.name} {s.version}".strip(): s.values for s in status.sources if s.values}
        rows |= {"values": counted(valuers), "replies": f"{status.replies:,}"}
    if advisor.positions:
        rows["extended"] = f"by {advisor.positions:,} positions"
    if status.book_moves:
        rows["lasts"] = f"about {status.book_moves:.1f} moves a game"
    rows |= {"in play": f"{status.in_flight:,}", "voided": f"{status.voided:,}"}
    rows["nodes"] = f"{status.nodes:,}"
    if status.proven:
        rows["proven"] = f"{COLOUR_NAMES[COLOUR_LETTERS.index(status.proven)]} wins"
    lines = [f"{name:<10} {value}" for name, value in rows.items()]
    return "\n".join(lines + [f"warning: {warning}" for warning in status.warnings]) + "\n"
