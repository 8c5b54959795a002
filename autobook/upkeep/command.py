"""`autobook check`, `merge`, `carry`, `sources`, `pin` and `ban`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from autobook.errors import AutobookError, raise_if_set
from autobook.options.declaring import takes
from autobook.options.groups import bookdir_argument, json_option
from autobook.options.kinds import PATH
from autobook.progress import on_tick
from autobook.terminal.messages import counting, emit, emit_json, say
from autobook.upkeep.options import CarryOptions, CheckOptions, OrderOptions, SourcesOptions

SHOWN = 20


def _listed(findings: list[str]) -> list[str]:
    """Findings come children first; those nearest the root say the most."""
    shown = sorted(findings, key=lambda finding: finding.partition("stats ")[0].count("/"))[:SHOWN]
    if len(findings) > SHOWN:
        shown.append(f"... and {len(findings) - SHOWN:,} more")
    return shown


@click.command()
@bookdir_argument
@takes(CheckOptions)
@json_option
def check(bookdir: Path, options: CheckOptions, as_json: bool) -> None:
    """Exit 0 only if BOOKDIR's tree and index agree with its log, and its proofs hold.

    --repair moves whatever it replaces or cannot read to BOOKDIR/set-aside, and deletes nothing.
    """
    from autobook.store import check as checking
    from autobook.store.folder import Folder

    folder, repaired = Folder.open(bookdir), []
    if options.repair:
        with counting("repairing"):
            repaired = checking.repair(folder)
    with counting("checking"):
        report = checking.check_with_proofs(Folder.open(bookdir))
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
        emit("\n".join(lines) + "\n")
    if problems:
        raise AutobookError(
            f"{bookdir} is damaged; `autobook check --repair` rebuilds it from its log"
        )


@click.command()
@click.argument("sources", nargs=-1, required=True, type=PATH, metavar="SOURCE...")
@click.argument("dest", type=PATH)
def merge(sources: tuple[Path, ...], dest: Path) -> None:
    """Add every game of the SOURCE books to DEST, each once, creating DEST if need be.

    A source needs only its book.json and games/, and is never changed. DEST may be in use, and
    keeps its engine and its advisor.
    """
    from autobook.upkeep import merging

    with counting("merging"):
        games = merging.merge(sources, dest)
    say(f"{dest} has {games:,} games")


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@takes(CarryOptions)
@json_option
def carry(old: Path, new: Path, options: CarryOptions, as_json: bool) -> None:
    """Make the book NEW for another komi or rule set, with OLD's evidence as its prior.

    OLD is not changed. NEW can be exported at once, and a build then replaces what it inherited.
    """
    from autobook.terminal.signals import stop_on_signals
    from autobook.upkeep.carry import carry_book

    with stop_on_signals() as stop, counting("carrying"), on_tick(partial(raise_if_set, stop)):
        carrier = carry_book(old, new, options)
    settings, shift, counts = carrier.settings, carrier.rescoring.shift, carrier.counts
    say(
        f"{new} ({settings.describe()}) has {counts.games:,} games, {counts.values:,} values and "
        f"{counts.replies:,} replies from {old}"
    )
    say(f"Black's leads moved by {shift:+g}, which changed {counts.changed_results:,} results")
    if counts.illegal:
        say(
            f"left out {counts.illegal:,} records with moves that {settings.rules} rules forbid, "
            f"of which {counts.illegal_orders:,} are about pins or bans"
        )
    if as_json:
        emit_json(
            {"komi": settings.komi, "rules": settings.rules, "shift": shift, **asdict(counts)}
        )


@click.command()
@bookdir_argument
@takes(SourcesOptions)
@json_option
def sources(bookdir: Path, options: SourcesOptions, as_json: bool) -> None:
    """List the engines, advisors and imports whose evidence BOOKDIR holds.

    A SOURCE is an id, a label or a name from the list. Retiring one deletes nothing.
    """
    from autobook.reading.books import reading
    from autobook.reading.status import source_reports, sources_text

    if options.retire or options.restore:
        from autobook.upkeep.orders import decide

        for done in decide(bookdir, options.retire, options.restore):
            say(done)
    with counting(f"reading {bookdir}"), reading(bookdir) as book:
        reports = source_reports(book.overview, book.weighting)
    if as_json:
        emit_json([vars(report) for report in reports])
    else:
        emit(sources_text(reports))


def _command(action: str, summary: str) -> click.Command:
    detail = (
        f"The earlier moves give the position: `{action} BOOKDIR E5 C3` is about C3 after E5. It "
        "holds in every orientation and transposition, for the search and for every export."
    )

    @click.command(action, help=f"{summary}\n\n{detail}")
    @bookdir_argument
    @click.argument("moves", nargs=-1, metavar="[MOVE...]")
    @takes(OrderOptions)
    @json_option
    def command(
        bookdir: Path, moves: tuple[str, ...], options: OrderOptions, as_json: bool
    ) -> None:
        if moves and options.listing:
            raise click.UsageError("--list takes no moves")
        if options.undo and not moves:
            raise click.UsageError("--undo needs the moves that were given before")
        if moves:
            from autobook.upkeep.orders import steer

            say(steer(bookdir, moves, action, undo=options.undo))
        if as_json or not moves:
            _list(bookdir, action, as_json)

    return command


pin = _command("pin", "Make the last MOVE the book's move in its position.")
ban = _command("ban", "Keep the last MOVE out of the book in its position.")


def _list(bookdir: Path, action: str, as_json: bool) -> None:
    from autobook.reading.books import reading

    with counting(f"reading {bookdir}"), reading(bookdir) as book:
        orders = book.weighting.steering.orders
    lines = sorted(book.settings.grid.spell(o.moves) for o in orders if o.action == action)
    if as_json:
        emit_json([{"line": line.split()[:-1], "move": line.split()[-1]} for line in lines])
    else:
        emit("".join(f"{line}\n" for line in lines))
