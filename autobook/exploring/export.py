"""`export` and `games`: joins a book to each format."""

import io
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from autobook.book.game_lists import frequent_positions
from autobook.book.records import Played, Voided
from autobook.book.repertoire import Entry, Repertoire
from autobook.errors import AutobookError
from autobook.exploring.charts import oldest_first
from autobook.exploring.inspection import describe_figures
from autobook.exploring.options import FOR_PEOPLE, JSONL, PACK, ExportOptions
from autobook.exploring.viewing import view_of
from autobook.formats import fbook, gnugo_db
from autobook.formats.fbook import PACHI_MAX_POSITIONS
from autobook.formats.sgf_write import record_text
from autobook.go.grid import Line
from autobook.go.rules import CHINESE
from autobook.model.playing import Chooser
from autobook.model.stats import IMPORTED
from autobook.progress import tick
from autobook.reading.books import as_fbook, exported
from autobook.reading.report import Explorer
from autobook.reading.status import Status
from autobook.store import packing
from autobook.store.reader import Reader

LINES_A_WRITE = 200


def export(book: Reader, options: ExportOptions) -> str:
    """Any format but a pack, in memory."""
    if options.format == PACK:
        raise AutobookError("a pack is not text, so it must be written to a file")
    file = io.BytesIO()
    write_export(book, options, file)
    return file.getvalue().decode()


def write_export(book: Reader, options: ExportOptions, file: IO[bytes]) -> list[str]:
    """Returns lines for the user. An empty export is an AutobookError, with nothing written."""
    remarks: list[str] = []
    if options.format in FOR_PEOPLE:
        text, summary = view_of(book, options)
        _write_lines([text], file)
    else:
        write = {PACK: _pack, JSONL: _json_lines, "gnugo": _gnu_go}.get(options.format, _fbook)
        summary = write(book, options, file)
        remarks = [f"warning: {warning}" for warning in Status(book, book.overview).warnings]
    return [*remarks, f"exported {summary} from {_evidence(book)}"]


def _write_lines(lines: Iterable[str], file: IO[bytes]) -> bool:
    """False if there are none."""
    lines, has_any = iter(lines), False
    while text := "".join(islice(lines, LINES_A_WRITE)):
        tick()
        file.write(text.encode(errors="replace"))
        has_any = True
    return has_any


def _chosen(book: Reader, chooser: Chooser, options: ExportOptions) -> Repertoire:
    return exported(chooser, options.depth, options.positions, options.side)


def _summary(chosen: Repertoire) -> str:
    return f"{len(chosen):,} positions, up to {chosen.depth} moves deep,"


def _require_go(book: Reader, kind: str) -> None:
    if book.settings.ruleset.game != CHINESE.game:
        raise AutobookError(f"--format {kind} is for Go; use the default format or `autobook gtp`")


def _fbook(book: Reader, options: ExportOptions, file: IO[bytes]) -> str:
    settings, dialect, most = book.settings, options.format, options.positions
    chooser = as_fbook(Chooser(book, options.min_games, safety=options.safety), dialect)
    if dialect == fbook.FUEGO:
        _require_go(book, dialect)
    else:
        most = min(most or PACHI_MAX_POSITIONS, PACHI_MAX_POSITIONS)
    if settings.handicap:
        raise AutobookError(
            "an fbook cannot hold a handicap book; play it with `autobook gtp BOOKDIR ENGINE_CMD`, "
            "or export it with --format pack, --format gnugo or --format sgf"
        )
    chosen = exported(chooser, options.depth, most, options.side)
    if not _write_lines(fbook.write(dialect, chosen), file):
        raise _nothing(book, chooser, options)
    if len(chosen) == PACHI_MAX_POSITIONS and dialect == fbook.PACHI:
        return f"the likeliest {_summary(chosen)} which is the most that Pachi takes,"
    return _summary(chosen)


def _json_lines(book: Reader, options: ExportOptions, file: IO[bytes]) -> str:
    chooser = Chooser(book, options.min_games, safety=options.safety)
    chosen = _chosen(book, chooser, options)
    positions = map(partial(describe_figures, Explorer(chooser)), (each.line for each in chosen))
    if not _write_lines((json.dumps(each) + "\n" for each in positions), file):
        raise _nothing(book, chooser, options)
    return _summary(chosen)


def _pack(book: Reader, options: ExportOptions, file: IO[bytes]) -> str:
    chooser = Chooser(book, safety=options.safety)
    # SQLite needs a file of its own.
    with tempfile.TemporaryDirectory(prefix="autobook-") as folder:
        path = Path(folder, "draft.pack")
        if options.positions or options.depth:
            if not (chosen := _chosen(book, chooser, options)):
                raise _nothing(book, chooser, options)
            packing.write_for_play(book, chosen, path)
            summary = f"a pack for play of {_summary(chosen)}"
        else:
            if next(book.records(), None) is None and not book.overview.sources:
                raise _nothing(book, chooser, options)
            packing.write_whole(book, path)
            summary = "a pack,"
        with path.open("rb") as draft:
            shutil.copyfileobj(draft, file)
        return f"{summary} in {path.stat().st_size:,} bytes,"


def _evidence(book: Reader) -> str:
    overview, games = book.overview, f"{book.overview.games:,} games"
    values = sum(overview.contribution(each).values for each in book.weighting.sources.advisors)
    return f"{games} and {values:,} values" if values else games


def _gnu_go(book: Reader, options: ExportOptions, file: IO[bytes]) -> str:
    _require_go(book, options.format)
    settings, steering = book.settings, book.weighting.steering
    chooser = Chooser(book, options.min_games, safety=options.safety)
    likeliest = _chosen(book, chooser, options)
    chosen: Iterable[Entry] = likeliest
    thresholds = gnugo_db.Thresholds(
        options.min_position, options.min_percent, options.min_players, options.by_results
    )
    imported = book.find(settings.start).total.trials[IMPORTED]
    if not chooser.min_games:
        # Where only popularity chose a move, GNU Go can be given all the popular ones.
        chosen = [entry for entry in chosen if not _is_merely_popular(book, entry.line)]

    def games() -> Iterator[Played]:
        return (game for game in book.games() if game.engine is None)

    lists = frequent_positions(settings, games, thresholds.min_position) if imported else {}
    if options.positions:
        lists = {key: each for key, each in lists.items() if key in likeliest}
    found = gnugo_db.patterns(settings, chosen, lists, steering, thresholds, options.depth)
    text = gnugo_db.to_db(each for each in found if options.side in (None, each.position.to_move))
    if not text and imported:
        raise AutobookError(
            "nothing to export: no move is popular enough; lower --min-position or --min-players"
        )
    if not _write_lines([text], file):
        raise _nothing(book, chooser, options)
    return f"{text.count(':8,'):,} patterns"


def _is_merely_popular(book: Reader, line: Line) -> bool:
    stats = book.find(book.settings.position(line))
    has_order = book.weighting.steering.towards_orders(stats.key)
    return not (stats.advice or stats.suggestions or stats.total.games[stats.to_move] or has_order)


def _nothing(book: Reader, chooser: Chooser, options: ExportOptions) -> AutobookError:
    if (options.colour or options.depth) and exported(chooser, most=1):
        return AutobookError("nothing to export: the book has no move within --colour and --depth")
    return AutobookError(f"nothing to export: {_why_empty(book, chooser)}")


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
        (oldest_first(game), record_text(book.settings, game))
        for game in found
        if isinstance(game, Voided) == voided
    ]
    return [text for _, text in sorted(texts)]
