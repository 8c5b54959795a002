"""`export` and `games`: joins a book to each format."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from autobook.book.game_lists import frequent_positions
from autobook.book.records import Played, Voided
from autobook.book.repertoire import Entry
from autobook.errors import AutobookError
from autobook.exploring.options import FOR_PEOPLE, ExportOptions
from autobook.exploring.viewing import view_of
from autobook.formats import fbook, gnugo_db
from autobook.formats.sgf_write import record_text
from autobook.go.grid import Line
from autobook.go.rules import CHINESE
from autobook.model.playing import Chooser
from autobook.model.stats import OTHERS
from autobook.reading.books import chosen_entries
from autobook.reading.status import Status
from autobook.store.reader import Reader

__all__ = ["Export", "ExportOptions", "export", "game_texts"]


class Export(NamedTuple):
    text: str
    #: Lines for the user, the last of which sums it up.
    remarks: list[str]


def export(book: Reader, options: ExportOptions) -> Export:
    if options.format in FOR_PEOPLE:
        text, summary = view_of(
            book, options.format, options.line, options.depth, options.min_games
        )
        return Export(text, [f"exported {summary} from {_evidence(book)}"])
    return _for_engines(book, options)


def _for_engines(book: Reader, options: ExportOptions) -> Export:
    settings, kind, most = book.settings, options.format, options.positions
    if kind in ("fuego", "gnugo") and settings.ruleset.game != CHINESE.game:
        raise AutobookError(f"--format {kind} is for Go; use the default format or `autobook gtp`")
    if kind != "gnugo" and settings.handicap:
        raise AutobookError(
            "an fbook cannot hold a handicap book; play it with `autobook gtp BOOKDIR ENGINE_CMD`, "
            "or export it with --format gnugo or --format sgf"
        )
    chooser, remarks = Chooser(book, options.min_games, safety=options.safety), []
    if kind == "pachi":
        chooser.holds = partial(fbook.holds, settings)
        most = min(most or fbook.PACHI_MAX_POSITIONS, fbook.PACHI_MAX_POSITIONS)
    chosen = chosen_entries(book, chooser, options.depth, most)
    if len(chosen) == fbook.PACHI_MAX_POSITIONS == most:
        remarks.append(f"Pachi takes at most {most:,} positions, so these are the likeliest")
    if kind == "gnugo":
        text = _for_gnu_go(book, chooser, chosen, options)
        summary = f"{text.count(':8,'):,} patterns"
    else:
        write = fbook.for_fuego if kind == "fuego" else fbook.for_pachi
        longest = max((len(entry.line) + 1 for entry in chosen), default=0)
        summary = f"{len(chosen):,} positions, up to {longest} moves deep,"
        text = write(chosen)
    if not text:
        raise AutobookError(f"nothing to export: {_why_empty(book, chooser)}")
    remarks += [f"warning: {warning}" for warning in Status.of(book, book.overview).warnings]
    return Export(text, [*remarks, f"exported {summary} from {_evidence(book)}"])


def _evidence(book: Reader) -> str:
    overview, games = book.overview, f"{book.overview.games:,} games"
    values = sum(overview.contribution(each).values for each in book.weighting.sources.advisors)
    return f"{games} and {values:,} values" if values else games


def _for_gnu_go(
    book: Reader, chooser: Chooser, chosen: Iterable[Entry], options: ExportOptions
) -> str:
    settings, steering = book.settings, book.weighting.steering
    thresholds = gnugo_db.Thresholds(
        options.min_position, options.min_percent, options.min_players, options.by_results
    )
    imported = book.find(settings.start).total.games[OTHERS]
    if not chooser.min_games:
        # Where only popularity chose a move, GNU Go can be given all the popular ones.
        chosen = [entry for entry in chosen if not _is_merely_popular(book, entry.line)]

    def games() -> Iterator[Played]:
        return (game for game in book.games() if game.engine is None)

    lists = frequent_positions(settings, games, thresholds.min_position) if imported else {}
    found = gnugo_db.patterns(settings, chosen, lists, steering, thresholds, options.depth)
    if not (text := gnugo_db.to_db(found)) and imported:
        raise AutobookError(
            "nothing to export: no move is popular enough; lower --min-position or --min-players"
        )
    return text


def _is_merely_popular(book: Reader, line: Line) -> bool:
    stats = book.find(book.settings.position(line))
    has_order = book.weighting.steering.towards_orders(stats.key)
    return not (stats.advice or stats.suggestions or stats.total.games[stats.to_move] or has_order)


def _why_empty(book: Reader, chooser: Chooser) -> str:
    root = book.find(book.settings.start)
    most = max((edge.tally.all_games for edge in root.edges.values()), default=0)
    if not most:
        retired = " that count" if book.overview.games else " yet"
        return f"the book has no games{retired}; run `autobook build` or `autobook import`"
    if chooser.min_games and most < chooser.min_games:
        return (
            f"the most-played first move has {most:,} games, fewer than --min-games "
            f"{chooser.min_games}; lower it, or build more games"
        )
    reason = chooser.at(book.settings.start).reason
    return (
        f"the first move is not settled ({reason}; the book has {root.total.all_games:,}); "
        "build more games, or use --min-games 1"
    )


def game_texts(book: Reader, *, voided: bool) -> list[str]:
    """As SGF, oldest first. Retired sources' games are among them."""
    found = (record for record in book.records() if isinstance(record, Played | Voided))
    texts = [
        (game.time, game.id, record_text(book.settings, game))
        for game in found
        if isinstance(game, Voided) == voided
    ]
    return [text for _, _, text in sorted(texts)]
