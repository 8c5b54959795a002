"""`status` and `sources`: what a book holds, whose it is, and whether its build wastes time."""

from typing import Any

from autobook.book.records import ON_TIME, Calibration, Role, Source
from autobook.book.settings import Settings
from autobook.book.sources import FIRST_ENGINE
from autobook.formats.text_table import aligned
from autobook.go.grid import BLACK, COLOUR_LETTERS, COLOUR_NAMES, COLOURS_BY_LETTER, WHITE
from autobook.model.graph import BookReader
from autobook.model.overview import Overview, commonest_first
from autobook.model.stats import IMPORTED
from autobook.model.weighting import Weighting

#: Fewer games than this say too little to warn about.
ENOUGH = 20
LOPSIDED = 0.9


class SourceReport:
    def __init__(self, source: Source, overview: Overview, weighting: Weighting) -> None:
        given = overview.contribution(source.id)
        self.id, self.role, self.name = source.id, source.role, source.name
        self.version, self.label = source.version, source.label
        self.games, self.opinions = given.games, given.opinions
        self.values, self.replies = given.values, given.replies
        self.retired = source.id in weighting.sources.retired
        self.standing = _standing(source, weighting)


def _standing(source: Source, weighting: Weighting) -> str:
    if source.id in weighting.sources.retired:
        return "retired"
    if source.role == Role.ENGINE:
        return "prior" if weighting.sources.is_former_engine(source.id) else "current"
    if source.role != Role.ADVISOR:
        return ""
    if source.id == weighting.advisor and weighting.is_misled:
        return "rejected"
    return "trusted" if source.id in weighting.sources.vouched else "in use"


def source_reports(overview: Overview, weighting: Weighting) -> list[SourceReport]:
    reports = [SourceReport(source, overview, weighting) for source in overview.sources.values()]
    order = {role.value: rank for rank, role in enumerate(Role)}
    return sorted(reports, key=lambda r: (order.get(r.role, len(order)), -r.games, r.id))


def sources_text(reports: list[SourceReport]) -> str:
    rows = [["Id", "Role", "Name", "Label", "Games", "Opinions", "Values", "Replies", ""]]
    for each in reports:
        counts = (f"{n:,}" for n in (each.games, each.opinions, each.values, each.replies))
        name = f"{each.name} {each.version}".strip()
        rows.append([each.id, each.role, name, each.label or "-", *counts, each.standing])
    return "".join(f"{line}\n" for line in aligned(rows, "<<<<>>>><"))


class AdvisorStatus:
    def __init__(self, weighting: Weighting, overview: Overview) -> None:
        self.source = advisor = weighting.advisor
        self.name = weighting.sources.known[advisor].title if advisor else None
        self.rejected = weighting.is_misled
        self.in_use = advisor is not None and not self.rejected
        self.trusted = self.in_use and advisor in weighting.sources.vouched
        given = [overview.contribution(each) for each in weighting.sources.advisors]
        #: Of all advisors that count: positions in which one gave the book a move, and values.
        self.positions = sum(each.positions for each in given)
        self.values = sum(each.values for each in given)
        #: The games in which the engine had its moves, and those in which it had none.
        self.advised, self.unadvised = (dict[str, float](games=0, wins=0) for _ in range(2))
        for (_, _, moves), (games, points) in overview.exits.get(advisor or "", {}).items():
            arm = self.advised if moves else self.unadvised
            arm.update(games=arm["games"] + games, wins=arm["wins"] + points)
        calibrated = weighting.calibration != Calibration("")
        #: The lead that makes the engine's odds of winning 2.7 times as good.
        self.points_per_log_odds = weighting.calibration.scale if calibrated else None


class Status:
    """Its attributes are the keys of `status --json`."""

    def __init__(self, book: BookReader, overview: Overview) -> None:
        root, weighting = book.find(book.settings.start), book.weighting
        total, outlooks = root.total, root.summary.outlooks
        self.games, self.voided = overview.games, overview.voided
        self.imported = total.trials[IMPORTED]
        self.proven = None if root.proof is None else COLOUR_LETTERS[root.proof]
        self.played = played = total.games[BLACK] + total.games[WHITE]
        #: The engine's games with no known result.
        self.undecided = total.all_games - played - self.imported
        self.distinct = sum(root.summary.distinct)
        # The root's wins are those of the player who does not move first.
        first, second = root.to_move, 1 - root.to_move
        engine_wins = total.wins[second] + total.games[first] - total.wins[first]
        second_wins = total.wins[BLACK] + total.wins[WHITE]
        black_wins = second_wins if second == BLACK else played - second_wins
        self.engine_score = engine_wins / played if played else None
        self.black_score = black_wins / played if played else None
        self.engines = commonest_first(overview.engines)
        self.opponents = commonest_first(overview.opponents)
        self.scored_by = commonest_first(overview.scored_by)
        self.advisor = AdvisorStatus(weighting, overview)
        self.sources = source_reports(overview, weighting)
        self.replies = sum(source.replies for source in self.sources if not source.retired)
        prepared = outlooks and root.proof is None and not weighting.is_misled
        self.book_moves = round(sum(each.length for each in outlooks) / 2, 2) if prepared else None
        #: These two come from the tree.
        self.in_flight = self.nodes = 0
        playing = [each.id for each in self.sources if each.standing == "current" and each.games]
        mixed = len(set(playing) - {FIRST_ENGINE.id}) > 1 and weighting.sources.engine is None
        self.warnings = _warnings(book.settings, self, overview.notes, mixed)

    def as_json(self, settings: Settings) -> dict[str, Any]:
        parts = {"advisor": vars(self.advisor), "sources": list(map(vars, self.sources))}
        return vars(self) | parts | settings.as_dict()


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
        ("disputed", "{} had no sure winner: add --referee"),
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
    if advisor.advised["games"]:
        won = [
            f"{arm['wins']:g} of {arm['games']:,}" for arm in (advisor.advised, advisor.unadvised)
        ]
        row += f": won {won[0]} with its moves, {won[1]} without"
    return row


def as_text(settings: Settings, status: Status) -> str:
    def counted(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} ({count:,})" for name, count in counts.items())

    rows, advisor = {"book": settings.describe(), "games": f"{status.games:,}"}, status.advisor
    if status.imported:
        rows["imported"] = f"{status.imported:,}"
    if status.undecided:
        rows["undecided"] = f"{status.undecided:,}"
    if retired := status.games - status.imported - status.played - status.undecided:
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
        rows["proven"] = f"{COLOURS_BY_LETTER[status.proven]} wins"
    lines = [f"{name:<10} {value}" for name, value in rows.items()]
    return "\n".join(lines + [f"warning: {warning}" for warning in status.warnings]) + "\n"
