"""`diff`: how two books' exports differ, position by position."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from autobook.book.paths import Oriented
from autobook.book.repertoire import Repertoire
from autobook.errors import AutobookError
from autobook.formats import fbook
from autobook.formats.text_table import aligned
from autobook.go.grid import COLOUR_LETTERS, COLOURS_BY_LETTER, Line
from autobook.go.position import Key
from autobook.model.lines import chance_of
from autobook.model.playing import Chooser
from autobook.reading.books import AnyBook, any_book, as_fbook, exported, is_fbook

#: Text shows at most this many of the added positions, and of the dropped ones.
EXAMPLES = 3


class Edition(NamedTuple):
    book: Repertoire
    #: That a game gets to the end of a line, if the book plays the colour that is then to move.
    chance: Callable[[Line], float]

    def moves(self, key: Key) -> Line:
        return tuple(self.book.canonical_weights(key))


class LineShares:
    """By an fbook's lines alone. Books grow where games go, so each move is taken to be as
    likely as its share of the positions that lie beyond it and its siblings.
    """

    def __init__(self, repertoire: Repertoire) -> None:
        self._settings = repertoire.settings
        #: For each colour of the book: its positions at or beyond a line, and strictly beyond.
        self._from = Counter[Line](), Counter[Line]()
        self._beyond = Counter[Line](), Counter[Line]()
        for entry in repertoire:
            line = self._settings.canonical(entry.line)
            prefixes = [line[:ply] for ply in range(len(line) + 1)]
            self._from[len(line) % 2].update(prefixes)
            self._beyond[len(line) % 2].update(prefixes[:-1])

    def of(self, line: Line) -> float:
        """`line` must be one of the book's."""
        line = self._settings.canonical(line)
        reached, beyond = self._from[len(line) % 2], self._beyond[len(line) % 2]
        return math.prod(reached[line[: ply + 1]] / beyond[line[:ply]] for ply in range(len(line)))


def diff_books(
    old: Path, new: Path, wanted: Mapping[str, Any], limit: int | None
) -> dict[str, Any]:
    """What `diff --json` prints. `wanted` holds arguments of `Settings.choose`."""
    books, editions = dict[Path, AnyBook](), dict[Path, Edition]()
    with contextlib.ExitStack() as stack:
        # An fbook has no settings of its own, so it takes those of the book that is read first.
        assumed = wanted
        for path in sorted(dict.fromkeys((new, old)), key=is_fbook):
            asked = assumed if is_fbook(path) else wanted
            books[path] = stack.enter_context(any_book(path, asked))
            assumed = books[path].settings.as_dict()
        for path, other in {old: books[new], new: books[old]}.items():
            book = books[path]
            chance = partial(chance_of, book) if isinstance(book, Chooser) else LineShares(book).of
            if isinstance(book, Chooser) and isinstance(other, Repertoire):
                # An export leaves out a book's rarer moves, which is no change.
                book = as_fbook(book, other.varies_as or fbook.PACHI)
            editions[path] = Edition(exported(book), chance)
        before, after = editions[old].book.settings, editions[new].book.settings
        before.require(str(old), str(new), size=after.size, handicap=after.handicap)
        if before.ruleset.game != after.ruleset.game:
            raise AutobookError(
                f"{old} is a {before.ruleset.game} book, but {new} is a {after.ruleset.game} book"
            )
        # Chances from evidence are better than those from an fbook's lines.
        judge = editions[min(new, old, key=is_fbook)]
        return _changes(editions[old], editions[new], judge, limit)


def _changes(old: Edition, new: Edition, judge: Edition, limit: int | None) -> dict[str, Any]:
    def is_changed(key: Key) -> bool:
        """Not if the first move is the same, and the others differ in their order at most."""
        before, after = old.moves(key), new.moves(key)
        return before[0] != after[0] or set(before) != set(after)

    def row(chance: float, line: Line, key: Key) -> dict[str, Any]:
        here, names = Oriented.of(new.book.settings.position(line)), new.book.settings.grid.names
        found: dict[str, Any] = {"line": [names[move] for move in line], "chance": chance}
        for name, edition in (("old", old), ("new", new)):
            moves = [names[here.actual(move)] for move in edition.moves(key)]
            if moves and key not in common:  # There is nothing to compare, so it stays as written.
                moves = [names[move] for move in edition.book.entry(key).replies]
            found |= {name: moves[0] if moves else None, f"{name}_alternatives": moves[1:]}
        return found | {"to_move": COLOUR_LETTERS[here.position.to_move]}

    common = {key: entry for key, entry in new.book.items() if key in old.book}
    lists = {
        "changed": (judge, [k for k in common if old.book.entry(k) != common[k] and is_changed(k)]),
        "added": (new, [key for key, _ in new.book.items() if key not in common]),
        "dropped": (old, [key for key, _ in old.book.items() if key not in common]),
    }
    counts = {name: len(keys) for name, (_, keys) in lists.items()}
    report: dict[str, Any] = {"counts": counts | {"unchanged": len(common) - counts["changed"]}}
    for name, (edition, keys) in lists.items():
        lines = ((edition.book.entry(key).line, key) for key in keys)
        ranks = sorted((-edition.chance(line), len(line), line, key) for line, key in lines)
        report[name] = [row(-rank, line, key) for rank, _, line, key in ranks[:limit]]
    return report


def percent(chance: float) -> str:
    return f"{chance:.2%}" if chance >= 0.0001 else "<0.01%"


def as_text(report: dict[str, Any], *, has_fbook: bool) -> str:
    counts = report["counts"]
    summary = ", ".join(f"{count:,} {name}" for name, count in counts.items())
    text = f"Positions: {summary.replace('unchanged', 'the same')}\n"
    if has_fbook and counts["unchanged"] < sum(counts.values()):
        text += "An fbook's chances are guessed from how many positions follow each move.\n"
    for name, most in (("changed", None), ("added", EXAMPLES), ("dropped", EXAMPLES)):
        rows = [["Chance", "Colour", "Old", "New", "After"]]
        for each in (shown := report[name][:most]):
            moves = ([each[side] or "-", *each[f"{side}_alternatives"]] for side in ("old", "new"))
            cells = map(" ".join, [*moves, each["line"] or ["(the start)"]])
            rows.append([percent(each["chance"]), COLOURS_BY_LETTER[each["to_move"]], *cells])
        if shown:
            part = f", the likeliest {len(shown):,}" if len(shown) < counts[name] else ""
            text += "\n".join(["", name.title() + part, *aligned(rows, "><<<<"), ""])
    return text
