"""`autobook diff`."""

from pathlib import Path
from typing import Any

import click

from autobook.options import shared
from autobook.terminal.messages import counting, emit, emit_json, say


@click.command()
@click.argument("old", type=shared.PATH)
@click.argument("new", type=shared.PATH)
@shared.game_options
@shared.limit_option
@shared.json_option
def diff(old: Path, new: Path, limit: int | None, as_json: bool, **options: Any) -> None:
    """List the moves that differ between two books, the likeliest first.

    Each is a BOOKDIR or an fbook. Mirror images and transpositions are not changes.
    """
    from autobook.auditing import diff_text as view
    from autobook.auditing.diff import diff_books

    with counting("comparing", "steps") as step:
        report = diff_books(old, new, shared.wanted_settings(options), say, step)
    if as_json:
        emit_json(view.as_json(report, limit))
    else:
        emit(view.as_text(report, limit or shared.TEXT_LIMIT))
