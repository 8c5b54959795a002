"""One self-contained HTML page. `page.js` reads the data that is laid out here."""

import base64
import hashlib
import heapq
import html
import json
import re
from importlib.resources import files
from typing import Any

from autobook.book.pool import Place
from autobook.book.records import Played
from autobook.formats.sgf_write import record_header
from autobook.go.grid import Line
from autobook.search.estimate import prior_of
from autobook.views.explorer import Explorer, Row, Sight

MAX_POSITIONS = 4000
MAX_MOVES = 30
PLOTTED_MOVES = 4
PLOT_POINTS = 30
PLOT_MIN_GAMES = 8


class _Layout:
    def __init__(self, explorer: Explorer, places: list[Place]) -> None:
        self._explorer, self._settings = explorer, explorer.settings
        self._numbers = {place: number for number, place in enumerate(places)}
        self.samples: dict[str, tuple[int, Played]] = {}

    def position(self, place: Place) -> dict[str, Any]:
        sight = self._explorer.look(place.position)
        images = self._settings.grid.images(place.position.board)
        rows = sight.rows[:MAX_MOVES] + [row for row in sight.rows[MAX_MOVES:] if row.picked]
        return {
            "games": sight.games,
            "proof": sight.proof,
            "reason": sight.reason,
            "symmetries": [i for i, image in enumerate(images) if image == place.position.board],
            "moves": [self._move(sight, row) for row in rows],
            "more": len(sight.rows) - len(rows),
            "plot": _history(place, rows[:PLOTTED_MOVES]),
            "sample": self._sample(place, sight),
        }

    def _move(self, sight: Sight, row: Row) -> list[Any]:
        after = self._settings.ruleset.play(sight.position, row.move)
        child = self._explorer.pool.find(after)[0]
        number = self._numbers.get(child) if child else None
        # The symmetry that takes the child's own orientation to this one.
        turn = after.grid.images(child.position.board).index(after.board) if child else 0
        rate = [round(value, 3) for value in row.rate] if row.rate else None
        figures = [row.games, rate, round(row.prior, 3), round(row.score, 3), row.marks]
        return [row.move, number, turn, *figures]

    def _sample(self, place: Place, sight: Sight) -> int | None:
        """A game with the main move; one that the page already holds, if possible."""
        main = sight.main
        games = place.games.get(main.move) if main else None
        games = games or [game for each in place.games.values() for game in each]
        if not games:
            return None
        game = min(games, key=lambda game: (game.id not in self.samples, game.id))
        return self.samples.setdefault(game.id, (len(self.samples), game))[0]


def _history(place: Place, rows: list[Row]) -> list[list[Any]] | None:
    """Rows of: games so far in this position, then each leading move's win rate until then."""
    mover, columns = place.position.to_move, {row.move: i for i, row in enumerate(rows)}
    games = sorted(
        (
            game.time,
            [pair for pair in game.details if pair[0] == "DT"],
            game.id,
            move,
            game.share(mover),
        )
        for move, each in place.games.items()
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
) -> tuple[list[Place], int]:
    """The most-played positions that can be reached by clicking, and how many others there are."""
    pool, settings = explorer.pool, explorer.settings
    path = [pool.find(settings.position(line[:ply]))[0] for ply in range(len(line) + 1)]
    chosen = dict.fromkeys(filter(None, path))
    todo, order = [(0, 0, 0, [*chosen][-1])], 0
    while todo and len(chosen) < MAX_POSITIONS:
        _, _, below, place = heapq.heappop(todo)
        if below and place in chosen:
            continue
        chosen[place] = None
        for move in sorted({*place.node.edges, *place.kept, *prior_of(place.node)}):
            child = pool.child(place, move)
            if (
                child
                and (depth is None or below < depth)
                and (games := child.node.total.all_games) >= min_games
            ):
                order += 1
                heapq.heappush(todo, (-games, order, below + 1, child))
    return list(chosen), len(pool.places) - len(chosen)


def to_html(
    explorer: Explorer, line: Line, depth: int | None, min_games: int, title: str, subtitle: str
) -> str:
    settings = explorer.settings
    places, left_out = _chosen(explorer, line, depth, min_games)
    layout = _Layout(explorer, places)
    positions = [layout.position(place) for place in places]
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
    omitted = f"{left_out:,} less-played positions are left out" if left_out else "it may leave out"
    omitted += f"{', and' * bool(left_out)} those that only one game reached"
    script, style, page = (
        files(__package__).joinpath(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("js", "css", "html")
    )
    parts = {
        "title": html.escape(title),
        "subtitle": html.escape(subtitle),
        "omitted": f"This page holds {len(places):,} positions; {omitted}.",
        "style": style,
        "script": script,
        "hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    # One pass, so that nothing in a name is taken for a placeholder.
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], page)
