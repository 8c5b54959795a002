"""One position of a pack, as JSON. `docs/store.md` describes it.

These layouts are a stored format, and stay as they are when the model's own structures change.
The bounds make a row that no estimate could use a decoding error.
"""

from typing import Annotated

from msgspec import DecodeError, Meta, Struct, json

from autobook.book.analysis import Weights
from autobook.book.settings import Settings
from autobook.go.position import Key
from autobook.model.graph import Row, SingleVisit
from autobook.model.stats import BLANK, Advice, Edge, Outlook, PositionStats, Summary, Tally

Count = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(ge=0, le=1e120)]
_Weight = Annotated[float, Meta(gt=0, le=1e120)]
_Rate = Annotated[float, Meta(ge=0, le=1)]
_Points = Annotated[float, Meta(ge=-1e9, le=1e9)]
_Point = Annotated[int, Meta(ge=-1)]
_Winner = Annotated[int, Meta(ge=0, le=1)] | None


class _Games(Struct, array_like=True, gc=False):
    games: tuple[Count, Count, Count]
    wins: tuple[Amount, Amount, Amount]
    undecided: Count
    own: Count
    replies: Count
    real_replies: Count
    trials: tuple[Count, Count, Count, Count]
    points: tuple[Amount, Amount, Amount, Amount]


class _Value(Struct, array_like=True, gc=False):
    lead: _Points | None = None
    effort: Amount = 0.0
    outlooks: tuple[_Points, _Points, Amount, _Points, _Points, Amount] | None = None
    distinct: tuple[Count, Count] = (0, 0)
    proof: _Winner = None


class _Move(Struct, array_like=True, gc=False):
    point: _Point
    value: _Value | None = None
    asked: Annotated[int, Meta(ge=0, le=10**7)] = 0
    games: _Games | None = None


class _Analysis(Struct, array_like=True, gc=False):
    advisor: str
    points: list[_Point]
    weights: list[_Weight]
    win_rate: _Rate | None = None
    score: _Points | None = None
    effort: Count = 0
    rates: dict[_Point, _Rate] | None = None


class _Position(Struct, array_like=True, gc=False):
    line: tuple[_Point, ...]
    analyses: list[_Analysis] = []
    moves: list[_Move] = []
    value: _Value | None = None
    games: _Games | None = None
    suggestions: dict[str, dict[_Point, Amount]] = {}
    proof: _Winner = None


class _OneGame(Struct, gc=False):
    game: Count
    ply: Count


_decode_position = json.Decoder(_Position).decode
_decode_one_game = json.Decoder(_OneGame).decode


def encode_row(row: Row) -> bytes:
    """The `game_id` of a single visit is that game's number in the pack."""
    if isinstance(row, SingleVisit):
        return json.encode(_OneGame(int(row.game_id), row.ply))
    analyses = [
        _Analysis(
            advisor, [*a.weights], [*a.weights.values()], a.win_rate, a.score, a.effort, a.rates
        )
        for advisor, a in row.advice.items()
    ]
    moves = [
        _Move(move, _value(edge.below) if edge.below else None, edge.asked, _games(edge.counted))
        for move, edge in row.edges.items()
    ]
    value = None if row.summary == BLANK else _value(row.summary)
    return json.encode(
        _Position(row.line, analyses, moves, value, _games(row.counted), row.suggestions, row.proof)
    )


def _value(summary: Summary) -> _Value:
    outlooks = None
    if summary.outlooks:
        black, white = summary.outlooks
        outlooks = (
            black.expected, black.best_play, black.length,
            white.expected, white.best_play, white.length,
        )  # fmt: skip
    distinct = summary.distinct[0], summary.distinct[1]
    return _Value(summary.lead, summary.effort, outlooks, distinct, summary.proof)


def _games(tally: Tally | None) -> _Games | None:
    return _Games(*(getattr(tally, name) for name in _Games.__struct_fields__)) if tally else None


def decode_row(settings: Settings, key: Key, text: bytes) -> Row:
    """ValueError if it is not a row of a book with these settings."""
    if text[:1] == b"{":
        visit = _decode_one_game(text)
        return SingleVisit(str(visit.game), visit.ply)
    row = _decode_position(text)
    edges = {
        move.point: Edge(
            _summary(move.value) if move.value else None, move.asked, _tally(move.games)
        )
        for move in row.moves
    }
    advice, points = {}, [*row.line, *edges]
    for each in row.analyses:
        weights: Weights = dict(zip(each.points, each.weights, strict=True))
        advice[each.advisor] = Advice(weights, each.win_rate, each.score, each.effort, each.rates)
        points += [*weights, *(each.rates or ())]
    for suggested in row.suggestions.values():
        points += suggested
    if points and max(points) >= settings.size**2:
        raise DecodeError("a move is off the board")
    return PositionStats(
        key, settings.mover(len(row.line)), row.line, [],
        _summary(row.value) if row.value else BLANK, advice, edges, _tally(row.games),
        row.suggestions, row.proof,
    )  # fmt: skip


def _summary(value: _Value) -> Summary:
    figures = value.outlooks
    if not figures and value.lead is not None:
        raise DecodeError("a value lacks its outlooks")
    outlooks = (Outlook(*figures[:3]), Outlook(*figures[3:])) if figures else ()
    return Summary(value.distinct, value.proof, value.lead, value.effort, outlooks)


def _tally(games: _Games | None) -> Tally | None:
    if games is None:
        return None
    return Tally(
        [*games.games], [*games.wins], games.undecided, games.own, games.replies,
        games.real_replies, [*games.trials], [*games.points],
    )  # fmt: skip
