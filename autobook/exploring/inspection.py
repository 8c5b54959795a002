"""`status` and `show` as data."""

import contextlib
from collections.abc import Iterable
from typing import Any

from autobook.book.paths import Oriented
from autobook.book.repertoire import Repertoire
from autobook.errors import DamagedError
from autobook.exploring.wording import spelt, verdict
from autobook.go.grid import BLACK, COLOUR_LETTERS, WHITE, Line
from autobook.model.estimate import MoveEstimate, game_evidence
from autobook.model.playing import Chooser
from autobook.rating.scores import wilson
from autobook.reading.books import AnyBook, reader_of
from autobook.reading.report import Explorer, MoveReport, PositionReport, clamped
from autobook.reading.status import Status
from autobook.store.reader import Reader


def status_of(book: Reader) -> Status:
    status, root = Status(book, book.overview), book.tree_root()
    status.nodes, status.in_flight = root.total.nodes, len(book.folder.live(root.reservations))
    return status


def live_explorer(chooser: Chooser) -> Explorer:
    """It counts the games that are in play."""
    in_play: Iterable[Line] = ()
    with contextlib.suppress(DamagedError):
        if reader := reader_of(chooser):
            in_play = reader.folder.live(reader.folder.read(()).reservations).values()
    return Explorer(chooser, in_play)


def describe(book: AnyBook, line: Line) -> dict[str, Any]:
    """What `show --json` prints for the position after `line`."""
    if isinstance(book, Repertoire):
        return _describe_fbook(book, line)
    return describe_figures(live_explorer(book), line)


def describe_figures(explorer: Explorer, line: Line) -> dict[str, Any]:
    chooser, names = explorer.chooser, explorer.settings.grid.names
    report = explorer.in_game(chooser.settings.game(line))
    advisor, advice, pick = report.advisor, report.estimate.advice, report.pick
    return {
        "line": [names[move] for move in line],
        "to_move": COLOUR_LETTERS[report.position.to_move],
        "games": report.games,
        "proven": _letter(report.proof),
        "safety": report.safety,
        "pick": names[pick.move] if pick else None,
        "reason": report.reason.value,
        "explanation": spelt(report, verdict(report)[1]),
        "shift": report.estimate.shift,
        "shift_weight": report.estimate.shift_games,
        "think": _estimate(report, report.estimate.think),
        "advice": advisor and advice and {
            "source": advisor.id,
            "name": advisor.title,
            "win_rate": advice.win_rate,
            "score": advice.score,
            "effort": advice.effort,
            "in_use": not chooser.book.weighting.is_misled,
        },
        "moves": [_move(report, row, explorer.main_line(line, report, row)) for row in report.rows],
    }  # fmt: skip


def _describe_fbook(book: Repertoire, line: Line) -> dict[str, Any]:
    """It has moves and no figures. `answers` are those that it has ready as the other colour."""
    game, names = book.settings.game(line), book.settings.grid.names
    here, answers = Oriented.of(game.position), []

    def named(canonical: int) -> dict[str, Any]:
        first, *others = (names[move] for move in here.symmetric_moves(canonical))
        return {"move": first, "same_as": others}

    for move in game.allowed_among(book.settings.grid.points):
        is_least = move == here.actual(here.canonical(move))
        if is_least and (replies := book.replies(game.followed_by(move))):
            answers.append(named(here.canonical(move)) | {"answer": names[replies[0]]})
    shares = here.pooled(book.shares(game))
    listed = dict.fromkeys(map(here.canonical, book.replies(game)))
    moves = [named(move) | {"plays": shares.get(move, 0.0)} for move in listed]
    return {
        "line": [names[move] for move in line],
        "to_move": COLOUR_LETTERS[game.position.to_move],
        "pick": moves[0]["move"] if moves else None,
        "moves": [each | {"pick": each is moves[0]} for each in moves],
        "answers": answers,
    }


def _letter(proof: int | None) -> str | None:
    return None if proof is None else COLOUR_LETTERS[proof]


def _estimate(report: PositionReport, move: MoveEstimate) -> dict[str, Any]:
    return {
        "score": report.score(move),
        "value": clamped(move.value),
        "value_interval": list(report.estimate.interval(move)),
        "best_play": clamped(move.best_play),
        "prior_value": move.prior,
        "prior_weight": move.prior_games,
    }


def _move(report: PositionReport, row: MoveReport, main_line: Line) -> dict[str, Any]:
    names, tally, rate = report.position.grid.names, row.tally, None
    if tally.decided:
        repeats = tally.games[BLACK] + tally.games[WHITE] - row.distinct
        rate = wilson(tally.all_wins / tally.decided, tally.decided - repeats)
    weight, points = game_evidence(tally)
    return {
        "move": names[row.move],
        "same_as": [names[other] for other in row.symmetric_moves[1:]],
        "pick": row is report.pick,
        "plays": report.share(row) or 0.0,
        "competes": row.competes,
        **_estimate(report, row.estimate),
        "games_weight": weight,
        "games_points": points,
        "lead": row.lead,
        "effort": row.visits,
        "main_line": [names[move] for move in main_line],
        "book_moves": row.estimate.length,
        "prior": row.support,
        "replies": row.replies,
        "reply_chance": row.reply_chance,
        "games": row.games,
        "wins": tally.all_wins,
        "undecided": tally.undecided,
        "win_rate": rate.value if rate else None,
        "interval": list(rate[1:]) if rate else None,
        "distinct_games": row.distinct,
        "engine_games": tally.games[row.mover],
        "engine_wins": tally.wins[row.mover],
        "in_flight": row.in_play,
        "pinned": row.pinned,
        "banned": row.banned,
        "proven": _letter(row.proof),
    }
