"""One self-contained HTML page. `page.js` reads the data that is laid out here."""

import base64
import hashlib
import heapq
import html
import json
import re
from collections.abc import Callable, Container
from importlib.resources import files
from typing import Any

from autobook.book.game_lists import GameList
from autobook.book.paths import Oriented
from autobook.book.records import Played
from autobook.formats.sgf_write import record_header
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.views.explorer import Explorer, MoveReport, PositionReport

MAX_POSITIONS = 4000
MAX_MOVES = 30
PLOTTED_MOVES = 4
PLOT_POINTS = 30
PLOT_MIN_GAMES = 8


class _Layout:
    def __init__(
        self, explorer: Explorer, reports: dict[Key, PositionReport], lists: dict[Key, GameList]
    ) -> None:
        self._settings, self._reports, self._lists = explorer.settings, reports, lists
        self._numbers = {key: number for number, key in enumerate(reports)}
        self.samples: dict[str, tuple[int, Played]] = {}

    def position(self, report: PositionReport) -> dict[str, Any]:
        here, board = Oriented.of(report.position), report.position.board
        images = self._settings.grid.images(board)
        rows = report.rows[:MAX_MOVES] + [row for row in report.rows[MAX_MOVES:] if row.picked]
        listed = self._lists.get(here.key, GameList(())).games
        games = {here.actual(move): each for move, each in listed.items()}
        return {
            "games": report.games,
            "proof": report.proof,
            "reason": report.reason,
            "symmetries": [i for i, image in enumerate(images) if image == board],
            "moves": [self._move(report, row) for row in rows],
            "more": len(report.rows) - len(rows),
            "plot": _history(games, rows[:PLOTTED_MOVES]),
            "sample": self._sample(games, report),
        }

    def _move(self, report: PositionReport, row: MoveReport) -> list[Any]:
        after = self._settings.ruleset.play(report.position, row.move)
        child = None if after.passes > 1 else self._reports.get(after.key)
        number = self._numbers[after.key] if child else None
        # The symmetry that takes the child's own orientation to this one.
        turn = after.grid.images(child.position.board).index(after.board) if child else 0
        rate = [round(value, 3) for value in row.rate] if row.rate else None
        figures = [row.games, rate, round(row.prior, 3), round(row.score, 3), row.marks]
        return [row.move, number, turn, *figures]

    def _sample(self, by_move: dict[int, list[Played]], report: PositionReport) -> int | None:
        """A game with the main move; one that the page already holds, if possible."""
        games = by_move.get(report.main.move) if report.main else None
        games = games or [game for each in by_move.values() for game in each]
        if not games:
            return None
        game = min(games, key=lambda game: (game.id not in self.samples, game.id))
        return self.samples.setdefault(game.id, (len(self.samples), game))[0]


def _history(by_move: dict[int, list[Played]], rows: list[MoveReport]) -> list[list[Any]] | None:
    """Rows of: games so far in this position, then each leading move's win rate until then."""
    columns = {row.move: i for i, row in enumerate(rows)}
    games = sorted(
        (
            game.time,
            [pair for pair in game.details if pair[0] == "DT"],
            game.id,
            move,
            game.share(rows[0].mover),
        )
        for move, each in by_move.items()
        for game in each
    )
    if len(games) < PLOT_MIN_GAMES:
        return None
    stops = {round(len(games) * step / PLOT_POINTS) for step in range(1, PLOT_POINTS + 1)}
    counts, wins, history = [0] * len(rows), [0.0] * len(rows), []
    for number, (*_, move, share) in enumerate(games, 1):
        if move in columns and share is not None:
            counts[columns[move]] += 1
            wins[columns[move]] += share
        if number in stops:
            rates = [round(w / n, 3) if n else None for w, n in zip(wins, counts, strict=True)]
            history.append([number, *rates])
    return history


def _chosen(
    explorer: Explorer, line: Line, depth: int | None, min_games: int
) -> tuple[dict[Key, PositionReport], int]:
    """The most-played positions that can be reached by clicking, and how many lead on from them."""
    settings = explorer.settings
    path = [settings.position(line[:ply]) for ply in range(len(line) + 1)]
    chosen = {position.key: explorer.look(position) for position in path}
    todo, order = [(0, 0, 0, path[-1])], 0
    while todo and len(chosen) < MAX_POSITIONS:
        _, _, below, position = heapq.heappop(todo)
        if below and position.key in chosen:
            continue
        report = chosen.setdefault(position.key, explorer.look(position))
        for row in report.rows if depth is None or below < depth else ():
            if row.leads_on and row.games >= min_games:
                order += 1
                after = settings.ruleset.play(report.position, row.move)
                heapq.heappush(todo, (-row.games - row.replies, order, below + 1, after))
    return chosen, len({position.key for *_, position in todo} - chosen.keys())


def to_html(
    explorer: Explorer,
    game_lists: Callable[[Container[Key]], dict[Key, GameList]],
    line: Line,
    depth: int | None,
    min_games: int,
    title: str,
    subtitle: str,
) -> str:
    settings = explorer.settings
    reports, left_out = _chosen(explorer, line, depth, min_games)
    layout = _Layout(explorer, reports, game_lists(reports))
    positions = [layout.position(report) for report in reports.values()]
    data = {
        "size": settings.size,
        "stones": settings.stones,
        "first": settings.start.to_move,
        "start": line,
        "symmetries": settings.grid.symmetries,
        "names": settings.grid.names,
        "positions": positions,
        "samples": [
            {"root": record_header(settings, game), "moves": game.moves,
             "about": f"{game.black or 'Black'} v {game.white or 'White'}, {game.result}"}
            for _, game in layout.samples.values()
        ],
    }  # fmt: skip
    omitted = (
        f"at least {left_out:,} less-played positions are left out"
        if left_out
        else "it may leave out"
    )
    omitted += f"{', and' * bool(left_out)} those that only one game reached"
    script, style, page = (
        files(__package__).joinpath(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("js", "css", "html")
    )
    parts = {
        "title": html.escape(title),
        "subtitle": html.escape(subtitle),
        "omitted": f"This page holds {len(reports):,} positions; {omitted}.",
        "style": style,
        "script": script,
        "hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    # One pass, so that nothing in a name is taken for a placeholder.
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], page)
