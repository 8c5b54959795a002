"""One self-contained HTML page, joined from the files in `web/` and a book's data.

`web/book.js` reads the data. Positions go by their key, and moves are in canonical orientation.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Mapping
from enum import StrEnum
from importlib.resources import files
from itertools import pairwise

import jinja2
import msgspec

from autobook.book.game_lists import GameList
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.exploring import wording
from autobook.exploring.charts import Chart, move_charts
from autobook.exploring.findings import AuditNote
from autobook.formats.sgf_write import record_header
from autobook.go.grid import Line, split_hashes
from autobook.go.position import Key
from autobook.go.rules import Ko
from autobook.model.estimate import MoveEstimate
from autobook.model.lines import followed_replies
from autobook.model.overview import Overview, commonest_first
from autobook.reading.report import MAIN_LINE, Explorer, MoveReport, PositionReport
from autobook.text import one_line

#: They share one scope, and each may use those before it.
SCRIPTS = "dom", "rules", "records", "book", "board", "table", "charts", "panels", "main"


class Coverage(StrEnum):
    """What may be said of a position that the page has no figures for."""

    #: The book has nothing there.
    WHOLE = "whole"
    #: At most one game has been there, and the book has nothing else.
    SHARED = "shared"
    #: The export has no move there, unless the page gives one.
    EXPORT = "export"
    #: Nothing.
    PART = "part"


def titles_of(settings: Settings, overview: Overview) -> tuple[str, str]:
    """The book's title and subtitle."""
    engines, opponents = (
        ", ".join(commonest_first(names)) for names in (overview.engines, overview.opponents)
    )
    size = settings.size
    title = f"{engines}: opening book" if engines else f"{size}x{size} opening book"
    parts = []
    if overview.games:
        against = f" against {opponents}" if opponents else ""
        parts.append(f"{overview.games:,} games{against}")
    if values := overview.total.values:
        parts.append(f"{values:,} positions valued")
    return one_line(title), one_line("; ".join([*parts, settings.describe()]))


def _filled(**values: object) -> dict[str, object]:
    """Without those that are empty, to keep the file small. Zero is a move and a colour."""
    return {name: each for name, each in values.items() if each or type(each) is int}


def _row(
    report: PositionReport, move: MoveEstimate, cells: wording.Cells, columns: list[str]
) -> dict[str, object]:
    """The page fills in the cells that depend on safety."""
    low, high = report.estimate.interval(move)
    by_safety = wording.PLAYS, wording.SCORE
    return {
        "move": move.move,
        "cells": ["" if column in by_safety else cells.get(column, "") for column in columns],
        "figures": (round(move.value, 6), round(move.best_play, 6), round(low, 2), round(high, 2)),
    }


def _move_row(report: PositionReport, row: MoveReport, columns: list[str]) -> dict[str, object]:
    cells, trials = wording.cells_of(report, row), sum(row.tally.trials)
    games = wording.compact(trials) if trials else ""
    return _row(report, row.estimate, cells, columns) | _filled(
        marks=row.marks,
        competes=row.competes,
        # Whether an analysis or a game is behind its value.
        tested=bool(trials or row.lead is not None),
        # For the board: a small figure below the score, and the replies of an untested move.
        detail=cells.get(wording.LEAD) if wording.LEAD in columns else games,
        replies=row.replies or None,
    )


class Page:
    """`is_live`: it asks `autobook serve` for each position, and so needs only its own safety."""

    def __init__(
        self, explorer: Explorer, overview: Overview, progress: list[Chart], *, is_live: bool
    ) -> None:
        self._explorer, self._settings, self._is_live = explorer, explorer.settings, is_live
        title, subtitle = titles_of(self._settings, overview)
        self._about = {"title": title, "subtitle": subtitle, "progress": progress}
        self._safety = safety = explorer.chooser.safety
        self._slider = sorted({safety, *(tenths / 10 for tenths in range(11))})
        self._safeties = [safety] if is_live else self._slider
        self.positions: dict[Key, dict[str, object]] = {}
        self._samples: dict[str, dict[str, object]] = {}

    def add(self, report: PositionReport, lists: Mapping[Key, GameList]) -> None:
        explorer, key, weighting = self._explorer, report.here.key, self._explorer.book.weighting
        columns = list(dict.fromkeys([wording.PLAYS, *wording.columns_of(report)]))
        think = _row(
            report, report.estimate.think, cells := wording.thinking_cells(report), columns
        )
        replies = followed_replies(explorer.chooser, report.here, report.stats)
        likeliest = [move for move, chance in replies.items() if chance == max(replies.values())]
        by_move = lists[key].games if key in lists else {}
        decisions = [
            (
                each.choice.moves,
                [f"{share:.0%}" for share in each.choice.shares.values()],
                wording.verdict(each)[1],
                wording.gap_note(each, weighting),
            )
            for each in explorer.at_safeties(report, self._safeties)
        ]
        self.positions[key] = _filled(
            # One for each safety. None repeats the one before.
            decisions=[new if new != last else None for last, new in pairwise([None, *decisions])],
            think=cells and think | {"competes": True},
            # The opponent's likeliest move, or several if they tie.
            likeliest=list(map(report.here.canonical, likeliest)),
            games=report.games or None,
            columns=list(map(list(wording.MEANINGS).index, columns)),
            proof=report.proof,
            finished=report.finished,
            advice=wording.advice_note(report, weighting),
            charts=move_charts(report, by_move),
            sample=self._sample(report, by_move),
        ) | {"rows": [_move_row(report, row, columns) for row in report.rows]}

    def add_moves(self, key: Key, moves: Line) -> None:
        """Only what the export plays, for a position whose figures do not fit."""
        self.positions.setdefault(key, {"decisions": [(moves, [], "", "")]})

    def _sample(self, report: PositionReport, by_move: Mapping[int, list[Played]]) -> str | None:
        """A game with the first move that has one; one that is already held, if possible."""
        games = next((by_move[r.canonical] for r in report.ranked if r.canonical in by_move), None)
        if not games:
            return None
        game = next((game for game in games if game.id in self._samples), games[-1])
        if game.id not in self._samples:
            about = f"{game.black or 'Black'} v {game.white or 'White'}, {game.result}"
            root = record_header(self._settings, game)
            self._samples[game.id] = {"root": root, "moves": game.moves, "about": about}
        return game.id

    def as_json(self, **more: object) -> str:
        answers = {
            "safeties": self._safeties,
            "positions": self.positions,
            "samples": self._samples,
        }
        data = {"about": self._about, "answers": answers, **more}
        # Unlike msgspec's encoder, this one takes names that are not valid Unicode.
        return json.dumps(data, separators=(",", ":"), default=msgspec.to_builtins)

    def to_html(
        self,
        findings: list[AuditNote] | None,
        coverage: Coverage = Coverage.WHOLE,
        start: Line = (),
    ) -> str:
        """`findings` are None without an audit. It opens after the moves `start`."""
        data = self.as_json(
            board=_board(self._settings),
            columns=list(wording.MEANINGS.items()),
            words={"afterPass": wording.AFTER_PASS, "repeats": wording.REPEATS},
            longestLine=MAIN_LINE, safety=self._safety, safeties=self._slider,
            findings=findings, coverage=coverage, start=start, live=self._is_live,
        )  # fmt: skip
        script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in SCRIPTS)
        templates = jinja2.Environment(autoescape=True, keep_trailing_newline=True)
        return templates.from_string(_read("page.html")).render(
            about=self._about,
            live=self._is_live,
            style=_read("style.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            data=base64.b64encode(zlib.compress(data.encode())).decode(),
        )


def _board(settings: Settings) -> dict[str, object]:
    """With the grid's own Zobrist codes, the page finds the same keys as the book."""
    grid, rules = settings.grid, settings.ruleset

    def codes(tables: list[list[int]]) -> list[list[str]]:
        return [[str(split_hashes(hashes)[0]) for hashes in table] for table in tables]

    return {
        "size": settings.size,
        "komi": settings.komi,
        "ruleSet": rules.sgf_name,
        "stones": settings.stones,
        "first": settings.start.to_move,
        "names": grid.names,
        "symmetries": grid.symmetries,
        "stoneCodes": codes(grid.stone_hashes),
        "turnCodes": codes(grid.turn_hashes),
        "noGo": not rules.counted,
        "suicide": rules.suicide,
        "superko": rules.ko is Ko.POSITIONAL,
    }


def _read(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text(encoding="utf-8")
