"""`autobook match`."""

import contextlib
import time
from pathlib import Path
from typing import Any

import click

from autobook.cli import options as shared
from autobook.cli.terminal import emit, emit_json, metered, pace, plain, say
from autobook.cli.values import NumberRange
from autobook.errors import AutobookError

SPRT_GAMES = 10_000


@click.command()
@click.argument("players", nargs=-1, required=True, metavar="A B [C...]")
@click.option("--book", type=shared.PATH, help="A's book: a BOOKDIR or an fbook.")
@click.option(
    "--games", type=shared.POSITIVE, help="For each pairing.  [default: 100; --sprt: 10000]"
)
@click.option("--baseline", is_flag=True, help="Play it without the book too; report the gain.")
@click.option("--sprt", is_flag=True, help="Stop once the gain is known to be --elo0 or --elo1.")
@click.option("--elo0", type=NumberRange(-800, 800), default=0.0, help="The test's low gain.")
@click.option("--elo1", type=NumberRange(-800, 800), default=50.0, help="Its high gain.")
@click.option("--vary", is_flag=True, help="Vary among the book's equally good moves.")
@click.option("--out", type=shared.PATH, help="Folder for the games.  [default: ./match-HASH]")
@shared.game_options
@shared.playing_options
@shared.json_option
def match(players: tuple[str, ...], book: Path | None, **options: Any) -> None:
    """Measure engine A, with or without a book, against B.

    Colours alternate, and more than two engines play a round robin. Run the same command again
    to resume, or with a larger --games to extend.
    """
    from autobook.book.records import content_id
    from autobook.book.settings import Settings
    from autobook.cli.books import load_repertoires
    from autobook.cli.playing import placement_of
    from autobook.cli.signals import stop_on_signals
    from autobook.matches.ledger import Ledger
    from autobook.matches.match import Match, Terms
    from autobook.play.backend import open_backend, run_workers
    from autobook.play.runner import EngineSpecs

    if len(players) < 2:
        raise click.UsageError("a match needs at least two engine commands")
    if options["baseline"] and not book:
        raise click.UsageError("--baseline compares with and without a book, so it needs --book")
    if not options["elo0"] < options["elo1"]:
        raise click.UsageError("--elo1 must be above --elo0")
    wanted = shared.wanted_settings(options)
    repertoire = load_repertoires(book, wanted, vary=options["vary"])[0] if book else None
    settings = repertoire.settings if repertoire is not None else Settings.choose(**wanted)
    if repertoire is not None and not repertoire:
        raise AutobookError(f"{book} has no moves to play; `autobook export` says why")
    specs = EngineSpecs(
        settings, players, options["move_timeout"], options["referee"],
        book=repertoire, vary_book=options["vary"], gtp_log=options["gtp_log"],
    )  # fmt: skip
    terms = Terms(
        options["games"] or (SPRT_GAMES if options["sprt"] else 100),
        options["baseline"],
        (options["elo0"], options["elo1"]) if options["sprt"] else None,
        options["seed"],
    )
    setup = {"format": 1, "players": list(players), **settings.as_dict()}
    setup |= {name: options[name] for name in ("referee", "seed", "vary")}
    setup["book"] = repertoire and content_id([tuple(entry) for entry in repertoire])
    folder = options["out"] or Path(f"match-{content_id(setup)[:8]}")

    with contextlib.ExitStack() as stack:
        stop = stack.enter_context(stop_on_signals())
        backend = open_backend(specs, placement_of(options), stop, say)
        stack.callback(backend.close)
        names = [player.title for player in backend.open().players]
        ledger = stack.enter_context(contextlib.closing(Ledger(folder, setup)))
        contest = Match(specs, terms, ledger, say)
        before, started = contest.played, time.monotonic()
        say(f"resuming {folder} after {before:,} games" if before else f"saving games in {folder}")

        def describe() -> str:
            progress = pace(
                contest.played - before, contest.total - before, time.monotonic() - started
            )
            return f"{progress}, score {contest.score().score:.1%}"

        with metered(describe) as tick:
            run_workers(backend, contest.play_one, stop, tick)
    report = contest.report(names)
    if options["as_json"]:
        emit_json(report)
    else:
        emit(plain("\n".join(_lines(report, book is not None))) + "\n")


def _row(label: str, figures: dict[str, Any], sign: str = "") -> str:
    low, high = figures["interval"]
    least, most = figures["elo_interval"]
    score = f"{figures['score']:{sign}6.1%} ({low:{sign}.1%} to {high:{sign}.1%})"
    row = f"{label:<14}{score:<28}{figures['elo']:+5.0f} Elo ({least:+.0f} to {most:+.0f})"
    if "games" not in figures:
        return row
    return f"{row:<70}{figures['games']:,} games, {figures['distinct_games']:,} distinct"


def _lines(report: dict[str, Any], booked: bool) -> list[str]:
    names = report["players"]
    lines = [f"{names[0]} against {', '.join(names[1:])}; intervals are 95%", ""]
    for label, figures in (
        ("With book" if booked else "Score", report),
        ("No book", report.get("baseline")),
    ):
        if figures:
            lines.append(_row(label, figures))
            lines += [_row(f"  as {c}", figures[f"as_{c.lower()}"]) for c in ("Black", "White")]
    if "difference" in report:
        lines.append(_row("Gain", report["difference"], "+"))
    if booked:
        moves, saved = report["book_moves"], report["seconds_saved"]
        lines += ["", f"The book plays {moves:.1f} moves a game, and saves {saved:.2f} s a game."]
    if report["voided"]:
        lines.append(f"{report['voided']} voided games were played again.")
    if test := report.get("sprt"):
        verdict = {
            "H1": f"nearer {test['elo1']:+g} Elo than {test['elo0']:+g}",
            "H0": f"nearer {test['elo0']:+g} Elo than {test['elo1']:+g}",
        }.get(test["decision"], "undecided")
        lines.append(f"SPRT: {verdict} (LLR {test['llr']:.2f}, bounds ±{test['bound']:.2f})")
    if "standings" in report:
        lines += ["", *(f"{number}: {name}" for number, name in enumerate(names, 1)), ""]
        lines += [
            _row(f"{p['players'][0] + 1} v {p['players'][1] + 1}", p) for p in report["pairings"]
        ]
        ranked = sorted(report["standings"], key=lambda row: -row["score"])
        lines += ["", *(_row(f"{row['player'] + 1} v all", row) for row in ranked)]
    return lines
