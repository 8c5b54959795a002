"""`autobook match`."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.errors import AutobookError
from autobook.options import shared
from autobook.options.from_file import config_option, match_defaults
from autobook.options.kinds import NumberRange
from autobook.terminal.messages import emit, emit_json, plain, progress, say

if TYPE_CHECKING:
    from autobook.book.repertoire import Repertoire
    from autobook.matches.running import MatchOptions, MatchProgress
    from autobook.play.adjudication import Adjudication

_ELO = NumberRange(-800, 800)


@click.command()
@click.argument("players", nargs=-1, metavar="A B [C...]")
@config_option(match_defaults)
@click.option("--book", type=shared.PATH, multiple=True, help="A's book: a BOOKDIR or an fbook.")
@click.option(
    "--book-for", type=(shared.POSITIVE, shared.PATH), multiple=True, metavar="N BOOK",
    help="The book of the Nth engine: 2 is B.",
)  # fmt: skip
@click.option("--any-komi", is_flag=True, help="Use books and openings made for another komi.")
@click.option(
    "--openings", type=shared.PATH, metavar="FILE_OR_DIR",
    help="Play each of these twice, with the colours swapped.",
)  # fmt: skip
@click.option(
    "--games", type=shared.POSITIVE,
    help="For each pairing.  [default: 100, or each opening twice; --sprt: 10000]",
)  # fmt: skip
@click.option("--baseline", is_flag=True, help="Play it without A's book too; report the gain.")
@click.option(
    "--time-baseline", is_flag=True,
    help="Play it with A's book saving no time too; report what the saved time is worth.",
)  # fmt: skip
@click.option("--sprt", is_flag=True, help="Stop once the gain is known to be --elo0 or --elo1.")
@click.option("--elo0", type=_ELO, default=0.0, help="The test's low gain.")
@click.option("--elo1", type=_ELO, default=50.0, help="Its high gain.")
@click.option("--vary", is_flag=True, help="Vary among a book's equally good moves.")
@click.option(
    "--adjudicate", metavar="LEAD",
    help="End a game that --referee judges won by this many points (20) or this surely (98%).",
)  # fmt: skip
@click.option(
    "--adjudicate-moves", type=shared.POSITIVE, metavar="N",
    help="For this many moves in a row.  [default: 6]",
)  # fmt: skip
@click.option("--out", type=shared.PATH, help="Folder for the games.  [default: ./match-HASH]")
@shared.game_options
@shared.clock_option
@shared.playing_options
@shared.json_option
def match(players: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Measure engine A, with or without a book, against B.

    Colours alternate, and more than two engines play a round robin. Run the same command again
    to resume, or with a larger --games to extend.
    """
    from autobook.matches.running import run_match
    from autobook.matches.text import as_text
    from autobook.terminal.signals import stop_on_signals

    if (config := values["config"]) and not players:
        players = config.engine, *config.all_opponents
    if len(players) < 2:
        raise click.UsageError("a match needs at least two engine commands")
    paths = _book_paths(
        len(players), [*((1, path) for path in values["book"]), *values["book_for"]]
    )
    if config:
        paths.setdefault(1, config.book)
    if values["baseline"] and 1 not in paths:
        raise click.UsageError("--baseline compares with and without a book, so it needs --book")
    if values["time_baseline"] and 1 not in paths:
        raise click.UsageError("--time-baseline measures what a book saves, so it needs --book")
    options = _match_options(values)
    books = _load_books(paths, options)
    with stop_on_signals() as stop, _showing_progress() as on_progress:
        result = run_match(
            players,
            options,
            book=books.get(1),
            opponent_books=[books.get(number) for number in range(2, len(players) + 1)],
            warn=say,
            on_progress=on_progress,
            stop=stop,
        )
    if as_json:
        emit_json(result.as_json())
    else:
        emit(plain(as_text(result, with_book=1 in books)))


def _book_paths(players: int, given: list[tuple[int, Path]]) -> dict[int, Path]:
    paths: dict[int, Path] = {}
    for number, path in given:
        if number > players:
            raise click.UsageError(f"--book-for {number}: there are only {players} engines")
        if number in paths:
            raise click.UsageError(
                f"engine {number} has two books, {paths[number]} and {path}; "
                "give another engine's as --book-for N BOOK"
            )
        paths[number] = path
    return paths


def _match_options(values: dict[str, Any]) -> "MatchOptions":
    from autobook.matches.running import MatchOptions
    from autobook.options.playing import placement_of

    if not values["elo0"] < values["elo1"]:
        raise click.UsageError("--elo1 must be above --elo0")
    same_name = (
        "games", "size", "komi", "rules", "handicap", "any_komi", "baseline", "vary", "openings",
        "referee", "move_timeout", "seed", "out", "gtp_log", "clock", "time_baseline",
    )  # fmt: skip
    try:
        return MatchOptions(
            **{name: values[name] for name in same_name},
            sprt=(values["elo0"], values["elo1"]) if values["sprt"] else None,
            adjudication=_adjudication(values["adjudicate"], values["adjudicate_moves"]),
            placement=placement_of(values),
        )
    except AutobookError as error:
        raise click.UsageError(str(error)) from None


def _adjudication(threshold: str | None, moves: int | None) -> "Adjudication | None":
    from autobook.play.adjudication import Adjudication

    if threshold is None:
        if moves:
            raise click.UsageError("--adjudicate-moves needs --adjudicate")
        return None
    try:
        number = float(threshold.removesuffix("%"))
    except ValueError:
        raise click.UsageError(f"--adjudicate takes 20 or 98%, not {threshold!r}") from None
    moves = moves or Adjudication.moves
    if threshold.endswith("%"):
        return Adjudication(win_rate=number / 100, moves=moves)
    return Adjudication(lead=number, moves=moves)


def _load_books(paths: dict[int, Path], options: "MatchOptions") -> "dict[int, Repertoire]":
    """An fbook does not say its komi, so it gets the match's. BOOKDIRs go first to set that."""
    from autobook.book.repertoire import Repertoire
    from autobook.terminal.books import load_repertoires

    wanted = {"size": options.size, "rules": options.rules, "handicap": options.handicap}
    komi, books = options.komi, {}
    for number, path in sorted(paths.items(), key=lambda each: (not each[1].is_dir(), each[0])):
        book = load_repertoires(path, wanted, vary=options.vary)[0]
        if not book:
            raise AutobookError(f"{path} has no moves to play; `autobook export` says why")
        if komi is None:
            komi = book.settings.komi
        if not path.is_dir() and komi != book.settings.komi:
            book = Repertoire(replace(book.settings, komi=komi), book)
        books[number] = book
        wanted = {name: getattr(book.settings, name) for name in wanted}
    return books


@contextlib.contextmanager
def _showing_progress() -> Iterator[Callable[["MatchProgress"], None]]:
    update = None

    def show(now: "MatchProgress") -> None:
        nonlocal update
        if update is None:
            if now.played:
                say(f"resuming {now.folder} after {now.played:,} games")
            else:
                say(f"saving games in {now.folder} ({now.settings.describe()})")
            update = stack.enter_context(progress(now.planned, None, "games", start=now.played))
        update(now.played, "" if now.score is None else f"score {now.score:.1%}")

    with contextlib.ExitStack() as stack:
        yield show
