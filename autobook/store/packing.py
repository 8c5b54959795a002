"""What goes into a pack, and what comes out of one that is merged into a book."""

import contextlib
import shutil
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from autobook.book.paths import Oriented
from autobook.book.records import (
    ADVISOR,
    FBOOK,
    Opinion,
    Proof,
    Record,
    Replies,
    Transposition,
    content_id,
)
from autobook.book.repertoire import Entry, Repertoire, suggestion
from autobook.book.settings import Settings
from autobook.errors import IllegalMoveError
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.model.graph import BookReader, Row, SingleVisit
from autobook.model.lines import entries
from autobook.model.playing import Chooser, playable
from autobook.model.stats import BLANK, Edge, PositionStats
from autobook.model.weighting import Weighting
from autobook.progress import tick
from autobook.store.codec import Logged, decode_record, encode_record
from autobook.store.index import GAME, IGNORED, Index, translated
from autobook.store.pack import Pack, PackWriter, declarations
from autobook.store.reader import Reader

PACK_FOR_PLAY = "a pack for play"


def write_whole(book: Reader, path: Path) -> None:
    """Every record but voided games, which quote engines, and every position's figures."""
    if isinstance(book, Pack):
        book.check()
        shutil.copyfile(book.path, path)
        return
    with translated(None), contextlib.closing(book.private_index()) as copy:
        pack = PackWriter(path, book.settings, copy.graph.overview, whole=True)
        with contextlib.closing(pack):
            _copy(copy, pack)


def _copy(index: Index, pack: PackWriter) -> None:
    execute, grid = index.connection.execute, index.folder.settings.grid
    numbers: dict[str, int] = {}

    def texts(kind: str) -> Iterator[bytes]:
        for (text,) in execute("SELECT text FROM records WHERE kind = ? ORDER BY number", (kind,)):
            tick()
            if kind == GAME:
                numbers[decode_record(grid, text).record.id] = len(numbers)
            yield text

    def row(key: Key) -> Row:
        tick()
        found = index.row(key)
        assert found
        if isinstance(found, SingleVisit):
            return found._replace(game_id=str(numbers[found.game_id]))
        return found

    for (kind,) in execute("SELECT DISTINCT kind FROM records ORDER BY kind").fetchall():
        if kind != IGNORED:
            pack.add_records(kind, texts(kind))
    pack.add_positions(array("q", (key for (key,) in execute("SELECT key FROM positions"))), row)
    pack.finish()


def write_for_play(book: Reader, chosen: Repertoire, path: Path) -> None:
    """The chosen positions and those on the way to them, with what decides their moves."""
    settings = book.settings
    # An order holds in every pack, so the positions that it affects must have their figures.
    ordered = [order.moves[:-1] for order in book.weighting.steering.orders]
    positions = {settings.start.key: settings.start}
    opponents_turns = set[Key]()
    for line in chain((entry.line for entry in chosen), ordered):
        tick()
        position = settings.start
        for ply, move in enumerate(line):
            if (len(line) - ply) % 2:
                opponents_turns.add(position.key)
            position = settings.ruleset.play(position, move)
            positions.setdefault(position.key, position)

    def row(key: Key) -> Row:
        tick()
        stats, here = book.find(positions[key]), Oriented.of(positions[key])
        leads_on = {move for move in stats.edges if _key_after(book, here, move) in positions}
        return _trimmed(stats, book.weighting, leads_on, key in opponents_turns)

    with contextlib.closing(PackWriter(path, settings, book.snapshot(), whole=False)) as pack:
        # An imported book may have gaps, which only its own lines cross.
        kept = (
            each for each in book.opinions(FBOOK) if settings.position(each.moves).key in chosen
        )
        pack.add_records(FBOOK, (encode_record(settings.grid, each) for each in kept))
        pack.add_positions(positions, row)
        pack.finish()


def _key_after(book: Reader, here: Oriented, move: int) -> Key | None:
    try:
        return book.settings.ruleset.play(here.position, here.actual(move)).key
    except IllegalMoveError:
        return None


def _trimmed(
    stats: PositionStats, weighting: Weighting, leads_on: set[int], for_opponent: bool
) -> PositionStats:
    """Without the values of moves that have no games, leave the pack, and are never played.

    Where the opponent is to move, all weights and replies stay, since its chances come from them.
    """
    author, advice = weighting.author(stats), weighting.advice(stats)
    # A line only breaks ties between played or proven moves. A summary is also in the parent.
    has_ties = stats.counted or not weighting.settings.ruleset.counted
    stats = replace(
        stats, line=stats.line if has_ties else (), summary=BLANK if stats.line else stats.summary,
        advice={author: advice} if author and advice else {},
    )  # fmt: skip
    # Where a move is closed, the book may play one that is worse than thinking.
    if not (author and advice) or weighting.closed_moves(stats):
        return stats
    before = playable(stats, weighting)
    kept = {*leads_on, *islice(advice.weights, 1), *(each.move for each in before)}
    kept.update(m for m, e in stats.edges.items() if e.counted or stats.after(m).proof is not None)
    if not for_opponent:
        weights = {move: each for move, each in advice.weights.items() if move in kept}
        rates = {move: each for move, each in (advice.rates or {}).items() if move in kept}
        advice = replace(advice, weights=weights, rates=rates or None)
    for _ in range(2):
        edges = {
            move: edge if move in kept else Edge(asked=edge.asked)
            for move, edge in stats.edges.items()
            if move in kept or (for_opponent and edge.asked)
        }
        trimmed = replace(stats, advice={author: advice}, edges=edges)
        if (now := playable(trimmed, weighting)) == before:
            return trimmed
        # Without its value, a move can look better than it is.
        kept.update(each.move for each in now)
    return stats


def contents(pack: Pack, destination: BookReader) -> dict[str, Logged]:
    """The records that a merge takes from a pack, by id."""
    if pack.is_whole:
        return {line.record.id: line for line in pack.lines()}
    source = destination.weighting.sources.for_import(PACK_FOR_PLAY)
    evidence = list(_evidence(pack, destination, source.id))
    records = [*declarations(pack.overview), *([source] if evidence else []), *evidence]
    return {record.id: Logged.of(pack.settings.grid, record) for record in records}


def has_evidence(stats: PositionStats) -> bool:
    asked = any(edge.asked for edge in stats.edges.values())
    return bool(stats.advice or stats.suggestions or stats.counted or asked)


def replaced_copies(
    settings: Settings, copies: Iterable[Replies], originals: Iterable[Replies]
) -> Iterator[Replies]:
    """Corrections that empty a pack's copy of a position's replies, where the originals have come.

    A copy has no ids, so its originals are known by having each of its moves at least as often.
    """

    def located(records: Iterable[Replies]) -> Iterator[tuple[Replies, Key, Counter[int]]]:
        for record in records:
            tick()
            with contextlib.suppress(IllegalMoveError):
                here = Oriented.of(settings.position(record.moves))
                yield record, here.key, Counter(map(here.canonical, record.answers))

    arrived = defaultdict[Key, Counter[int]](Counter)
    for _, key, answers in located(originals):
        arrived[key].update(answers)
    for copy, key, answers in located(copies):
        if key in arrived and answers <= arrived[key]:
            yield replace(copy, answers=())


def _evidence(pack: Pack, destination: BookReader, source: str) -> Iterator[Record]:
    """Records that stand for the figures of a pack for play. Moves with no value become an fbook's.

    The destination may hold the records behind those figures, so its positions are left alone.
    """
    settings, imported = pack.settings, [each.moves for each in pack.opinions(FBOOK)]
    chosen = entries(Chooser(pack), imported=imported)
    todo, seen = deque([(), *imported]), set[Key]()
    while todo:
        here = Oriented.of(settings.position(line := todo.popleft()))
        stats, known = pack.find(here.position), destination.find(here.position)
        is_new = not has_evidence(known)
        if here.key in seen:
            if is_new:
                yield Transposition(content_id("transposition", line), line)
            continue
        seen.add(here.key)
        for move in stats.edges:
            if (key := _key_after(pack, here, move)) is not None and pack.holds(key):
                todo.append((*line, here.actual(move)))
        if is_new:
            yield from _records_of(stats, here, line, source)
            if here.key in chosen and (entry := _unvalued(chosen.entry(here.key), stats, settings)):
                yield replace(suggestion(settings, entry), source=source)


def _unvalued(entry: Entry, stats: PositionStats, settings: Settings) -> Entry | None:
    """Its replies that no value accounts for. As an fbook's, the others would gain a head start."""
    if all(advice.lead is None for advice in stats.advice.values()):
        return entry
    here, imported = Oriented.of(settings.position(entry.line)), stats.suggestions.get(FBOOK, ())
    replies = tuple(move for move in entry.replies if here.canonical(move) in imported)
    return Entry(entry.line, replies) if replies else None


def _records_of(stats: PositionStats, here: Oriented, line: Line, source: str) -> Iterator[Record]:
    def actual(by_move: Mapping[int, float]) -> dict[int, float]:
        return {here.actual(move): figure for move, figure in by_move.items()}

    for advisor, each in stats.advice.items():
        yield Opinion(
            content_id(advisor, line, each), line, ADVISOR, actual(each.weights), advisor,
            each.win_rate, each.score, each.effort,
            backed_up=bool(each.rates), rates=actual(each.rates or {}),
        )  # fmt: skip
    if answers := [here.actual(m) for m, edge in stats.edges.items() for _ in range(edge.asked)]:
        yield Replies(content_id("replies", line, answers), line, tuple(answers), source)
    if stats.proof is not None:
        yield Proof(content_id("proof", line, stats.proof), line, stats.proof)
