"""`autobook match`."""

import contextlib
from typing import TYPE_CHECKING

import click

from autobook.errors import AutobookError
from autobook.matches.options import MatchOptions
from autobook.options import kinds
from autobook.options.declaring import takes
from autobook.options.from_file import config_option
from autobook.options.groups import json_option
from autobook.terminal.messages import counting, emit, emit_json, progress, say

if TYPE_CHECKING:
    from autobook.options.config_file import Config


@click.command()
@click.argument("players", nargs=-1, metavar="A B [C...]")
@config_option(lambda config: {"referee": config.referee})
@takes(MatchOptions)
@json_option
def match(
    players: tuple[kinds.EngineCommand, ...],
    options: MatchOptions,
    config: "Config | None",
    as_json: bool,
) -> None:
    """Measure engine A, with or without a book, against B.

    Colours alternate, and more than two engines play a round robin. Run the same command again
    to resume, or with a larger --games to extend.
    """
    from autobook.matches.running import MatchProgress, run_match
    from autobook.matches.text import as_text
    from autobook.terminal.outputs import require_free
    from autobook.terminal.signals import stop_on_signals

    try:
        if config and not players:
            players = config.engine, *config.all_opponents
        if config and 1 not in options.book_paths:
            options = MatchOptions.like(options, book=(config.book,))
        options.check_players(len(players))
    except AutobookError as error:
        raise click.UsageError(str(error)) from None
    require_free(options.out, filter(None, [options.openings, *options.book_paths.values()]))
    update = None

    def show(now: MatchProgress) -> None:
        nonlocal update
        if update is None:
            display.close()
            if now.played:
                say(f"resuming {now.folder} after {now.played:,} games")
            else:
                say(f"saving games in {now.folder} ({now.settings.describe()})")
            update = display.enter_context(progress(now.planned, None, "games", start=now.played))
        update(now.played, "" if now.score is None else f"score {now.score:.1%}")

    with stop_on_signals() as stop, contextlib.ExitStack() as display:
        display.enter_context(counting("reading the books"))
        result = run_match(players, options, on_progress=show, stop=stop)
    if as_json:
        emit_json(result.as_json())
    else:
        emit(as_text(result, with_book=1 in options.book_paths))
