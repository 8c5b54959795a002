"""What the page says about each position. `web/book.js` reads it.

Positions go by their key, and moves are in canonical orientation.
"""

from collections.abc import Mapping

from msgspec import Struct, field

from autobook.book.game_lists import GameList
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.exploring import wording
from autobook.exploring.charts import Chart, move_charts
from autobook.formats.sgf_write import record_header
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.model.graph import BookReader
from autobook.reading.report import MoveReport, PositionReport

#: A win rate this far from even gets the full colour.
FULL_COLOUR = 0.2


class Row(Struct, omit_defaults=True):
    move: int
    cells: list[str]
    marks: list[str] = []
    #: For the board: a figure, a smaller one below it, and a colour from -1 (bad) to 1.
    label: str = ""
    detail: str = ""
    lean: float = 0.0
    #: Games of other players, where the board has no figure of the engine's to show.
    others: int = 0
    #: The book's move, or one of its alternatives.
    played: bool = False


class Answer(Struct, omit_defaults=True):
    rows: list[Row]
    #: `{n}` stands for the move n, in both.
    why: str = ""
    replies: str = ""
    games: int = 0
    #: Indexes into `columns.ALL`. The first `leading` of them decide, and the board shows `basis`.
    columns: list[int] = []
    leading: int = 0
    basis: int | None = None
    proof: int | None = None
    finished: bool = False
    advice: str = ""
    charts: list[Chart] = []
    sample: str | None = None


class Sample(Struct):
    root: str
    moves: Line
    about: str


class Answers(Struct):
    positions: dict[str, Answer] = field(default_factory=dict)
    samples: dict[str, Sample] = field(default_factory=dict)

    def add(self, book: BookReader, report: PositionReport, lists: Mapping[Key, GameList]) -> None:
        key, columns = report.position.key, wording.columns_of(report)
        by_move = lists[key].games if key in lists else {}
        self.positions[str(key)] = Answer(
            [_row(report, row, columns) for row in report.ranked],
            why=wording.verdict(_Placeholders(report))[1],
            games=report.games,
            columns=list(map(wording.COLUMNS.index, columns)),
            leading=len(columns),
            proof=report.proof,
            finished=report.finished,
            advice=wording.advice_note(report, book.weighting),
            charts=move_charts(report, by_move, engine_only=True),
            sample=self._sample(book.settings, report, by_move),
        )

    def add_moves(self, key: Key, moves: Line) -> None:
        """Only what the export plays, for a position whose figures do not fit."""
        rows = [Row(move, [], ["alternative"], played=True) for move in moves]
        rows[0].marks = ["book move"]
        self.positions.setdefault(str(key), Answer(rows))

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
            self.samples[game.id] = Sample(record_header(settings, game), game.moves, about)
        return game.id


class _Placeholders(wording.Speller):
    def name(self, row: MoveReport) -> str:
        return f"{{{row.canonical}}}"


def _row(report: PositionReport, move: MoveReport, columns: list[wording.Column]) -> Row:
    cells = [column.cell(report, move) for column in columns]
    row = Row(move.canonical, cells, move.marks, played=report.share(move) is not None)
    row.label, row.detail = f"{100 * move.value:.0f}", wording.LEAD.cell(report, move)
    row.lean = round(max(-1.0, min(1.0, (move.value - 0.5) / FULL_COLOUR)), 2)
    if move.proof is not None:
        row.label, row.lean = ("win", 1.0) if move.proof == move.mover else ("loss", -1.0)
    if move.banned:
        row.label, row.detail = "×", ""
    return row
