"""`autobook review` and `autobook diff`."""

from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import counting, emit, emit_json, plain, say

TEXT_LIMIT = 10

limit_option = click.option(
    "--limit", type=shared.POSITIVE, metavar="N",
    help=f"The length of each ranked list.  [default: {TEXT_LIMIT}, or all with --json]",
)  # fmt: skip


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
@limit_option
@shared.json_option
def review(book: Path, sources: tuple[Path, ...], **options: Any) -> None:
    """Say where each game left BOOK, and which gaps and lines lost the most points.

    BOOK is a BOOKDIR or an fbook, and is not changed. A SOURCE is an SGF file or collection, a
    folder, or a .zip or .tar.gz archive.
    """
    from autobook.jobs.review import ReviewOptions, review_games
    from autobook.views.review import as_json, as_text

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
        emit(plain(as_text(report, options["limit"] or TEXT_LIMIT)))


@click.command()
@click.argument("old", type=shared.PATH)
@click.argument("new", type=shared.PATH)
@shared.game_options
@limit_option
@shared.json_option
def diff(old: Path, new: Path, limit: int | None, as_json: bool, **options: Any) -> None:
    """List the moves that differ between two books, the likeliest first.

    Each is a BOOKDIR or an fbook. Mirror images and transpositions are not changes.
    """
    from autobook.jobs.diff import diff_books
    from autobook.views import diff as view

    with counting("comparing", "steps") as step:
        report = diff_books(old, new, shared.wanted_settings(options), say, step)
    if as_json:
        emit_json(view.as_json(report, limit))
    else:
        emit(view.as_text(report, limit or TEXT_LIMIT))
