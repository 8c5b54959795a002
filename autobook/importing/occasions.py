"""An SGF game of our engine as a record whose id stands for the occasion, not just the moves."""

import re
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from autobook.book.records import Played, content_id
from autobook.errors import RecordError
from autobook.formats.sgf_read import SgfGame
from autobook.formats.sgf_write import APPLICATION, book_plies
from autobook.go.grid import BLACK, WHITE
from autobook.importing.players import EngineNames, name_key
from autobook.importing.real_games import RECORD

#: Servers and gogui-twogtp put a game's number, address or time of day in these.
_OCCASION = ("GN", "DT", "EV", "RO", "PC", "GC", "C")
_MATCH_GAME = re.compile(r"\d+v\d+(?:-baseline)?-(\d+)")
_RECORD_ID = re.compile(r"[0-9a-f]{24}")


class Occasions:
    def __init__(self, names: EngineNames) -> None:
        self._names = names
        #: For each occasion, the number of each place that holds a record of it.
        self._places: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def own_game(self, where: str, sgf: SgfGame, game: Played) -> Played:
        """`game` is `sgf` converted as another player's. The result has no sources yet."""
        if sgf.text("RE").lower() == "void":
            raise RecordError("void game")
        if "CZ" in sgf.header and game.result == "?":
            raise RecordError("game in progress")  # CGOS publishes them, with this mark.
        is_ours = sgf.text("AP") == APPLICATION
        in_match = _MATCH_GAME.fullmatch(sgf.text("GN")) if is_ours else None
        # Every match numbers its games from 1.
        folder = Path(where).resolve().parent.name if in_match else ""
        if is_ours and _RECORD_ID.fullmatch(sgf.text("GN")):
            identity = sgf.text("GN")  # As `autobook games` writes it.
        else:
            identity = self._identity(Path(where).name, folder, sgf, game)
        colours = self._names.colours(game.black, game.white)
        if len(colours) == 1:
            (engine,) = colours
        elif in_match:
            engine = BLACK if int(in_match[1]) % 2 else WHITE  # The match's earlier player.
        else:
            engine = int(identity, 16) % 2  # Self-play: a choice that the result has no part in.
        forced = book_plies(b" ".join(sgf.header.get("C", ()))) if is_ours else ()
        return replace(
            game,
            id=identity,
            engine=engine,
            forced=tuple(ply for ply in forced if ply < len(game.moves)),
            scored_by=RECORD,
            real=True,
        )

    def _identity(self, place: str, folder: str, sgf: SgfGame, game: Played) -> str:
        players = name_key(game.black), name_key(game.white)
        texts = [b" ".join(sgf.header.get(name, ())).split() for name in _OCCASION]
        occasion = content_id(game.id, players, texts, sgf.clocks, folder)
        # Without a name for the game, only its place tells a repeat from a copy.
        places = self._places[occasion]
        repeat = 0 if sgf.text("GN") else places.setdefault(place, len(places))
        return content_id(occasion, repeat)
