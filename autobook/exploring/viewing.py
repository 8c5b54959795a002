"""The exports for people: the page, the graph and SGF variations."""

from collections import Counter
from collections.abc import Iterable, Iterator

from autobook.book.game_lists import game_lists
from autobook.book.paths import Oriented, positions_along
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.exploring import drawing
from autobook.exploring.charts import history_of
from autobook.exploring.findings import read_findings
from autobook.exploring.options import ExportOptions
from autobook.exploring.page import Coverage, Page, titles_of
from autobook.exploring.tree import Branch, BranchWalk, Filter
from autobook.go.grid import Line
from autobook.go.position import Key, Position
from autobook.model.playing import Chooser
from autobook.reading.books import exported, parse_line
from autobook.reading.report import Explorer, MoveReport, PositionReport
from autobook.store.reader import Reader

#: Up to this many games, people are shown even the moves that only one game played.
SMALL_BOOK = 40
#: Positions in a graph by default, and at most in a graph or in SGF.
GRAPH_POSITIONS, MAX_GRAPH_POSITIONS, MAX_SGF_POSITIONS = 40, 2000, 200_000
#: Positions on a page with their figures, and with the export's move alone.
PAGE_POSITIONS, PAGE_MOVES = 6000, 200_000


def view_of(book: Reader, options: ExportOptions) -> tuple[str, str]:
    """The text, and a few words that say what it is."""
    settings, explorer = book.settings, Explorer(Chooser(book, safety=options.safety))
    kind, line, min_games = options.format, parse_line(settings, options.line), options.min_games
    top = Branch(line, explorer.follow(line))
    if top.report.is_blank:
        where = f"after {settings.grid.spell(line)}; `build --line` plays some" if line else "yet"
        raise AutobookError(f"nothing to export: the book has no games {where}")
    if kind == "html":
        return _page(book, explorer, line, options)
    least = min_games or (1 if book.overview.games <= SMALL_BOOK else 2)
    most = MAX_GRAPH_POSITIONS if min_games else GRAPH_POSITIONS
    walk = BranchWalk(Filter(least, prepared=not min_games), options.depth, explorer.after)
    walk.offer(top)
    walk.grow((MAX_SGF_POSITIONS if kind == "sgf" else most) - 1)
    left_out, title = len(walk.waiting), "{}. {}.".format(*titles_of(settings, book.overview))
    summary = f"a tree, without {left_out:,} less likely branches," if left_out else "a tree"
    if kind == "sgf":
        return drawing.to_sgf(settings, top, title), summary
    return drawing.to_dot(settings, top, left_out, title), summary


def _page(book: Reader, explorer: Explorer, line: Line, options: ExportOptions) -> tuple[str, str]:
    settings, findings = book.settings, read_findings(options.audit, book.settings)
    history, depth = history_of(book), options.depth
    page = Page(explorer, book.overview, history.progress, is_live=False)
    all_games = history.recent if history.is_whole else None
    reports, coverage = _select(explorer, line, options, all_games)
    on_the_way = [line[:ply] for ply in range(len(line))]
    for moves in on_the_way + [finding.line for finding in findings or ()]:
        if not (report := explorer.for_key(moves)).is_blank:
            reports.setdefault(report.here.key, report)
    lists = game_lists(settings, history.recent, reports)
    for report in reports.values():
        page.add(report, lists)
    if coverage is Coverage.PART:
        chosen = exported(explorer.chooser, depth and len(line) + depth, PAGE_MOVES)
        for entry in chosen:
            here = Oriented.of(settings.position(entry.line))
            page.add_moves(here.key, tuple(map(here.canonical, entry.replies)))
        if not depth and len(chosen) < PAGE_MOVES:
            coverage = Coverage.EXPORT
    text = page.to_html(findings, coverage, line)
    summary = f"a page of {len(page.positions):,} positions ({len(text) / 1e6:.1f} MB)"
    if coverage in (Coverage.EXPORT, Coverage.PART):
        summary += ", which is part of what `autobook serve` shows,"
    return text, summary


def _is_single_game(report: PositionReport) -> bool:
    plain = all(row.games and not (row.leads_on or row.marks) for row in report.rows)
    return report.games == 1 and plain and report.estimate.advice is None and report.proof is None


def _meeting_points(settings: Settings, games: Iterable[Played]) -> Iterator[Position]:
    """Positions in which two games meet, even if each came there by a way of its own."""
    visits: Counter[Key] = Counter()
    for game in games:
        previous_was_shared = True
        for here in positions_along(settings, game.moves):
            visits[here.key] += 1
            if visits[here.key] == 2 and not previous_was_shared:
                yield here.position
            previous_was_shared = visits[here.key] > 1


def _select(
    explorer: Explorer, line: Line, options: ExportOptions, games: list[Played] | None
) -> tuple[dict[Key, PositionReport], Coverage]:
    """For a page: the likeliest positions after `line`, each once.

    `games` are all the book's games, or None if there are too many to go through.
    """
    settings, reports = explorer.settings, dict[Key, PositionReport]()
    depth, min_games, most = options.depth, options.min_games, PAGE_POSITIONS
    keep_singles = games is not None and len(games) * settings.depth <= most / 2

    def take(position: Position, recorded: int | None, winner: int | None) -> PositionReport | None:
        held = reports.get(position.key)
        if held and (winner is None or held.proof is not None):
            return None
        # A key does not say whether the last move was a pass, so the page minds passes itself.
        report = explorer.look(position._replace(passes=0), recorded, winner)
        if report.is_blank or (_is_single_game(report) and not keep_singles):
            return None
        reports[position.key] = report
        return report

    def step(report: PositionReport, row: MoveReport) -> PositionReport | None:
        position = settings.ruleset.play(report.position, row.move)
        return take(position, report.recorded_proof, row.proof)

    wanted = Filter(min_games or 1, prepared=not min_games, all_proven=True)
    walk, top = BranchWalk(wanted, depth, step), explorer.for_key(line)
    reports[top.here.key] = top
    walk.offer(Branch(line, top))
    walk.grow(most - 1)
    if walk.waiting or line or depth or min_games or games is None:
        return reports, Coverage.PART
    for position in _meeting_points(settings, games):
        if report := take(position, None, None):
            walk.offer(Branch((), report))
            walk.grow(most - len(reports))
        if walk.waiting:
            return reports, Coverage.PART
    return reports, Coverage.WHOLE if keep_singles else Coverage.SHARED
