"""`check`: the store's own check, and every proof."""

from pathlib import Path

from autobook.go.grid import COLOUR_NAMES
from autobook.go.solver import Solver
from autobook.model.proofs import false_proofs
from autobook.reading.books import Tick
from autobook.store import check
from autobook.store.folder import Folder


def check_book(path: Path, tick: Tick) -> check.Report:
    folder = Folder.open(path)
    report, settings = check.check(folder, tick), folder.settings
    report.problems += [
        f"the proof that {COLOUR_NAMES[proof.winner]} wins after "
        f"[{settings.grid.spell(proof.moves)}] does not hold; remove record {proof.id} from the log"
        for proof in false_proofs(settings, report.proofs, Solver(settings.ruleset, tick))
    ]
    return report
