"""`autobook audit` and `autobook diff`."""

from pathlib import Path

import click

from autobook.auditing.options import AuditOptions, DiffOptions
from autobook.options import kinds
from autobook.options.declaring import takes
from autobook.options.groups import json_option
from autobook.terminal.messages import counting, emit, emit_json, progress


@click.command()
@click.argument("book", type=kinds.PATH)
@takes(AuditOptions)
@json_option
def audit(book: Path, options: AuditOptions, as_json: bool) -> None:
    """Find BOOK's mistakes and holes, and what a rival who has read it can do.

    BOOK is a BOOKDIR, a pack or an fbook, and only --mend changes it. Run the same command again
    to resume, or with a longer --time to look further.
    """
    from autobook.auditing.audit import run_audit
    from autobook.auditing.report import as_text
    from autobook.terminal.signals import stop_on_signals

    with stop_on_signals() as stop, progress(None, None, "values") as update:
        result = run_audit(book, options, stop=stop, on_progress=update)
    if as_json:
        emit_json(result.as_json(options.limit))
    else:
        emit(as_text(result, options.text_limit))


@click.command()
@click.argument("old", type=kinds.PATH)
@click.argument("new", type=kinds.PATH)
@takes(DiffOptions)
@json_option
def diff(old: Path, new: Path, options: DiffOptions, as_json: bool) -> None:
    """List the moves that differ between two books, the likeliest first.

    Each is a BOOKDIR, a pack or an fbook. Mirror images and transpositions are not changes.
    """
    from autobook.auditing.diff import as_text, diff_books
    from autobook.reading.books import is_fbook

    limit = options.limit if as_json else options.text_limit
    with counting("comparing"):
        report = diff_books(old, new, options.settings, limit)
    if as_json:
        emit_json(report)
    else:
        emit(as_text(report, has_fbook=is_fbook(old) or is_fbook(new)))
