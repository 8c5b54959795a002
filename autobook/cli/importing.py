"""`autobook import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import counting, emit_json, say
from autobook.errors import AutobookError

if TYPE_CHECKING:
    from autobook.jobs.importing import ImportResult


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=shared.PATH, metavar="SOURCE...")
@shared.bookdir_argument
@shared.game_options
@click.option(
    "--as-engine", metavar="NAME", multiple=True,
    help="Take only this player's games, as the book's engine's own. May be repeated.",
)  # fmt: skip
@click.option("--any-komi", is_flag=True, help="Take games whatever their komi.")
@click.option("--min-rank", metavar="RANK", help="For both players: 5k, 3d, 1p.")
@click.option("--min-moves", type=click.IntRange(min=0), default=0, help="Skip shorter games.")
@click.option(
    "--encoding", metavar="NAME", help="The records' charset.  [default: as declared, or detected]"
)
@click.option("--depth", type=int, help="Moves of each game that a new book counts.  [default: 30]")
@click.option(
    "--report", type=shared.PATH, help="Lists what was skipped.  [default: a temporary file]"
)
@shared.json_option
def import_(paths: tuple[Path, ...], bookdir: Path, **options: Any) -> None:
    """Add game records, or an fbook's moves, to BOOKDIR.

    A SOURCE is an SGF file or collection, an fbook, a folder, or a .zip or .tar.gz archive. A new
    book takes any size, handicap and komi that you leave out from the first records.
    """
    from autobook.formats.sgf_values import read_rank
    from autobook.importing.conversion import Filters
    from autobook.jobs.importing import ImportOptions, import_records

    rank = None if options["min_rank"] is None else read_rank(options["min_rank"])
    if options["min_rank"] is not None and rank is None:
        raise click.BadParameter(f"{options['min_rank']!r} is not a rank", param_hint="--min-rank")
    chosen = ImportOptions(
        **shared.wanted_settings(options),
        filters=Filters(options["any_komi"], rank, options["min_moves"]),
        encoding=options["encoding"],
        report=options["report"],
        as_engine=options["as_engine"],
    )
    with counting("importing", "records") as step:
        result = import_records(paths, bookdir, chosen, warn=say, tick=step)
    _summarise(result)
    if options["as_json"]:
        counts = result.counts
        emit_json(
            {
                "imported": counts.games,
                "positions": counts.positions,
                "duplicates": counts.duplicates,
                "corrected": counts.corrected,
                "skipped": counts.skipped.total(),
                "reasons": counts.skipped,
                "report": str(result.report) if result.report else None,
            }
        )
    if not result.found_records:
        raise AutobookError(f"nothing could be imported into {bookdir}")


def _summarise(result: "ImportResult") -> None:
    counts = result.counts
    positions = f" and {counts.positions:,} fbook positions" if counts.positions else ""
    say(
        f"imported {counts.games:,} games{positions} ({result.settings.describe()}); "
        f"{counts.duplicates:,} duplicates, {counts.skipped.total():,} skipped"
    )
    if counts.corrected:
        say(f"corrected {counts.corrected:,} games that the book held already")
    for kind, count in counts.skipped.most_common():
        say(f"{count:8,} {kind}{', such as' if count > 1 else ' at'} {counts.examples[kind]}")
    if counts.maybe_misdecoded:
        say(
            f"{counts.maybe_misdecoded:,} of them may be in another charset than they were read "
            "in; name it with --encoding, such as --encoding gbk"
        )
    if result.report:
        say(f"every one is listed in {result.report}")
