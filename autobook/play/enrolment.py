"""Naming a run's engines in the book, and saying how they differ from those that it knows."""

from collections.abc import Sequence
from typing import NamedTuple

from autobook.book.analysis import Identity
from autobook.book.records import Decision, Role, Source, fresh_id
from autobook.book.sources import FIRST_ENGINE, FORMAT_1_ADVISOR, Action, Sources
from autobook.engines.spec import LABEL_DIGITS
from autobook.errors import AutobookError
from autobook.play.lineup import Roster
from autobook.progress import logger
from autobook.store.reader import Reader
from autobook.store.writer import Writer

#: With a fingerprint after it, the action of a decision that says which engine a source is.
_RUNS = "runs "


class Participants(NamedTuple):
    #: The book's engine, then its opponents.
    players: Sequence[Source]
    #: The advisor that this run can ask.
    advisor: Source | None = None
    gives_values: bool = False


def _is_same_program(first: Source, second: Source) -> bool:
    labels = {first.label, second.label} - {""}
    return first.title == second.title and len(labels) < 2


def require_active(book: Reader, sources: Sequence[Source]) -> None:
    for source in sources:
        if source.id in book.weighting.sources.retired:
            raise AutobookError(
                f"the {source.role} {source} is retired, so its work would not count; "
                f"`autobook sources {book.folder.path} --restore {source.id}` brings it back"
            )


def declare(writer: Writer, sources: Sequence[Source], actions: list[tuple[Action, str]]) -> None:
    known = writer.book.weighting.sources
    new = {source.id: source for source in sources if source.id not in known.known}
    if new or actions:
        writer.add([*new.values(), *known.decide(*actions)])


def _namesakes(book: Reader, identity: Identity) -> list[Source]:
    """Its sources from before fingerprints, when only the command was recorded."""
    facts = identity.name, identity.version, identity.former_label
    known = book.weighting.sources.known.values()
    found = [each for each in known if (each.name, each.version, each.label) == facts]
    return found if identity.former_label != identity.label else []


def _bindings(book: Reader, sources: Sequence[Source]) -> set[str]:
    ids = {source.id for source in sources}
    decisions = book.overview.decisions.values()
    return {each.action for each in decisions if each.source in ids and _RUNS in each.action}


def known_as(book: Reader, identity: Identity) -> Identity:
    """The engine under this book's label for it.

    A source from before fingerprints belongs to the first engine that comes with its command.
    """
    earlier = _namesakes(book, identity)
    bound = _bindings(book, earlier)
    if earlier and (not bound or _RUNS + identity.fingerprint in bound):
        return identity._replace(label=identity.former_label)
    return identity


def bind(writer: Writer, roster: Roster) -> Roster:
    """The roster as `known_as` gives it. From now on, a change to an engine's files shows."""
    book = writer.book
    for identity in filter(None, [*roster.players, roster.advisor]):
        earlier = _namesakes(book, identity)
        if earlier and not _bindings(book, earlier):
            action = _RUNS + identity.fingerprint
            writer.add([Decision(fresh_id(), source.id, action, 0) for source in earlier])
            logger.info(
                f"the book knew {earlier[0]} by its command alone, and takes this to be "
                "the same engine; from now on a change to its files makes it another"
            )
    return roster._replace(
        players=[known_as(book, each) for each in roster.players],
        advisor=roster.advisor and known_as(book, roster.advisor),
    )


def enrol(writer: Writer, roster: Roster, own: bool) -> Participants:
    """With `own`, an engine that gives values advises itself, unless the book has an advisor."""
    roster = bind(writer, roster)
    book, sources = writer.book, writer.book.weighting.sources
    engine = Source.of(Role.ENGINE, roster.players[0])
    players = [engine, *(Source.of(Role.OPPONENT, each) for each in roster.players[1:])]
    identity = roster.advisor or (_own_advisor(book, roster.players[0]) if own else None)
    advisor = identity and Source.of(Role.ADVISOR, identity)
    everyone = [*players, *filter(None, [advisor])]
    require_active(book, everyone)
    actions = []
    if sources.engine != engine:
        actions.append((Action.APPOINT, engine.id))
        if change := _engine_change(book, players):
            logger.warning(change)
    actions += _appointment(book, advisor) if advisor else []
    declare(writer, everyone, actions)
    return Participants(players, advisor, bool(identity and identity.gives_values))


def enrol_advisor(writer: Writer, roster: Roster, *, vouch: bool) -> tuple[Source, list[Source]]:
    """For a run with no games, all of whose players are opponents. The first may also advise."""
    roster, book = bind(writer, roster), writer.book
    advisor = Source.of(Role.ADVISOR, roster.advisor or roster.players[0])
    opponents = [Source.of(Role.OPPONENT, each) for each in roster.players]
    require_active(book, [advisor, *opponents])
    actions = _appointment(book, advisor)
    if vouch and advisor.id not in book.weighting.sources.vouched:
        actions.append((Action.VOUCH, advisor.id))
    declare(writer, [advisor, *opponents], actions)
    return advisor, opponents


def _appointment(book: Reader, advisor: Source) -> list[tuple[Action, str]]:
    earlier = book.weighting.sources.known.get(book.weighting.advisor or "")
    if earlier == advisor:
        return []
    if earlier and earlier != FORMAT_1_ADVISOR and not earlier.carried_from:
        logger.warning(
            f"the book's advisor was {earlier}, and is now "
            f"{advisor}; in each position the analysis with more visits stands, unless "
            f"you run `autobook sources {book.folder.path} --retire {earlier.id}`"
        )
    return [(Action.APPOINT, advisor.id)]


def _own_advisor(book: Reader, engine: Identity) -> Identity | None:
    sources = book.weighting.sources
    if not engine.gives_values or Source.of(Role.ADVISOR, engine).id in sources.retired:
        return None
    present = sources.known.get(book.weighting.advisor or "")
    engines = (source for source in sources.known.values() if source.role == Role.ENGINE)
    if present is None or any(_is_same_program(present, each) for each in engines):
        return engine
    return None


def _engine_change(book: Reader, players: Sequence[Source]) -> str | None:
    sources, engine = book.weighting.sources, players[0]
    earlier = sources.engine or _format_1_engine(book, sources, engine)
    if (
        earlier is None
        or earlier == FIRST_ENGINE
        or not book.overview.contribution(earlier.id).games
    ):
        return None
    opponents = (source for source in sources.known.values() if source.role == Role.OPPONENT)
    swapped = any(_is_same_program(earlier, each) for each in players[1:]) and any(
        _is_same_program(engine, each) for each in opponents
    )
    changed = earlier.title == engine.title and len(engine.label) == LABEL_DIGITS and not swapped
    return (
        f"the book's games are of a different engine, {earlier}, and this is "
        f"{engine}. "
        + ("Its command, or a file that it uses, has changed. " if changed else "")
        + ("Are ENGINE_CMD and OPPONENT_CMD swapped? " if swapped else "")
        + "The earlier games now count only as a prior; to undo that, run "
        f"`autobook sources {book.folder.path} --retire {engine.id}`"
    )


def _format_1_engine(book: Reader, sources: Sources, engine: Source) -> Source | None:
    others = [
        source
        for source in sources.known.values()
        if source.role == Role.ENGINE
        and source.id not in sources.retired
        and not _is_same_program(source, engine)
    ]
    return max(others, key=lambda each: book.overview.contribution(each.id).games, default=None)
