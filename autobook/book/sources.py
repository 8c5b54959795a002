"""Whose evidence a book holds, and which of it counts."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import lru_cache
from itertools import chain, count

from autobook.book.analysis import Identity
from autobook.book.records import (
    ADVISOR,
    FBOOK,
    Counts,
    Decision,
    Opinion,
    Played,
    Record,
    Replies,
    Role,
    Source,
    fresh_id,
)


class Action(StrEnum):
    #: Makes the source the book's engine, or its advisor. Earlier ones stay as priors.
    APPOINT = "appoint"
    RETIRE = "retire"
    RESTORE = "restore"
    #: The user vouches for this advisor.
    VOUCH = "vouch"


@lru_cache(maxsize=256)
def unlabelled(role: Role, title: str) -> Source:
    """A source that is known by a name at most, as all are in format 1."""
    return Source.of(role, Identity(title, "", ""))


FORMAT_1_ADVISOR = unlabelled(Role.ADVISOR, "(unnamed)")
FORMAT_1_IMPORT = unlabelled(Role.IMPORT, "(unnamed)")
SHELL_SCRIPTS = unlabelled(Role.IMPORT, "Pachi's shell scripts")
#: A third author of every real game, so that one decision retires them all.
REAL_GAMES = unlabelled(Role.IMPORT, "real games")
#: Plays the real games of a book that knows no engine, and stands for the first that it gets.
FIRST_ENGINE = unlabelled(Role.ENGINE, "(first engine)")


def authors(record: Record) -> list[Source | str]:
    """Each as an id, or as a whole source where the log declares none."""
    if isinstance(record, Played):
        if record.engine is None:
            return [record.source or FORMAT_1_IMPORT]
        names = record.black, record.white
        players: list[Source | str] = [
            record.source or unlabelled(Role.ENGINE, names[record.engine]),
            record.opponent or unlabelled(Role.OPPONENT, names[1 - record.engine]),
        ]
        return [*players, REAL_GAMES] if record.real else players
    if isinstance(record, Opinion | Replies) and record.source:
        return [record.source]
    if isinstance(record, Opinion) and record.kind in (ADVISOR, FBOOK):
        return [FORMAT_1_ADVISOR if record.kind == ADVISOR else FORMAT_1_IMPORT]
    return [SHELL_SCRIPTS] if isinstance(record, Counts) else []


def author_ids(record: Record) -> list[str]:
    return [author if isinstance(author, str) else author.id for author in authors(record)]


class Sources:
    """The outcome of all decisions."""

    def __init__(self, known: Mapping[str, Source], decisions: Iterable[Decision]) -> None:
        self.known = known
        self.retired: set[str] = set()
        self.vouched: set[str] = set()
        self._serial = 0
        appointed: list[str] = []
        for decision in sorted(decisions, key=lambda each: (each.serial, each.id)):
            # A carried book's own decisions start at 1, after the negative ones that it brought.
            self._serial = max(0, decision.serial)
            match decision.action:
                case Action.APPOINT:
                    appointed.insert(0, decision.source)
                case Action.RETIRE:
                    self.retired.add(decision.source)
                case Action.RESTORE:
                    self.retired.discard(decision.source)
                case Action.VOUCH:
                    self.vouched.add(decision.source)
        active = [known[each] for each in dict.fromkeys(appointed) if each in known]
        active = [source for source in active if source.id not in self.retired]
        #: None if no build has named one: then all engines' games count in full.
        self.engine = next((source for source in active if source.role == Role.ENGINE), None)
        named = [each for each in active if each.role == Role.ENGINE and each != FIRST_ENGINE]
        self._has_changed_engine = len(named) > 1
        #: Ids, the latest first. A position uses the first that has analysed it.
        self.advisors = [source.id for source in active if source.role == Role.ADVISOR]
        if FORMAT_1_ADVISOR.id not in self.retired:
            self.advisors.append(FORMAT_1_ADVISOR.id)

    def admission(self, engines: Iterable[str]) -> tuple[object, ...]:
        """When this changes for the engines that have games, every record is counted again."""
        return self.retired, [self.is_former_engine(engine) for engine in engines]

    def counts(self, record: Record) -> bool:
        return not self.retired or self.retired.isdisjoint(author_ids(record))

    def is_former_engine(self, source_id: str) -> bool:
        engine = self.engine
        if engine is None or source_id == engine.id:
            return False
        if source_id == FIRST_ENGINE.id:
            return self._has_changed_engine
        return source_id != unlabelled(Role.ENGINE, engine.title).id

    def for_import(self, name: str) -> Source:
        """Once one of that name is retired, the next is a new source."""
        labels = chain([""], map(str, count(2)))
        sources = (Source.of(Role.IMPORT, Identity(name, "", label)) for label in labels)
        return next(source for source in sources if source.id not in self.retired)

    def decide(self, *actions: tuple[Action, str]) -> list[Decision]:
        """Records that come after every decision so far."""
        return [
            Decision(fresh_id(), source_id, action.value, serial)
            for serial, (action, source_id) in enumerate(actions, self._serial + 1)
        ]
