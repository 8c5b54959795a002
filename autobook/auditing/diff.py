"""`diff`: two books' exports, compared by position."""

import contextlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from autobook.auditing.changes import Changes, Edition, LineShares
from autobook.auditing.diff_text import DiffReport
from autobook.errors import AutobookError, Warn
from autobook.model.lines import chance_of
from autobook.model.playing import Chooser
from autobook.reading.books import Tick, chosen_entries, is_fbook, load_one_size, reading
from autobook.store.folder import no_progress


def diff_books(
    old: Path, new: Path, wanted: Mapping[str, Any], warn: Warn, tick: Tick = no_progress
) -> DiffReport:
    """Each is a BOOKDIR, a pack or an fbook. `wanted` holds arguments of `Settings.choose`."""
    editions: dict[Path, Edition] = {}
    with contextlib.ExitStack() as stack:
        # An fbook has no settings of its own, so it takes those of the book that is read first.
        assumed = wanted
        for path in sorted(dict.fromkeys((new, old)), key=is_fbook):
            if path.exists() and not is_fbook(path):
                book = stack.enter_context(reading(path, warn, tick))
                book.folder.require(wanted)
                chooser = Chooser(book)
                repertoire = chosen_entries(book, chooser)
                editions[path] = Edition(repertoire, partial(chance_of, chooser), has_evidence=True)
            else:
                repertoire = load_one_size(path, assumed, warn)
                editions[path] = Edition(repertoire, LineShares(repertoire).of, has_evidence=False)
            assumed = repertoire.settings.as_dict()
        before, after = editions[old].repertoire.settings, editions[new].repertoire.settings
        before.require(str(old), str(new), size=after.size, handicap=after.handicap)
        if before.ruleset.game != after.ruleset.game:
            raise AutobookError(
                f"{old} is a {before.ruleset.game} book, but {new} is a {after.ruleset.game} book"
            )
        changes = Changes.between(editions[old], editions[new])
    return DiffReport(after, changes, editions[old].has_evidence, editions[new].has_evidence)
