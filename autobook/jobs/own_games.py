"""The games that our engine played outside a build, read from whatever `import` reads."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from autobook.book.records import Played, content_id
from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats import charsets
from autobook.formats.sgf_read import SgfGame
from autobook.go.grid import BLACK, WHITE, Line
from autobook.importing.conversion import Filters, convert
from autobook.importing.importer import read_items

#: Is told where each unusable record is, and why.
Skip = Callable[[str, RecordError], None]


class OwnGame(NamedTuple):
    #: Legal move by move, but a record's own rules may have let it repeat a position.
    moves: Line
    #: None if neither player is known to be ours, or both are.
    colour: int | None
    #: Our part of the point. None if the colour or the winner is unknown.
    share: float | None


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
    games = [game for _, game in found]
    names = names or guess_names(games, engine_names)
    for game in games:
        colours = colours_of(game, names)
        if len(colours) == 1:
            yield OwnGame(game.moves, colours[0], game.share(colours[0]))
        else:
            yield OwnGame(game.moves, None, None)


def usable_games(
    settings: Settings,
    paths: Sequence[Path],
    *,
    any_komi: bool = False,
    encoding: str | None = None,
    skip: Skip,
    tick: Callable[[], None],
) -> Iterator[tuple[str, Played]]:
    """Each with where it was found. A game that was played twice comes twice."""
    for path in paths:
        if not path.exists():
            raise AutobookError(f"there is no file or folder {path}")
    filters, seen = Filters(any_komi=any_komi), dict[str, str]()
    for where, item in read_items(paths, encoding and charsets.named(encoding), tick):
        try:
            if isinstance(item, RecordError):
                raise item
            if not isinstance(item, SgfGame):
                raise RecordError("not a game", "it is an fbook")
            game = convert(item, settings, filters)
            # Players do repeat games, so only a file of the same name is taken for a copy.
            identity = content_id(where.rpartition("/")[2], item.header, item.turns)
            if identity in seen:
                raise RecordError("duplicate", f"it is also {seen[identity]}")
        except RecordError as error:
            skip(where, error)
        else:
            seen[identity] = where
            yield where, game


def _folded(names: Iterable[str]) -> set[str]:
    return {name.strip().casefold() for name in names} - {""}


def colours_of(game: Played, names: Collection[str]) -> list[int]:
    """Those whose player has one of the names, in any letter case."""
    ours, players = _folded(names), (game.black, game.white)
    return [colour for colour in (BLACK, WHITE) if ours & _folded([players[colour]])]


def guess_names(games: Sequence[Played], engine_names: Collection[str]) -> list[str]:
    """The book's engine by name, or the one player who is in every game. Empty if in doubt."""
    if not games:
        return []
    first = games[0].black, games[0].white
    regulars = [name for name in first if all(colours_of(game, [name]) for game in games)]
    if len(_folded(regulars)) != 1:
        regulars = []
    named = [name for name in engine_names if any(colours_of(game, [name]) for game in games)]
    # On a server, the engine's name may be that of one opponent among many.
    if named and regulars and not all(colours_of(game, named) for game in games):
        return []
    return named or regulars[:1]
