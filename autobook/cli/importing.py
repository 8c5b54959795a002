"""`autobook import`."""

import contextlib
import tempfile
from itertools import chain
from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import counting, emit_json, plain, say
from autobook.errors import AutobookError


@click.command("import")
@click.argument("sources", nargs=-1, required=True, type=shared.PATH, metavar="SOURCE...")
@shared.bookdir_argument
@shared.game_options
@click.option("--any-komi", is_flag=True, help="Take games whatever their komi.")
@click.option("--min-rank", metavar="RANK", help="For both players: 5k, 3d, 1p.")
@click.option("--min-moves", type=click.IntRange(min=0), default=0, help="Skip shorter games.")
@click.option("--depth", type=int, help="Moves of each game that a new book counts.  [default: 30]")
@click.option(
    "--report", type=shared.PATH, help="Lists what was skipped.  [default: a temporary file]"
)
@shared.json_option
def import_(sources: tuple[Path, ...], bookdir: Path, **options: Any) -> None:
    """Add game records, or an fbook's moves, to BOOKDIR.

    A SOURCE is an SGF file or collection, an fbook, a folder, or a .zip or .tar.gz archive. A new
    book takes any size, handicap and komi that you leave out from the first records.
    """
    from autobook.formats.sgf_values import read_rank
    from autobook.importing.conversion import Filters
    from autobook.importing.importer import Importer, read_items, settings_for
    from autobook.store.folder import Folder
    from autobook.store.intake import intake

    for source in sources:
        if not source.exists():
            raise AutobookError(f"there is no file or folder {source}")
    rank = options["min_rank"] and read_rank(options["min_rank"])
    if options["min_rank"] is not None and not isinstance(rank, int):
        raise click.BadParameter(f"{options['min_rank']!r} is not a rank", param_hint="--min-rank")
    wanted = shared.wanted_settings(options)
    if folder := Folder.find(bookdir):
        folder.require(wanted)
    with contextlib.ExitStack() as stack:
        step = stack.enter_context(counting("importing", "records"))
        report = stack.enter_context(_open_report(options["report"]))
        items = read_items(sources, step)
        if folder:
            settings = folder.settings
        else:
            settings, items = settings_for(items, wanted, options["any_komi"])
        filters = Filters(options["any_komi"], rank, options["min_moves"])
        importer = Importer(settings, filters, lambda line: print(plain(line), file=report))
        records = importer.records(items)
        # No book is made until there is something to put in it.
        if first := next(records, None):
            with intake(bookdir, settings, say, lambda: None) as book:
                importer.take(chain([first], records), list(book.known.values()), book.offer)
    tally = importer.tally
    skipped = sum(tally.skipped.values())
    listed = report.name if skipped or tally.duplicates or options["report"] else None
    if listed is None:
        Path(report.name).unlink()
    positions = f" and {tally.positions:,} fbook positions" if tally.positions else ""
    say(
        f"imported {tally.games:,} games{positions} ({settings.describe()}); "
        f"{tally.duplicates:,} duplicates, {skipped:,} skipped"
    )
    for kind, count in tally.skipped.most_common():
        say(f"{count:8,} {kind}{', such as' if count > 1 else ' at'} {tally.examples[kind]}")
    if listed:
        say(f"every one is listed in {listed}")
    if options["as_json"]:
        counts = {
            "imported": tally.games,
            "positions": tally.positions,
            "duplicates": tally.duplicates,
        }
        emit_json(counts | {"skipped": skipped, "reasons": tally.skipped, "report": listed})
    if not first:
        raise AutobookError(f"nothing could be imported into {bookdir}")


def _open_report(path: Path | None) -> Any:
    if path:
        return path.open("w", encoding="utf-8")
    return tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix="autobook-skipped-", suffix=".txt", delete=False
    )
