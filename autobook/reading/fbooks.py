"""Loading an fbook file to play from."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autobook.book.repertoire import Repertoire
from autobook.book.replay import Replayer
from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.formats import fbook

#: Our own exports state their settings on the first line.
_HEAD_BYTES = 512


def stated_settings(path: Path) -> dict[str, Any]:
    """The `rules` and `komi` that the file's first lines state. It is quick at any size."""
    with path.open("rb") as file:
        return fbook.Fbook(str(path), file.read(_HEAD_BYTES)).stated()


def load_fbook(path: Path, wanted: Mapping[str, Any]) -> list[Repertoire]:
    """A repertoire for the wanted size, or for each size: the default one, then the commonest.

    `wanted` holds arguments of `Settings.choose`, for what the file does not state itself.
    A wrong line is an AutobookError that names it.
    """
    with path.open("rb") as file:
        book = fbook.Fbook(str(path), file.read(fbook.MAX_BYTES + 1))
    settings = Settings.choose(**{**wanted, "rules": wanted.get("rules") or book.rules})
    book.require_game(settings)
    only_size = wanted.get("size")
    by_size: dict[int, tuple[Repertoire, Replayer]] = {}
    lines = Counter[int]()
    for row in book.rows():
        if not row.replies:
            raise book.format_error(row)
        lines[row.size] += 1
        if row.handicap != settings.handicap or (only_size and row.size != only_size):
            continue
        if row.size not in by_size:
            try:
                sized = Settings.choose(**{**wanted, **book.stated(row.size), "size": row.size})
            except AutobookError as error:
                raise AutobookError(f"{path} line {row.number}: {error}") from None
            by_size[row.size] = Repertoire(sized), Replayer(sized)
        repertoire, replayer = by_size[row.size]
        repertoire.add(*book.entry(replayer, row))
    if not lines:
        raise AutobookError(f"{path} holds no book lines")
    if not by_size:
        raise AutobookError(f"{path} has no lines for {settings.describe()}")
    sizes = sorted(by_size, key=lambda size: (size != Settings.size, -lines[size]))
    return [by_size[size][0] for size in sizes]
