"""`autobook import` and `autobook review`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autobook.errors import AutobookError
from autobook.learning.options import ImportOptions, ReviewOptions
from autobook.options.declaring import takes
from autobook.options.groups import bookdir_argument, json_option
from autobook.options.kinds import PATH
from autobook.terminal.messages import counting, emit, emit_json, say
from autobook.text import printable

if TYPE_CHECKING:
    from autobook.learning.importing import ImportResult


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="SOURCE...")
@bookdir_argument
@takes(ImportOptions)
@json_option
def import_(paths: tuple[Path, ...], bookdir: Path, options: ImportOptions, as_json: bool) -> None:
    """Add game records, or another book's moves or values, to BOOKDIR.

    A SOURCE is an SGF file or collection, an fbook, one of KataGo's books, a folder, or a .zip or
    .tar.gz archive. A new book takes any size, handicap and komi that you leave out from the first
    records.
    """
    from autobook.learning.importing import import_records

    with counting("importing", "records") as step:
        result = import_records(paths, bookdir, options, warn=say, tick=step)
    _summarise(result)
    if as_json:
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
    positions = f" and {counts.positions:,} positions" if counts.positions else ""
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


@click.command()
@click.argument("book", type=PATH)
@click.argument("sources", nargs=-1, required=True, type=PATH, metavar="SOURCE...")
@takes(ReviewOptions)
@json_option
def review(book: Path, sources: tuple[Path, ...], options: ReviewOptions, as_json: bool) -> None:
    """Say where each game left BOOK, and which gaps and lines lost the most points.

    BOOK is a BOOKDIR, a pack or an fbook, and is not changed. A SOURCE is an SGF file or
    collection, a folder, or a .zip or .tar.gz archive.
    """
    from autobook.learning import review_text
    from autobook.learning.review import review_games

    with counting("reviewing", "steps") as step:
        report = review_games(book, sources, options, say, step)
    if as_json:
        emit_json(review_text.as_json(report, options.limit))
    else:
        emit(printable(review_text.as_text(report, options.text_limit)))
