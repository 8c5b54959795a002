"""`merge`: adds what the destination lacks, and leaves the meaning of what it has.

A book's figures are a function of its log, so this is done by choosing which lines to write.
"""

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from autobook.book.records import (
    Calibration,
    Decision,
    Declaration,
    Opinion,
    Played,
    Record,
    Replies,
    Role,
    Source,
    Steer,
    content_id,
    games_in,
)
from autobook.book.settings import Settings
from autobook.book.sources import FIRST_ENGINE, FORMAT_1_ADVISOR, Action, Sources, author_ids
from autobook.book.steering import Steering
from autobook.importing.accounts import KnownGames
from autobook.progress import logger
from autobook.store.codec import Logged
from autobook.store.folder import Folder, is_pack
from autobook.store.index import DECLARATION, GAME, OTHER
from autobook.store.pack import Pack
from autobook.store.packing import PACK_FOR_PLAY, contents, has_evidence, replaced_copies
from autobook.store.state import log_warnings
from autobook.store.writer import Intake, intake

R = TypeVar("R", bound=Record)


def merge(sources: Sequence[Path], destination: Path) -> int:
    """Returns the games that the destination then has."""
    folders = [_folder_of(source) for source in sources]
    first = Folder.find(destination) or folders[0]
    for folder in folders:
        theirs = folder.settings.as_dict()
        first.settings.require(str(first.path), str(folder.path), **{**theirs, "depth": None})
    # The log holds whole games, so books of any depth can be united.
    settings = first.settings
    if first.path != destination:
        settings = dataclasses.replace(settings, depth=max(f.settings.depth for f in folders))
    with intake(destination, settings) as book:
        for source in sources:
            lines = _read(source, book)
            added = _Merge(book, lines, source).run()
            book.finish()
            logger.info(
                f"{source}: {added:,} new games of {games_in(r for r, _ in lines.values()):,}"
            )
        return book.book.overview.games


def _folder_of(source: Path) -> Folder:
    """A damaged pack is refused here, before the destination is made."""
    if not is_pack(source):
        return Folder.open(source)
    with contextlib.closing(Pack(source)) as pack:
        pack.check()
        return pack.folder


def _read(source: Path, book: Intake) -> dict[str, Logged]:
    if is_pack(source):
        with contextlib.closing(Pack(source)) as pack:
            if not pack.is_whole:
                logger.warning(f"{source} is a pack for play, so it gives no games")
            return contents(pack, book.book)
    folder = Folder.open(source)
    scan = folder.contents()
    for problem in log_warnings(folder, scan.damage):
        logger.warning(problem)
    return scan.lines


class _Merge:
    """Of one book's lines, by id, into another book."""

    def __init__(self, book: Intake, lines: Mapping[str, Logged], path: Path) -> None:
        self._book, self._lines = book, lines
        self._path = path
        self._settings = book.book.settings
        self._new = [record for record, _ in lines.values() if not book.knows(record)]
        self._ours = list(book.book.records(DECLARATION))
        self._our_sources = dict(book.book.overview.sources)
        self._records = [record for record, _ in lines.values()]
        declared = {source.id: source for source in _of_kind(Source, self._records)}
        self._theirs = Sources(declared, _of_kind(Decision, self._records))
        self._carried = {source.id for source in declared.values() if source.carried_from}

    def run(self) -> int:
        """Returns how many games were new. Declarations go first, to spare a recount."""
        held = self._book.book.records(GAME)
        known = KnownGames(self._settings, held, self._carried, self._lines)
        changes = [change for game in self._games() for change in known.add(game)]
        others = [
            each
            for each in self._new
            if not isinstance(each, Played | Declaration) and not self._is_copy(each)
        ]
        evidence = [*others, *(change.game for change in changes)]
        sources = self._sources(evidence)
        fitted = {each.source for each in _of_kind(Calibration, self._ours)}
        fits = [each for each in _of_kind(Calibration, self._new) if each.source not in fitted]
        evidence += self._replaced_copies(_of_kind(Replies, others))
        for record in [*self._decisions(sources), *sources, *self._orders(), *fits, *evidence]:
            # A line keeps the fields that this version does not know.
            line = self._lines.get(record.id)
            self._book.unite(line if line and line.record is record else record)
        return games_in(others) + sum(change.held is None for change in changes)

    def _is_copy(self, record: Record) -> bool:
        """Whether it came from a pack for play, and the book has that position's own evidence."""
        if not isinstance(record, Opinion | Replies):
            return False
        source = self._theirs.known.get(record.source)
        if not source or source.name != PACK_FOR_PLAY:
            return False
        return has_evidence(self._book.book.find(self._settings.position(record.moves)))

    def _replaced_copies(self, new: Iterable[Replies]) -> Iterator[Replies]:
        """A book that has the same copy asked for its own replies there afterwards."""
        packs = {each.id for each in self._our_sources.values() if each.name == PACK_FOR_PLAY}
        if not packs:
            return
        shared = set(_of_kind(Replies, self._records))
        held = _of_kind(Replies, self._book.book.records(OTHER))
        if copies := [each for each in held if each.source in packs and each not in shared]:
            yield from replaced_copies(self._settings, copies, new)

    def _games(self) -> Iterator[Played]:
        """A game of the other book's first engine must not pass for one of this book's."""
        ours, engine = self._book.book.weighting.sources, self._theirs.engine
        for game in _of_kind(Played, self._records):
            if game.source == FIRST_ENGINE.id and engine and ours.is_former_engine(engine.id):
                yield replace(game, source=engine.id)
            else:
                yield game

    def _sources(self, evidence: Iterable[Record]) -> list[Source]:
        """A carried source is left out if the book has all of its evidence under the old name."""
        named = {author for record in evidence for author in author_ids(record)}
        return [
            source
            for source in _of_kind(Source, self._new)
            if source.id in named or source.carried_from not in self._our_sources
        ]

    def _decisions(self, sources: Iterable[Source]) -> list[Record]:
        """Those that leave the standing of every source that the book has."""
        ours, taken = _of_kind(Decision, self._ours), list[Decision]()
        own = self._own_appointment(ours)
        ours += _of_kind(Decision, own)
        known = {source.id: source for source in sources} | self._our_sources
        before = Sources(self._our_sources, ours)
        theirs = sorted(_of_kind(Decision, self._new), key=lambda each: (each.serial, each.id))
        earliest = min((each.serial for each in [*ours, *theirs]), default=0)
        for decision in reversed(theirs):
            forms = [decision]
            if decision.action == Action.APPOINT:
                # Before all others, it lets an advisor speak where the book's own are silent.
                earliest -= 1
                forms.append(replace(decision, serial=earliest))
            for form in forms:
                if _keeps_standings(before, Sources(known, [*ours, *taken, form])):
                    taken.append(form)
                    break
        self._report(Sources(known, [*ours, *taken]), known)
        return [*own, *taken]

    def _own_appointment(self, ours: list[Decision]) -> list[Record]:
        """A format 1 book has appointed no engine, so another's games would count in full."""
        engines = [each for each in self._our_sources.values() if each.role == Role.ENGINE]
        theirs = self._theirs.engine
        if not theirs or len(engines) != 1 or Sources(self._our_sources, ours).engine:
            return []
        (engine,) = engines
        if engine == FIRST_ENGINE or engine.title == theirs.title:
            return []
        serial = 1 + max(each.serial for each in _of_kind(Decision, [*ours, *self._records]))
        appoint = Action.APPOINT.value
        return [engine, Decision(content_id(appoint, engine.id), engine.id, appoint, serial)]

    def _report(self, after: Sources, known: Mapping[str, Source]) -> None:
        theirs = self._theirs
        if theirs.engine and after.is_former_engine(theirs.engine.id):
            logger.info(
                f"{self._path}: its engine, {theirs.engine}, is another, so its games are a prior"
            )
        for source_id in sorted((theirs.retired - after.retired) & known.keys()):
            logger.info(f"{self._path}: it has retired {known[source_id]}, which still counts here")

    def _orders(self) -> list[Steer]:
        """A pin or ban gives way only to a book that had it, at this komi, and overrode it."""
        settings, ours = self._settings, _of_kind(Steer, self._ours)
        theirs = _in_force(settings, _of_kind(Steer, self._records))
        firm = {
            meaning: order
            for meaning, order in _in_force(settings, ours).items()
            if self._carried or order.id not in self._lines or meaning in theirs
        }
        new = _of_kind(Steer, self._new)
        taken = list(_compatible(settings, firm.values(), new))
        # Once it is known here, lifting it here holds against a later merge.
        taken += [o for m, o in theirs.items() if m in firm and o in new]
        refused = (o for o in theirs.values() if o in new and o not in taken)
        if left_out := len(list(refused)):
            logger.info(
                f"{self._path}: left out {left_out:,} pins or bans that contradict those here"
            )
        wanted = firm | {meaning: order for meaning, order in theirs.items() if order in taken}
        # Each book numbers its own orders, so the two histories together may mean something else.
        found = _in_force(settings, [*ours, *taken])
        serial = 1 + max((order.serial for order in (*ours, *taken)), default=0)
        lifted = [(o, f"un{o.action}", serial) for m, o in found.items() if m not in wanted]
        renewed = [(o, o.action, serial + 1) for m, o in wanted.items() if m not in found]
        return taken + [
            Steer(content_id(order.id, action, number), order.moves, action, number)
            for order, action, number in (*lifted, *renewed)
        ]


def _of_kind(kind: type[R], records: Iterable[Record]) -> list[R]:
    return [record for record in records if isinstance(record, kind)]


def _keeps_standings(before: Sources, after: Sources) -> bool:
    def standings(sources: Sources) -> list[object]:
        return [
            (each in sources.retired, source.role == Role.ENGINE and sources.is_former_engine(each))
            for each, source in before.known.items()
        ]

    # A format 1 book's advisor comes after all others, wherever they are appointed.
    advisors = [a for a in before.advisors if a in before.known and a != FORMAT_1_ADVISOR.id]
    return (
        before.engine in (None, FIRST_ENGINE, after.engine)
        and after.advisors[: len(advisors)] == advisors
        and standings(before) == standings(after)
    )


def _in_force(settings: Settings, orders: Iterable[Steer]) -> dict[object, Steer]:
    """By what each means."""
    return {(settings.identify(o.moves), o.action): o for o in Steering(settings, orders).orders}


def _compatible(settings: Settings, firm: Iterable[Steer], new: Iterable[Steer]) -> Iterator[Steer]:
    """Those that neither repeat nor contradict a firm order."""
    actions = {settings.identify(order.moves): order.action for order in firm}
    pins = {key: move for (key, move), action in actions.items() if action == "pin"}
    for order in new:
        key, move = settings.identify(order.moves)
        displaces = order.action == "pin" and pins.get(key, move) != move
        if (key, move) not in actions and not displaces:
            yield order
