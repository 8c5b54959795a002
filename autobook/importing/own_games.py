"""The games that our engine played outside a build, read from whatever `import` reads."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from autobook.book.records import Account, Played, Role, content_id
from autobook.book.settings import Settings
from autobook.book.sources import Sources
from autobook.errors import AutobookError, RecordError
from autobook.formats import charsets
from autobook.formats.sgf_read import SgfGame
from autobook.formats.sgf_write import APPLICATION, book_plies
from autobook.go.grid import BLACK, WHITE, Line
from autobook.importing.accounts import KEPT_OCCASION, OLD_MATCH, UNSTATED, KnownGames
from autobook.importing.conversion import Filters, convert
from autobook.importing.importer import Item, read_items
from autobook.importing.real_games import RECORD, name_key
from autobook.store.folder import no_progress

LISTED_NAMES = 10
_OTHER_PLAYERS = RecordError("other players' game")
_FBOOK = RecordError("an fbook", "import it without --as-engine")
#: Servers and gogui-twogtp put a game's number, address or time of day in these.
_OCCASION = ("GN", *KEPT_OCCASION, "GC", "C")
#: The name of a match's game: its file's, and in older matches its `GN`.
_MATCH_GAME = re.compile(r"\d+v\d+(?:-baseline)?-(\d+)")
#: As `autobook games` writes it.
_RECORD_ID = re.compile(r"[0-9a-f]{24}")
#: What browsers and file managers add to the name of a copy.
_COPY_MARK = re.compile(r" ?\(\d+\)| copy \d+", re.IGNORECASE)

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


class EngineNames:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name_key(name): name.strip() for name in names}
        if "" in self._names:
            raise AutobookError("--as-engine needs a player's name, and one is empty")
        self._seen = Counter[str]()

    def colours(self, black: str, white: str) -> list[int]:
        players = (BLACK, black), (WHITE, white)
        return [colour for colour, name in players if name_key(name) in self._names]

    def select(self, items: Iterable[Item]) -> Iterator[Item]:
        """The engine's games, and then everything else as an error.

        If it has none, AutobookError comes in place of the first item.
        """
        left_out: list[tuple[str, RecordError]] = []
        found = False
        for where, item in items:
            if not isinstance(item, SgfGame):
                left_out.append((where, item if isinstance(item, RecordError) else _FBOOK))
                continue
            players = item.text("PB"), item.text("PW")
            self._seen.update(filter(None, dict.fromkeys(players)))
            if self.colours(*players):
                found = True
                yield where, item
            else:
                left_out.append((where, _OTHER_PLAYERS))
        if not found:
            fault = next((f"{w}: {e}" for w, e in left_out if e is not _OTHER_PLAYERS), None)
            cause = f" ({fault})" if fault and not self._seen else ""
            raise AutobookError(f"{self.complaint()}{cause}")
        yield from left_out

    def complaint(self) -> str | None:
        """About the names that no game read so far has."""
        seen = set(map(name_key, self._seen))
        missing = [repr(name) for key, name in self._names.items() if key not in seen]
        if not missing:
            return None
        commonest = self._seen.most_common(LISTED_NAMES)
        listed = ", ".join(f"{name!r} ({games:,})" for name, games in commonest)
        others = f"the commonest are {listed}" if listed else "no player's name was found"
        return f"no game has the player {' or '.join(missing)}; {others}"


class Occasions:
    """Gives each record of our engine an id that stands for the occasion, not just the moves."""

    def __init__(self, names: EngineNames) -> None:
        self._names = names
        #: For each occasion and series of names, the number of each place that holds its record.
        self._places: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)

    def own_game(self, where: str, sgf: SgfGame, game: Played) -> Played:
        """`game` is `sgf` converted as another player's. The result has no sources yet."""
        if sgf.text("RE").lower() == "void":
            raise RecordError("void game")
        if "CZ" in sgf.header and game.result == "?":
            raise RecordError("game in progress")  # CGOS publishes them, with this mark.
        account, is_ours = self._account(Path(where), sgf, game), sgf.text("AP") == APPLICATION
        in_match = _MATCH_GAME.match(sgf.text("GN")) or _MATCH_GAME.match(Path(where).name)
        colours = self._names.colours(game.black, game.white)
        if len(colours) == 1:
            (engine,) = colours
        elif is_ours and in_match:
            engine = BLACK if int(in_match[1]) % 2 else WHITE  # The match's earlier player.
        else:
            engine = int(account.id, 16) % 2  # Self-play: a choice that the result has no part in.
        forced = book_plies(b" ".join(sgf.header.get("C", ()))) if is_ours else ()
        return replace(
            game,
            id=account.id,
            engine=engine,
            forced=tuple(ply for ply in forced if ply < len(game.moves)),
            scored_by=RECORD,
            real=True,
            accounts=(account,),
        )

    def _account(self, where: Path, sgf: SgfGame, game: Played) -> Account:
        writer, name = sgf.text("AP").partition(":")[0], sgf.text("GN")
        if writer == APPLICATION and _RECORD_ID.fullmatch(name):
            return Account(name, UNSTATED, " ".join(filter(sgf.text, KEPT_OCCASION)))
        if name.startswith(f"{APPLICATION} "):
            # The id of a match's game is all that matters, whatever editor has saved it since.
            return Account(content_id(game.id, name), APPLICATION)
        layout = " ".join([*filter(sgf.text, _OCCASION), *["clocks"] * bool(sgf.clocks)])
        stamp = ""
        if writer == APPLICATION and _MATCH_GAME.fullmatch(name):
            stamp = _stamp_of_match(where.parent)
            writer, layout = OLD_MATCH, "stamped" if stamp else ""
        players = name_key(game.black), name_key(game.white)
        texts = [b" ".join(sgf.header.get(each, ())).split() for each in _OCCASION]
        occasion = content_id(game.id, players, texts, sgf.clocks, stamp)
        repeat = 0 if name else self._repeat(occasion, where.name)
        return Account(content_id(occasion, repeat), writer, layout, name and content_id(name)[:8])

    def _repeat(self, occasion: str, place: str) -> int:
        """Equal records are repeats only in a numbered series: `g1.sgf`, `g2.sgf`."""
        place = _COPY_MARK.sub("", place)
        places = self._places[occasion, re.sub(r"\d+", "0", place)]
        return places.setdefault(place, len(places))


def _stamp_of_match(folder: Path) -> str:
    """Older matches give their games no ids, but the first result holds a measured time."""
    results = folder / "results.jsonl"
    with contextlib.suppress(OSError):
        if results.is_file():
            with results.open("rb") as file:
                return content_id(file.readline(1000).strip())
    return ""


def own_games(
    settings: Settings,
    paths: Sequence[Path],
    names: Collection[str] = (),
    *,
    engine_names: Collection[str] = (),
    skip: Skip = lambda where, error: None,
) -> Iterator[OwnGame]:
    """Every game that suits the settings. Without `names`, `guess_names` says who we are."""
    found = usable_games(settings, paths, skip=skip, tick=no_progress)
    names = names or guess_names([each.game for each in found], engine_names)
    for _, _, game in attributed(settings, found, names, skip) if names else found:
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


def attributed(
    settings: Settings, found: Iterable[FoundGame], names: Iterable[str], skip: Skip
) -> Iterator[FoundGame]:
    """Our games get their `engine` and lose their copies, as in `import --as-engine`."""
    ours = EngineNames(names)
    occasions, known = Occasions(ours), KnownGames(settings, ())
    for where, sgf, game in found:
        try:
            if ours.colours(game.black, game.white):
                own = occasions.own_game(where, sgf, game)
                if all(change.held for change in known.add(own)):
                    raise RecordError("duplicate")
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
