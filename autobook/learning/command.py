"""`autobook import` and `autobook review`."""

from pathlib import Path

import click

from autobook.errors import AutobookError
from autobook.learning.options import ImportOptions, ReviewOptions
from autobook.options.declaring import takes
from autobook.options.groups import bookdir_argument, json_option
from autobook.options.kinds import PATH
from autobook.terminal.messages import counting, emit, emit_json, say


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

    with counting("importing"):
        outcome = import_records(paths, bookdir, options)
    for line in outcome.summary():
        say(line)
    if as_json:
        emit_json(outcome.as_json())
    if not outcome.found_records:
        raise AutobookError(f"nothing could be imported into {bookdir}")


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
    from autobook.learning.review import review_games
    from autobook.learning.review_text import TITLES, as_text

    with counting("reviewing"):
        report = review_games(book, sources, options)
    if as_json:
        emit_json(report | {name: report[name][: options.limit] for name in TITLES})
    else:
        emit(as_text(report, options.text_limit))
