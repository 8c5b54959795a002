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
    if len(findings) > SHOWN:
        shown.append(f"... and {len(findings) - SHOWN:,} more")
    return shown


@click.command()
@shared.bookdir_argument
@click.option("--repair", is_flag=True, help="Rebuild the tree and the index from the log first.")
@shared.json_option
def check(bookdir: Path, repair: bool, as_json: bool) -> None:
    """Exit 0 only if BOOKDIR's tree and index agree with its log, and its proofs hold.

    --repair moves whatever it replaces or cannot read to BOOKDIR/set-aside, and deletes nothing.
    """
    from autobook.jobs.maintenance import check_book
    from autobook.store import check as checking
    from autobook.store.folder import Folder

    folder, repaired = Folder.open(bookdir), []
    if repair:
        with counting("repairing", "records and nodes") as step:
            repaired = checking.repair(folder, step)
    with counting("checking", "records and nodes") as step:
        report = check_book(bookdir, step)
    problems = report.problems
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
        if not problems:
            lines.append(f"ok: {report.games:,} games{proofs}")
        emit(plain("\n".join(lines)) + "\n")
    if problems:
        raise AutobookError(
            f"{bookdir} is damaged; `autobook check --repair` rebuilds it from its log"
        )


@click.command()
@click.argument("sources", nargs=-1, required=True, type=shared.PATH, metavar="SOURCE...")
@click.argument("dest", type=shared.PATH)
def merge(sources: tuple[Path, ...], dest: Path) -> None:
    """Add every game of the SOURCE books to DEST, each once, creating DEST if need be.

    A source needs only its book.json and games/, and is never changed. DEST may be in use.
    """
    from autobook.jobs import maintenance

    with counting("merging", "records and nodes") as step:
        games = maintenance.merge(sources, dest, say, step)
    say(f"{dest} has {games:,} games")
