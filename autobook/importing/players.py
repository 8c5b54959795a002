"""Finding the games that our engine played, by its names in the records."""

from collections import Counter
from collections.abc import Iterable, Iterator

from autobook.errors import AutobookError, RecordError
from autobook.formats.sgf_read import SgfGame
from autobook.go.grid import BLACK, WHITE
from autobook.importing.importer import Item

LISTED_NAMES = 10
_OTHER_PLAYERS = RecordError("other players' game")
_FBOOK = RecordError("an fbook", "import it without --as-engine")


def name_key(name: str) -> str:
    return name.strip().casefold()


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
