"""The games that our engine played outside a build, read from whatever `import` reads."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import Played, Role
from autobook.book.settings import Settings
from autobook.book.sources import Sources
from autobook.errors import AutobookError, RecordError
from autobook.formats import charsets
from autobook.formats.sgf_read import SgfGame
from autobook.go.grid import Line
from autobook.importing.conversion import Filters, convert
from autobook.importing.importer import read_items
from autobook.importing.occasions import Occasions
from autobook.importing.players import EngineNames, name_key

#: Is told where each unusable record is, and why.
Skip = Callable[[str, RecordError], None]


class OwnGame(NamedTuple):
    #: Legal move by move, but a record's own rules may have let it repeat a position.
    moves: Line
    #: None if neither player is known to be ours. In self-play, the one that `import` takes.
    colour: int | None
    #: Our part of the point. None if the colour or the winner is unknown.
    share: float | None


class FoundGame(NamedTuple):
    #: The file, and the game's number in it.
    where: str
    sgf: SgfGame
    game: Played


def own_games(
    settings: Settings,
    paths: Sequence[Path],
    names: Collection[str] = (),
    *,
    engine_names: Collection[str] = (),
    any_komi: bool = False,
    skip: Skip = lambda where, error: None,
    tick: Callable[[], None] = lambda: None,
) -> Iterator[OwnGame]:
    """Every game that suits the settings. Without `names`, `guess_names` says who we are."""
    found = usable_games(settings, paths, any_komi=any_komi, skip=skip, tick=tick)
    names = names or guess_names([each.game for each in found], engine_names)
    for _, _, game in attributed(found, names, skip) if names else found:
        share = None if game.engine is None else game.share(game.engine)
        yield OwnGame(game.moves, game.engine, share)


def usable_games(
    settings: Settings,
    paths: Sequence[Path],
    *,
    any_komi: bool = False,
    encoding: str | None = None,
    skip: Skip,
    tick: Callable[[], None],
) -> list[FoundGame]:
    for path in paths:
        if not path.exists():
            raise AutobookError(f"there is no file or folder {path}")
    found, filters = [], Filters(any_komi=any_komi)
    charset = None if encoding is None else charsets.named(encoding)
    for where, item in read_items(paths, charset, tick):
        try:
            if isinstance(item, RecordError):
                raise item
            if not isinstance(item, SgfGame):
                raise RecordError("an fbook")
            found.append(FoundGame(where, item, convert(item, settings, filters)))
        except RecordError as error:
            skip(where, error)
    return found


def attributed(found: Iterable[FoundGame], names: Iterable[str], skip: Skip) -> Iterator[FoundGame]:
    """Our games get their `engine` and lose their copies, as in `import --as-engine`."""
    ours = EngineNames(names)
    occasions, places = Occasions(ours), dict[str, str]()
    for where, sgf, game in found:
        try:
            if ours.colours(game.black, game.white):
                own = occasions.own_game(where, sgf, game)
                if own.id in places:
                    raise RecordError("duplicate", f"it is also {places[own.id]}")
                places[own.id] = where
                yield FoundGame(where, sgf, own)
            else:
                yield FoundGame(where, sgf, game)
        except RecordError as error:
            skip(where, error)


def names_of_engine(sources: Sources) -> list[str]:
    """What a record may call the book's engine: its name, with and without its version."""
    known = [source for source in sources.known.values() if source.role == Role.ENGINE]
    engines = [sources.engine] if sources.engine else known
    return sorted({name for engine in engines for name in (engine.title, engine.name)})


def players_of(game: Played) -> set[str]:
    """As `name_key` spells them."""
    return {name_key(game.black), name_key(game.white)} - {""}


def guess_names(games: Sequence[Played], engine_names: Collection[str]) -> list[str]:
    """The book's engine by name, or the one player who is in every game. Empty if in doubt."""
    if not games:
        return []
    pairs = list(map(players_of, games))
    in_any, in_all = set.union(*pairs), set.intersection(*pairs)
    named = [name for name in engine_names if name_key(name) in in_any]
    if len(in_all) != 1:
        return named
    if not named:
        return [name for name in (games[0].black, games[0].white) if name_key(name) in in_all][:1]
    # On a server, the engine's name may be that of one opponent among many.
    return named if all(pair.intersection(map(name_key, named)) for pair in pairs) else []
