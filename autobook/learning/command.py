"""`autobook import` and `autobook review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.errors import AutobookError
from autobook.options import shared
from autobook.terminal.messages import counting, emit, emit_json, plain, say

if TYPE_CHECKING:
    from autobook.learning.importing import ImportResult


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
    from autobook.learning.importing import ImportOptions, import_records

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


@click.command()
@click.argument("book", type=shared.PATH)
@click.argument("sources", nargs=-1, required=True, type=shared.PATH, metavar="SOURCE...")
@click.option(
    "--as-engine", "names", multiple=True, metavar="NAME",
    help="Our player in the records; repeat it for more names.  "
    "[default: the book's engine, or the one player who is in every game]",
)  # fmt: skip
@shared.game_options
@click.option("--any-komi", is_flag=True, help="Take games whatever their komi.")
@click.option("--vary", is_flag=True, help="Count equally good moves as book moves, as gtp --vary.")
@click.option(
    "--encoding", metavar="NAME", help="The records' charset.  [default: as declared, or detected]"
)
@shared.limit_option
@shared.json_option
def review(book: Path, sources: tuple[Path, ...], **options: Any) -> None:
    """Say where each game left BOOK, and which gaps and lines lost the most points.

    BOOK is a BOOKDIR or an fbook, and is not changed. A SOURCE is an SGF file or collection, a
    folder, or a .zip or .tar.gz archive.
    """
    from autobook.learning.review import ReviewOptions, review_games
    from autobook.learning.review_text import as_json, as_text

    chosen = ReviewOptions(
        settings=shared.wanted_settings(options),
        names=options["names"],
        any_komi=options["any_komi"],
        vary=options["vary"],
        encoding=options["encoding"],
    )
    with counting("reviewing", "steps") as step:
        report = review_games(book, sources, chosen, say, step)
    if options["as_json"]:
        emit_json(as_json(report, options["limit"]))
    else:
        emit(plain(as_text(report, options["limit"] or shared.TEXT_LIMIT)))
