"""Taking an audit's findings into a BOOKDIR, or into a corrected fbook."""

import io
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from autobook.auditing.findings import AuditResult
from autobook.book.paths import Oriented
from autobook.book.records import Opinion, Record, Source, Steer, fresh_id
from autobook.book.repertoire import Entry, Repertoire, Replayer
from autobook.book.sources import Action
from autobook.formats import charsets, fbook
from autobook.go.grid import Line
from autobook.go.position import Key
from autobook.play.enrolment import declare, require_active
from autobook.progress import logger
from autobook.reading.books import parse_line
from autobook.store.writer import Writer


class Correction(NamedTuple):
    line: Line
    here: Oriented
    #: Canonical moves: those to drop, and the one to play if none is left.
    bad: set[int]
    better: int


def _corrections(result: AuditResult) -> dict[Key, Correction]:
    settings, parse, found = result.settings, result.settings.grid.parse, dict[Key, Correction]()
    changes = [(each.line, [each.move], each.better) for each in result.mistakes]
    changes += [(hole.position, [], hole.answer) for hole in result.holes]
    for names, bad, better in changes:
        line = parse_line(settings, names)
        here = Oriented.of(settings.position(line))
        new = Correction(line, here, set(), here.canonical(parse(better)))
        found.setdefault(here.key, new).bad.update(here.canonical(parse(move)) for move in bad)
    return found


def _replies(book: Repertoire, entry: Entry, correction: Correction) -> Line:
    """The better move takes the place of a bad one, if an fbook can hold it."""
    here = Oriented.of(book.settings.position(entry.line))
    better = here.actual(correction.better)
    moves = [
        better if here.canonical(m) in correction.bad else m for m in entry.replies or [better]
    ]
    if correction.better in correction.bad or not fbook.holds(book.settings, here.position, better):
        moves = [move for move in moves if move != better]
    return tuple({here.canonical(move): move for move in moves}.values())


def _additions(book: Repertoire, corrections: dict[Key, Correction]) -> list[Entry]:
    new = [(Entry(each.line, ()), each) for key, each in corrections.items() if key not in book]
    entries = [Entry(entry.line, _replies(book, entry, each)) for entry, each in new]
    return [entry for entry in entries if entry.replies]


def corrected_export(book: Repertoire, result: AuditResult) -> str:
    corrections, entries = _corrections(result), []
    for key, entry in book.items():
        replies = _replies(book, entry, corrections[key]) if key in corrections else entry.replies
        entries += [Entry(entry.line, replies)] if replies else []
    return fbook.for_pachi(Repertoire(book.settings, entries + _additions(book, corrections)))


def corrected_file(data: bytes, book: Repertoire, result: AuditResult) -> bytes:
    """Only the rows concerned change, so comments and other board sizes stay.

    New rows follow the file's habit. Pachi needs a position in several orientations, and Fuego
    refuses a file that has one twice.
    """
    settings, corrections, encoding = book.settings, _corrections(result), charsets.of_file(data)
    file, replayer, rows = fbook.Fbook("the book", data, encoding), Replayer(settings), 0
    lines = list(io.StringIO(data.decode(encoding, errors="replace"), newline=""))
    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    for row in file.rows():
        if (row.size, row.handicap) != (settings.size, settings.handicap):
            continue
        rows += 1
        key, entry = file.entry(replayer, row)
        if key in corrections:
            old, replies = lines[row.number - 1], _replies(book, entry, corrections[key])
            comment = "".join(old.rstrip("\r\n").partition("#")[1:])
            new = f"{old.partition('|')[0]}| {settings.grid.spell(replies)} {comment}".rstrip()
            lines[row.number - 1] = new + ending if replies else ""
    if rows > len(book):
        added = fbook.for_pachi(Repertoire(settings, _additions(book, corrections)))
    else:
        added = fbook.for_fuego(Repertoire(settings, _additions(book, corrections)))
    new_rows = [row for row in added.splitlines() if "|" in row]
    if lines[-1] and not lines[-1].endswith(("\r", "\n")):
        lines[-1] += ending
    return "".join(lines + [row + ending for row in new_rows]).encode(encoding, errors="replace")


def mend_folder(
    writer: Writer, result: AuditResult, advisor: Source, opinions: Iterable[Opinion]
) -> None:
    """Bans each mistake, and adds the longest look at each finding and after each of its moves."""
    book, settings = writer.book, writer.settings
    looks: defaultdict[Key, list[Opinion]] = defaultdict(list)
    replayer = Replayer(settings)
    for opinion in opinions:
        looks[replayer.key(opinion.moves)].append(opinion)
    require_active(book, [advisor])
    if advisor.id not in book.weighting.sources.advisors:
        # The book's own advisor is appointed again, so that it stays the first.
        advisors = filter(None, [advisor.id, book.weighting.advisor])
        declare(writer, [advisor], [(Action.APPOINT, each) for each in advisors])
    steering, records = book.weighting.steering, dict[str, Record]()
    serial = 1 + max((order.serial for order in book.overview.orders.values()), default=0)
    for key, (line, here, bad, better) in _corrections(result).items():
        if len(line) >= settings.depth:
            continue
        if steering.pinned(key) in bad:
            where = settings.grid.spell(line) or "no moves"
            logger.warning(f"the mistake after {where} is pinned, so it stays; see `autobook pin`")
            continue
        for move in sorted(bad - set(steering.banned(key))):
            ban = Steer(fresh_id(), (*line, here.actual(move)), "ban", serial)
            records[ban.id] = ban
        for each in (line, *((*line, here.actual(move)) for move in (better, *bad))):
            if longest := max(looks[replayer.key(each)], key=lambda o: o.effort, default=None):
                records[longest.id] = longest
    writer.add([record for name, record in records.items() if book.text(name) is None])
