"""`check` and `merge`."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from autobook.book.records import games_in
from autobook.errors import Warn
from autobook.go.grid import COLOUR_NAMES
from autobook.go.solver import Solver
from autobook.model.proofs import false_proofs
from autobook.reading.books import Tick
from autobook.store import check
from autobook.store.folder import Folder, Scan
from autobook.store.intake import intake
from autobook.store.state import losses


def check_book(path: Path, tick: Tick) -> check.Report:
    """The store's own check, and every proof."""
    folder = Folder.open(path)
    report, settings = check.check(folder, tick), folder.settings
    report.problems += [
        f"the proof that {COLOUR_NAMES[proof.winner]} wins after "
        f"[{settings.grid.spell(proof.moves)}] does not hold; remove record {proof.id} from the log"
        for proof in false_proofs(settings, report.proofs, Solver(settings.ruleset, tick))
    ]
    return report


def merge(sources: Sequence[Path], destination: Path, say: Warn, tick: Tick) -> int:
    """Returns the games that the destination then has."""
    folders = [Folder.open(source) for source in sources]
    first = Folder.find(destination) or folders[0]
    for folder in folders:
        theirs = folder.settings.as_dict()
        first.settings.require(str(first.path), str(folder.path), **{**theirs, "depth": None})
    # The log holds whole games, so books of any depth can be united.
    settings = first.settings
    if first.path != destination:
        settings = dataclasses.replace(settings, depth=max(f.settings.depth for f in folders))
    with intake(destination, settings, say, tick) as book:
        for source in sources:
            folder, scan, added, games = Folder.open(source), Scan(), 0, dict[str, int]()
            for line in folder.scan(scan, book.tick):
                if count := games_in([line.record]):
                    games[line.record.id] = count
                added += count if book.unite(line) else 0
            for problem in [*losses(folder), *folder.unseen_damage(scan.damage)[:1]]:
                say(f"warning: {problem}")
            say(f"{source}: {added:,} new games of {sum(games.values()):,}")
        book.finish()
        return book.book.overview.games
