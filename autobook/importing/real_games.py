"""The engine's real games in a book: their sources, and games that were resumed. No I/O."""

from collections.abc import Iterable

from msgspec.structs import replace

from autobook.book.records import Played, Record, Role, Source
from autobook.book.sources import FIRST_ENGINE, Sources, unlabelled
from autobook.model.overview import Overview

#: `scored_by` of a game that was read from an SGF file.
RECORD = "record"
UNNAMED = "(unnamed)"
#: A move on its way when the connection broke, or a move and its reply that were taken back.
MAX_MOVES_LOST = 2


def engine_source(overview: Overview, sources: Sources) -> Source:
    """The book's engine. Until a build names one: that with the most games, if there is any."""
    if sources.engine:
        return sources.engine
    engines = [
        source
        for source in sources.known.values()
        if source.role == Role.ENGINE and source.id not in sources.retired
    ]
    return max(
        engines, key=lambda s: (overview.contribution(s.id).games, s.id), default=FIRST_ENGINE
    )


def opponent_name(game: Played) -> str:
    assert game.engine is not None
    return (game.white, game.black)[game.engine]


def with_sources(game: Played, engine: Source) -> tuple[Played, list[Source]]:
    """The game, and the sources that it now names."""
    opponent = unlabelled(Role.OPPONENT, opponent_name(game) or UNNAMED)
    return replace(game, source=engine.id, opponent=opponent.id), [engine, opponent]


def _is_learnt(game: Record) -> bool:
    return isinstance(game, Played) and game.real and game.scored_by != RECORD


def name_key(name: str) -> str:
    return name.strip().casefold()


def same_players(first: Played, second: Played) -> bool:
    """The engine may go by several names, and in self-play either colour may be taken for it."""
    if first.engine != second.engine:
        names = first.black, first.white, second.black, second.white
        return len(set(map(name_key, names))) == 1
    return len({name_key(opponent_name(game)) for game in (first, second)} - {""}) < 2


def interrupted_part(game: Played, given: int, known: Iterable[Record]) -> Played | None:
    """The learnt game that this one resumes, after its first `given` moves were replayed."""
    parts = [
        earlier
        for earlier in known
        if isinstance(earlier, Played)
        and _is_learnt(earlier)
        and earlier.result == "?"
        and same_players(earlier, game)
        and abs(len(earlier.moves) - given) <= MAX_MOVES_LOST
        and earlier.moves[:given] == game.moves[: min(given, len(earlier.moves))]
    ]
    return max(parts, key=lambda earlier: earlier.time, default=None)


def resumed(part: Played, game: Played, given: int) -> Played:
    """The whole game in place of its `part`, which knows who chose the first `given` moves."""
    early = [ply for ply in part.forced if ply < given]
    late = [ply for ply in game.forced if ply >= given]
    absorbed = (*part.absorbed, game.id)
    return replace(game, id=part.id, forced=(*early, *late), absorbed=absorbed)
