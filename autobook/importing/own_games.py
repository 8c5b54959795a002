"""The games that our engine played outside a build, read from whatever `import` reads."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from autobook.book.records import Account, Played, content_id
from autobook.book.settings import Settings
from autobook.errors import AutobookError, RecordError
from autobook.formats.fbook import Fbook
from autobook.formats.sgf_read import SgfGame
from autobook.formats.sgf_write import APPLICATION, book_plies
from autobook.go.grid import BLACK, WHITE, Line
from autobook.importing.accounts import (
    KEPT_OCCASION,
    OLD_MATCH,
    RECORD,
    UNSTATED,
    KnownGames,
    name_key,
)
from autobook.importing.conversion import Filters
from autobook.importing.importer import Item, Skip, converted, read_items

LISTED_NAMES = 10
_FBOOK = RecordError("an fbook", "it holds no games")
#: Servers and gogui-twogtp put a game's number, address or time of day in these.
_OCCASION = ("GN", *KEPT_OCCASION, "GC", "C")
#: The name of a match's game: its file's, and in older matches its `GN`.
_MATCH_GAME = re.compile(r"\d+v\d+(?:-baseline)?-(\d+)")
#: As `autobook games` writes it.
_RECORD_ID = re.compile(r"[0-9a-f]{24}")
#: What browsers and file managers add to the name of a copy.
_COPY_MARK = re.compile(r" ?\(\d+\)| copy \d+", re.IGNORECASE)


class OwnGame(NamedTuple):
    #: Legal move by move, but a record's own rules may have let it repeat a position.
    moves: Line
    #: None if neither player is known to be ours. In self-play, the one that `import` takes.
    colour: int | None
    #: Our part of the point. None if the colour or the winner is unknown.
    share: float | None


class Ours:
    """Our engine, by its names: which records are of its games, and of which occasions."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {name_key(name): name.strip() for name in names}
        if "" in self._names:
            raise AutobookError("--as-engine needs a player's name, and one is empty")
        self._seen = Counter[str]()
        #: For each occasion and series of names, the number of each place that holds its record.
        self._places: defaultdict[tuple[str, str], dict[str, int]] = defaultdict(dict)

    def plays_in(self, sgf: SgfGame) -> bool:
        """It also notes the players, for `present` and `complaint`."""
        players = sgf.text("PB"), sgf.text("PW")
        self._seen.update(filter(None, dict.fromkeys(players)))
        return any(name_key(player) in self._names for player in players)

    def select(self, items: Iterable[Item], skip: Skip) -> Iterator[Item]:
        """The engine's games. AutobookError if it has none."""
        found, cause = False, ""
        for where, item in items:
            if not isinstance(item, SgfGame):
                skip(where, error := item if isinstance(item, RecordError) else _FBOOK)
                cause = cause or f" ({where}: {error})"
            elif self.plays_in(item):
                found = True
                yield where, item
            else:
                skip(where, RecordError("other players' game"))
        if not found:
            raise AutobookError(f"{self.complaint()}{'' if self._seen else cause}")

    @property
    def present(self) -> list[str]:
        """The names that some game so far has."""
        seen = set(map(name_key, self._seen))
        return [name for key, name in self._names.items() if key in seen]

    def complaint(self) -> str | None:
        """About the other names, or about having none."""
        missing = " or ".join(repr(n) for n in self._names.values() if n not in self.present)
        commonest = self._seen.most_common(LISTED_NAMES)
        listed = ", ".join(f"{name!r} ({games:,})" for name, games in commonest)
        others = f"the commonest are {listed}" if listed else "no player's name was found"
        if not self._names:
            return f"say which player is ours with --as-engine NAME; {others}"
        return f"no game has the player {missing}; {others}" if missing else None

    def own_game(self, where: str, sgf: SgfGame, game: Played) -> Played:
        """`game` is `sgf` converted as another player's. The result has no sources yet.

        Its id stands for the occasion, and not just for the moves.
        """
        if sgf.text("RE").lower() == "void":
            raise RecordError("void game")
        if "CZ" in sgf.header and game.result == "?":
            raise RecordError("game in progress")  # CGOS publishes them, with this mark.
        account, is_ours = self._account(Path(where), sgf, game), sgf.text("AP") == APPLICATION
        in_match = _MATCH_GAME.match(sgf.text("GN")) or _MATCH_GAME.match(Path(where).name)
        as_black, as_white = (name_key(name) in self._names for name in (game.black, game.white))
        if as_black != as_white:
            engine = BLACK if as_black else WHITE
        elif is_ours and in_match:
            engine = BLACK if int(in_match[1]) % 2 else WHITE  # The match's earlier player.
        else:
            engine = int(account.id, 16) % 2  # Self-play: a choice that the result has no part in.
        listed = book_plies(b" ".join(sgf.header.get("C", ()))) if is_ours else ()
        forced = tuple(ply for ply in listed if ply < len(game.moves))
        game = replace(game, id=account.id, engine=engine, forced=forced, accounts=(account,))
        return replace(game, scored_by=RECORD, real=True)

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


def attributed(
    settings: Settings,
    items: Iterable[Item],
    names: Collection[str],
    engine_names: Collection[str],
    skip: Skip,
    any_komi: bool = False,
) -> tuple[Ours, list[tuple[str, Played]]]:
    """The games that suit the settings, each with its place. Without `names`, we are guessed.

    Ours get their `engine` and lose their copies, as in `import --as-engine`.
    """
    fbooks_out = ((w, _FBOOK if isinstance(each, Fbook) else each) for w, each in items)
    found = [
        (where, sgf, game)
        for where, sgf, game in converted(fbooks_out, settings, Filters(any_komi), skip)
        if isinstance(sgf, SgfGame) and isinstance(game, Played)
    ]
    ours = Ours(names or _guess_names([game for *_, game in found], engine_names))
    games, known = [], KnownGames(settings, ())
    for where, sgf, game in found:
        try:
            if ours.plays_in(sgf):
                game = ours.own_game(where, sgf, game)
                if all(change.held for change in known.add(game)):
                    raise RecordError("duplicate")
            games.append((where, game))
        except RecordError as error:
            skip(where, error)
    return ours, games


def own_games(
    settings: Settings,
    paths: Sequence[Path],
    names: Collection[str] = (),
    *,
    engine_names: Collection[str] = (),
    skip: Skip = lambda where, error: None,
) -> Iterator[OwnGame]:
    items = read_items(paths, None)
    for _, game in attributed(settings, items, names, engine_names, skip)[1]:
        yield OwnGame(
            game.moves, game.engine, None if game.engine is None else game.share(game.engine)
        )


def _guess_names(games: Sequence[Played], engine_names: Collection[str]) -> list[str]:
    """The book's engine by name, or the one player who is in every game. Empty if in doubt."""
    if not games:
        return []
    pairs = [{name_key(game.black), name_key(game.white)} - {""} for game in games]
    in_any, in_all = set.union(*pairs), set.intersection(*pairs)
    named = [name for name in engine_names if name_key(name) in in_any]
    if len(in_all) != 1:
        return named
    if not named:
        return [name for name in (games[0].black, games[0].white) if name_key(name) in in_all][:1]
    # On a server, the engine's name may be that of one opponent among many.
    return named if all(pair.intersection(map(name_key, named)) for pair in pairs) else []
