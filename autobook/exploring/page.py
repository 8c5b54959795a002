"""One self-contained HTML page, joined from the files in `web/` and a book's data.

`web/book.js` reads the data. Positions go by their key, and moves are in canonical orientation.
"""

import base64
import hashlib
import json
import zlib
from collections.abc import Mapping
from importlib.resources import files
from itertools import pairwise

import jinja2
import msgspec
from msgspec import Struct, field

from autobook.book.game_lists import GameList
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.exploring import wording
from autobook.exploring.charts import Chart, move_charts
from autobook.exploring.findings import AuditNote
from autobook.exploring.tree import Coverage
from autobook.formats.sgf_write import record_header
from autobook.go.grid import Line, split_hashes
from autobook.go.position import Key
from autobook.go.rules import Ko
from autobook.model.estimate import THINK, MoveEstimate
from autobook.model.lines import followed_replies
from autobook.model.overview import Overview, commonest_first
from autobook.model.weighting import Weighting
from autobook.reading.report import MAIN_LINE, Explorer, MoveReport, PositionReport
from autobook.text import one_line

#: They share one scope, and each may use those before it.
SCRIPTS = "dom", "rules", "records", "book", "board", "table", "charts", "panels", "main"


def safeties_with(safety: float) -> list[float]:
    """The settings of the page's control."""
    return sorted({safety, *(tenths / 10 for tenths in range(11))})


class Row(Struct, omit_defaults=True):
    move: int
    #: Those that depend on safety are left for the page to fill.
    cells: list[str]
    #: The value, best play, and the ends of the interval.
    figures: tuple[float, ...]
    marks: list[str] = []
    competes: bool = False
    #: Whether an analysis or a game is behind its value.
    tested: bool = False
    #: For the board: a small figure below the score, and the replies of an untested move.
    detail: str = ""
    replies: int = 0


class Pick(Struct, array_like=True):
    """What the book does at one safety."""

    moves: Line
    shares: list[str]
    #: In both, `{n}` stands for the move n, and `{n%}` for its score.
    why: str = ""
    gap: str = ""


class Answer(Struct, omit_defaults=True):
    #: One for each safety. None repeats the one before.
    decisions: list[Pick | None]
    #: Most played first. None if only the export's moves are held.
    rows: list[Row] | None = None
    think: Row | None = None
    #: The opponent's likeliest move, or several if they tie.
    likeliest: Line = ()
    games: int = 0
    #: Indexes into `wording.MEANINGS`.
    columns: list[int] = []
    proof: int | None = None
    finished: bool = False
    advice: str = ""
    charts: list[Chart] = []
    sample: str | None = None


class SampleGame(Struct):
    root: str
    moves: Line
    about: str


def _figures(report: PositionReport, move: MoveEstimate) -> tuple[float, ...]:
    low, high = report.estimate.interval(move)
    return round(move.value, 6), round(move.best_play, 6), round(low, 2), round(high, 2)


def _cells(cells: wording.Cells, columns: list[str]) -> list[str]:
    by_safety = wording.PLAYS, wording.SCORE
    return ["" if column in by_safety else cells.get(column, "") for column in columns]


def _row(report: PositionReport, row: MoveReport, columns: list[str]) -> Row:
    cells, trials = wording.cells_of(report, row), sum(row.tally.trials)
    games = wording.compact(trials) if trials else ""
    detail = cells.get(wording.LEAD, "") if wording.LEAD in columns else games
    return Row(
        row.canonical, _cells(cells, columns), _figures(report, row.estimate), row.marks,
        row.competes, bool(trials or row.lead is not None), detail, row.replies,
    )  # fmt: skip


class Answers(Struct):
    safeties: list[float]
    positions: dict[str, Answer] = field(default_factory=dict)
    samples: dict[str, SampleGame] = field(default_factory=dict)

    def add(
        self, explorer: Explorer, report: PositionReport, lists: Mapping[Key, GameList]
    ) -> None:
        key, weighting = report.here.key, explorer.book.weighting
        columns = [wording.PLAYS, *(c for c in wording.columns_of(report) if c != wording.PLAYS)]
        thinking = wording.thinking_cells(report)
        think = Row(
            THINK, _cells(thinking, columns), _figures(report, report.estimate.think), competes=True
        )
        replies = followed_replies(explorer.chooser, report.here, report.stats)
        likeliest = [move for move, chance in replies.items() if chance == max(replies.values())]
        by_move = lists[key].games if key in lists else {}
        decisions = [
            _decision(each, weighting) for each in explorer.at_safeties(report, self.safeties)
        ]
        self.positions[str(key)] = Answer(
            [each if each != last else None for last, each in pairwise([None, *decisions])],
            [_row(report, row, columns) for row in report.rows],
            think if thinking else None,
            tuple(map(report.here.canonical, likeliest)),
            games=report.games,
            columns=list(map(list(wording.MEANINGS).index, columns)),
            proof=report.proof,
            finished=report.finished,
            advice=wording.advice_note(report, weighting),
            charts=move_charts(report, by_move),
            sample=self._sample(explorer.settings, report, by_move),
        )

    def add_moves(self, key: Key, moves: Line) -> None:
        """Only what the export plays, for a position whose figures do not fit."""
        self.positions.setdefault(str(key), Answer([Pick(moves, [])]))

    def _sample(
        self, settings: Settings, report: PositionReport, by_move: Mapping[int, list[Played]]
    ) -> str | None:
        """A game with the first move that has one; one that is already held, if possible."""
        games = next((by_move[r.canonical] for r in report.ranked if r.canonical in by_move), None)
        if not games:
            return None
        game = next((game for game in games if game.id in self.samples), games[-1])
        if game.id not in self.samples:
            about = f"{game.black or 'Black'} v {game.white or 'White'}, {game.result}"
            self.samples[game.id] = SampleGame(record_header(settings, game), game.moves, about)
        return game.id


def _decision(report: PositionReport, weighting: Weighting) -> Pick:
    shares = [f"{share:.0%}" for share in report.choice.shares.values()]
    gap = wording.gap_note(report, weighting)
    return Pick(report.choice.moves, shares, wording.verdict(report)[1], gap)


class About(Struct):
    """The book as a whole. It changes while a build runs."""

    title: str
    subtitle: str
    progress: list[Chart] = []

    @classmethod
    def of(cls, settings: Settings, overview: Overview) -> "About":
        engines, opponents = (
            ", ".join(commonest_first(names)) for names in (overview.engines, overview.opponents)
        )
        size = settings.size
        title = f"{engines}: opening book" if engines else f"{size}x{size} opening book"
        parts = []
        if overview.games:
            against = f" against {opponents}" if opponents else ""
            parts.append(f"{overview.games:,} games{against}")
        if values := sum(each.values for each in overview.contributions.values()):
            parts.append(f"{values:,} positions valued")
        return cls(one_line(title), one_line("; ".join([*parts, settings.describe()])))


class PageData(Struct):
    about: About
    answers: Answers
    #: Where the control starts.
    safety: float
    #: None without an audit.
    findings: list[AuditNote] | None
    coverage: Coverage = Coverage.WHOLE
    #: Where the page opens.
    start: Line = ()
    #: Whether the page asks `autobook serve` for each position.
    live: bool = False


def as_json(data: object) -> str:
    # Unlike msgspec's encoder, this one takes names that are not valid Unicode.
    return json.dumps(msgspec.to_builtins(data), separators=(",", ":"))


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


def to_html(settings: Settings, contents: PageData) -> str:
    data = as_json({
        "board": _board(settings),
        "columns": list(wording.MEANINGS.items()),
        "words": {"afterPass": wording.AFTER_PASS, "repeats": wording.REPEATS},
        "safeties": safeties_with(contents.safety),
        "longestLine": MAIN_LINE,
        "contents": contents,
    })  # fmt: skip
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in SCRIPTS)
    templates = jinja2.Environment(autoescape=True, keep_trailing_newline=True)
    return templates.from_string(_read("page.html")).render(
        about=contents.about,
        live=contents.live,
        style=_read("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(zlib.compress(data.encode())).decode(),
    )
