"""Joins a book to each export format. Each function returns the text and a line about it."""

from functools import partial
from typing import Any

from autobook.book.node import OTHERS
from autobook.book.pool import Pool
from autobook.book.records import Played, games_in
from autobook.book.repertoire import Repertoire
from autobook.cli.books import parse_line, pool_of, read_records
from autobook.cli.terminal import plain, say
from autobook.errors import AutobookError
from autobook.formats import fbook, gnugo_db
from autobook.go.rules import CHINESE
from autobook.search.lines import repertoire
from autobook.search.picking import Picker
from autobook.store.folder import Folder
from autobook.views import branches, graph, page, variations
from autobook.views.explorer import Explorer

#: Up to this many games, people are shown even the moves that only one game played.
SMALL_BOOK = 40
#: Positions in a graph by default, and at most in a graph or in SGF.
GRAPH_POSITIONS, MAX_GRAPH_POSITIONS, MAX_SGF_POSITIONS = 40, 2000, 200_000


def for_engines(folder: Folder, kind: str, options: dict[str, Any]) -> tuple[str, str]:
    settings, min_games, depth = folder.settings, options["min_games"], options["depth"]
    if kind in ("fuego", "gnugo") and settings.ruleset.game != CHINESE.game:
        raise AutobookError(f"--format {kind} is for Go; use the default format or `autobook gtp`")
    if kind != "gnugo" and settings.handicap:
        raise AutobookError(
            "an fbook cannot hold a handicap book; play it with `autobook gtp BOOKDIR ENGINE_CMD`, "
            "or export it with --format gnugo or --format sgf"
        )
    records = read_records(folder)
    floor = min(2, min_games or 2, options["min_position"])
    pool = pool_of(folder, records, floor=floor)
    picker = Picker(pool, min_games)
    if kind in ("pachi", "fbook"):
        picker.holds = partial(fbook.holds, settings)
    picks = repertoire(picker, depth)
    if kind == "gnugo":
        imported = any(isinstance(record, Played) and record.engine is None for record in records)
        if imported and not (picker.has_own_games or min_games):
            picks = Repertoire(settings, [e for e in picks if _is_pinned(pool, e.line)])
        names = "min_position", "min_percent", "min_players", "by_results"
        thresholds = gnugo_db.Thresholds(*(options[name] for name in names))
        text = gnugo_db.to_db(gnugo_db.patterns(pool, picks, thresholds, depth))
        summary = f"{text.count(':8,'):,} patterns"
        if not text and imported:
            raise AutobookError(
                "nothing to export: no move is popular enough; "
                "lower --min-position or --min-players"
            )
    else:
        text = fbook.for_fuego(picks) if kind == "fuego" else fbook.for_pachi(picks)
        longest = max((len(entry.line) + 1 for entry in picks), default=0)
        summary = f"{len(picks):,} positions, up to {longest} moves deep,"
    if not text:
        raise AutobookError(f"nothing to export: {_why_empty(picker)}")
    others = pool.root.node.total.games[OTHERS]
    if others and picker.has_own_games and not min_games and kind != "gnugo":
        say(f"{others:,} imported games only guided the search; --min-games exports by popularity")
    return text, f"exported {summary} from {games_in(records):,} games"


def _is_pinned(pool: Pool, line: tuple[int, ...]) -> bool:
    return pool.steering.pinned(pool.settings.position(line)) is not None


def _why_empty(picker: Picker) -> str:
    root = picker.pool.root.node
    most = max((edge.all_games for edge in root.edges.values()), default=0)
    if not most:
        return "the book has no games yet; run `autobook build` or `autobook import`"
    if picker.min_games and most < picker.min_games:
        return (
            f"the most-played first move has {most:,} games, fewer than --min-games "
            f"{picker.min_games}; lower it, or build more games"
        )
    reason = picker.pick(picker.pool.root).reason
    return (
        f"the first move is not settled ({reason}; the book has {root.total.all_games:,}); "
        "build more games, or use --min-games 1"
    )


def for_people(folder: Folder, kind: str, options: dict[str, Any]) -> tuple[str, str]:
    settings, depth = folder.settings, options["depth"]
    line = parse_line(settings, [options["line"]])
    records = read_records(folder)
    games = games_in(records)
    min_games = options["min_games"] or (1 if games <= SMALL_BOOK else 2)
    pool = pool_of(folder, records, floor=min(2, min_games), keep=[line])
    explorer = Explorer(Picker(pool))
    start = explorer.look(settings.position(line))
    if not start.rows and not start.games and start.proof is None:
        where = f"after {settings.grid.spell(line)}; `build --line` plays some" if line else "yet"
        raise AutobookError(f"nothing to export: the book has no games {where}")
    census = pool.root.node.census
    engines, opponents = (
        ", ".join(sorted(key.removeprefix(role) for key in census if key.startswith(role)))
        for role in ("engine:", "opponent:")
    )
    title = plain(f"{engines}: opening book" if engines else "Opening book")
    about = plain(
        f"{games:,} games{f' against {opponents}' * bool(opponents)}; {settings.describe()}"
    )
    if kind == "html":
        text = page.to_html(explorer, line, depth, options["min_games"] or 0, title, about)
        return text, f"exported a page of {len(text) / 1e6:.1f} MB from {games:,} games"
    most = MAX_GRAPH_POSITIONS if options["min_games"] else GRAPH_POSITIONS
    top, left_out = branches.cut(
        explorer, line, depth, min_games, MAX_SGF_POSITIONS if kind == "sgf" else most
    )
    summary = f"exported the tree of {games:,} games"
    summary += f"; {left_out:,} less-played branches are left out" * bool(left_out)
    if kind == "sgf":
        return variations.to_sgf(settings, top, f"{title}. {about}."), summary
    return graph.to_dot(settings, top, left_out, f"{title}. {about}."), summary
