"""Turning the paths and moves on a command line into books and lines."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from autobook.book.pool import Pool
from autobook.book.records import Record
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.cli.terminal import counting, say
from autobook.errors import AutobookError, IllegalMoveError
from autobook.go.grid import Line
from autobook.jobs.fbooks import load_fbook
from autobook.search.lines import repertoire
from autobook.search.picking import Picker
from autobook.store.folder import Folder


def read_records(folder: Folder) -> list[Record]:
    with counting(f"reading {folder.path}", "records") as step:
        contents = folder.contents(step)
    if damage := folder.unseen_damage(contents):
        say(f"warning: {damage[0]}; skipped {len(damage)} such. Run `autobook check --repair`.")
    return list(contents.records.values())


def pool_of(
    folder: Folder, records: list[Record], *, floor: int = 2, keep: Iterable[Line] = ()
) -> Pool:
    with counting("pooling", "games and positions") as step:
        return Pool(folder.settings, records, floor=floor, keep=list(keep), tick=step)


def parse_line(settings: Settings, words: Iterable[str]) -> Line:
    """Moves in any letter case, as separate arguments or in one, checked against the rules."""
    game = settings.game()
    for word in " ".join(words).replace(",", " ").split():
        try:
            if game.finished:
                raise IllegalMoveError("the game is over")
            game.play(settings.grid.parse(word))
        except IllegalMoveError as error:
            raise AutobookError(f"move {len(game.moves) + 1} is illegal: {error}") from None
    return tuple(game.moves)


def load_repertoires(path: Path, wanted: dict[str, Any], *, vary: bool = False) -> list[Repertoire]:
    """A BOOKDIR's default export, or each size of an fbook: the wanted size first."""
    if not path.exists():
        raise AutobookError(f"there is no book at {path}")
    if path.is_dir():
        folder = Folder.open(path)
        folder.require(wanted)
        return [repertoire(Picker(pool_of(folder, read_records(folder)), vary=vary))]
    return load_fbook(path, wanted)
