"""`autobook check` and `autobook merge`."""

from pathlib import Path

import click

from autobook.cli import options as shared
from autobook.cli.terminal import counting, emit, emit_json, plain, say
from autobook.errors import AutobookError

SHOWN = 20


def _listed(findings: list[str]) -> list[str]:
    """Findings come children first; those nearest the root say the most."""
    shown = sorted(findings, key=lambda finding: finding.partition("stats ")[0].count("/"))[:SHOWN]
    return shown + [f"... and {len(findings) - SHOWN:,} more"] * (len(findings) > SHOWN)


@click.command()
@shared.bookdir_argument
@click.option("--repair", is_flag=True, help="Rebuild the tree from the log first.")
@shared.json_option
def check(bookdir: Path, repair: bool, as_json: bool) -> None:
    """Exit 0 only if BOOKDIR's tree agrees with its log, and its proofs hold.

    --repair moves whatever it replaces or cannot read to BOOKDIR/set-aside, and deletes nothing.
    """
    from autobook.go.grid import COLOUR_NAMES
    from autobook.go.solver import Solver
    from autobook.search.proving import false_proofs
    from autobook.store import check as checking
    from autobook.store.folder import Folder

    folder, repaired = Folder.open(bookdir), []
    if repair:
        with counting("repairing", "records and nodes") as step:
            repaired = checking.repair(folder, step)
        folder = Folder.open(bookdir)
    with counting("checking", "records and nodes") as step:
        report = checking.check(folder, step)
        settings = folder.settings
        wrong = list(false_proofs(settings, report.proofs, Solver(settings.ruleset, step)))
    problems = report.problems + [
        f"the proof that {COLOUR_NAMES[proof.winner]} wins after "
        f"[{settings.grid.spell(proof.moves)}] does not hold; remove record {proof.id} from the log"
        for proof in wrong
    ]
    if as_json:
        emit_json(
            {"ok": not problems, "games": report.games, "problems": problems,
             "remarks": report.remarks, "repaired": repaired}
        )  # fmt: skip
    else:
        lines = [f"repaired: {finding}" for finding in _listed(repaired)]
        if repaired and folder.aside_folder.exists():
            lines.append(f"what was replaced is in {folder.aside_folder}")
        lines += _listed(problems) + [f"note: {remark}" for remark in report.remarks]
        proofs = f" and {len(report.proofs):,} proofs" if report.proofs else ""
        lines += [f"ok: {report.games:,} games{proofs}"] * (not problems)
        emit(plain("\n".join(lines)) + "\n")
    if problems:
        raise AutobookError(f"{bookdir} is damaged; `autobook check --repair` rebuilds its tree")


@click.command()
@click.argument("sources", nargs=-1, required=True, type=shared.PATH, metavar="SOURCE...")
@click.argument("dest", type=shared.PATH)
def merge(sources: tuple[Path, ...], dest: Path) -> None:
    """Add every game of the SOURCE books to DEST, each once, creating DEST if need be.

    A source needs only its book.json and games/, and is never changed. DEST may be in use.
    """
    import dataclasses

    from autobook.book.records import games_in
    from autobook.cli.books import read_records
    from autobook.store.folder import Folder
    from autobook.store.intake import intake

    folders = [Folder.open(source) for source in sources]
    first = Folder.find(dest) or folders[0]
    for folder in folders:
        theirs = folder.settings.as_dict()
        first.settings.require(str(first.path), str(folder.path), **{**theirs, "depth": None})
    # The log holds whole games, so books of any depth can be united.
    settings = first.settings
    if first.path != dest:
        settings = dataclasses.replace(settings, depth=max(f.settings.depth for f in folders))
    with (
        counting("merging", "records and nodes") as step,
        intake(dest, settings, say, step) as book,
    ):
        for folder in folders:
            records = read_records(Folder.open(folder.path))
            added = games_in(record for record in records if book.unite(record))
            say(f"{folder.path}: {added:,} new games of {games_in(records):,}")
    say(f"{dest} has {games_in(book.known.values()):,} games")
