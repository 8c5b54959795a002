"""`autobook export` and `autobook games`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from autobook.cli import options as shared
from autobook.cli.terminal import emit, say
from autobook.cli.values import NumberRange
from autobook.errors import AutobookError

_GNUGO_ONLY = ("min_position", "min_percent", "min_players", "by_results")
_output_option = click.option(
    "-o", "--output", type=shared.PATH, metavar="FILE", help="[default: stdout]"
)


def deliver(text: str, output: Path | None) -> None:
    from autobook.store.files import write_durably

    if output is None or str(output) == "-":
        emit(text)
    elif output.is_dir() or not output.resolve().parent.is_dir():
        problem = "it is a folder" if output.is_dir() else "its folder does not exist"
        raise AutobookError(f"cannot write {output}: {problem}")
    elif output.exists() and not output.is_file():
        output.write_bytes(text.encode(errors="replace"))
    else:
        write_durably(output.resolve(), text.encode(errors="replace"))


@click.command()
@shared.bookdir_argument
@click.option(
    "--format",
    "kind",
    default="pachi",
    type=click.Choice(
        ["pachi", "fbook", "fuego", "gnugo", "sgf", "dot", "html"], case_sensitive=False
    ),
    help="pachi (or fbook), fuego and gnugo are for engines; sgf, dot and html for people.",
)
@click.option(
    "--min-games",
    type=shared.POSITIVE,
    help="Plainly the most-played moves with this many games.  [default: go by the evidence]",
)
@click.option("--depth", type=shared.POSITIVE, help="At most this many moves a line.")
@click.option("--positions", type=shared.POSITIVE, help="For engines: only so many, the likeliest.")
@click.option("--line", default="", metavar="MOVES", help="sgf, dot, html: start from here.")
@click.option("--min-position", type=shared.POSITIVE, default=4, help="gnugo: games in a position.")
@click.option(
    "--min-percent",
    type=NumberRange(0, 100),
    default=1.0,
    help="gnugo: popularity of a move beside the position's top one.",
)
@click.option("--min-players", type=shared.POSITIVE, default=2, help="gnugo: players of a move.")
@click.option("--by-results", is_flag=True, help="gnugo: weigh popularity by results.")
@_output_option
@click.pass_context
def export(
    context: click.Context, /, bookdir: Path, kind: str, output: Path | None, **options: Any
) -> None:
    """Write BOOKDIR's lines for an engine, or its tree for people to read.

    By default the book overrules the engine only where values or games give a reason.
    """
    from autobook.cli.books import reading
    from autobook.formats.gnugo_db import Thresholds
    from autobook.jobs import export as job

    refused = [*(() if kind == "gnugo" else _GNUGO_ONLY)]
    refused.append("positions" if kind in job.FOR_PEOPLE else "line")
    for name in refused:
        if context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to --format {kind}")
    chosen = job.ExportOptions(
        kind, options["min_games"], options["depth"], options["positions"], options["line"],
        Thresholds(*(options[name] for name in _GNUGO_ONLY)),
    )  # fmt: skip
    with reading(bookdir) as book:
        text, remarks = job.export(book, chosen)
    deliver(text, output)
    for remark in remarks:
        say(remark)


@click.command()
@shared.bookdir_argument
@click.option("--voided", is_flag=True, help="The voided games instead, each with its reason.")
@click.option("--split", type=shared.PATH, metavar="DIR", help="Write one file a game into DIR.")
@_output_option
def games(bookdir: Path, voided: bool, split: Path | None, output: Path | None) -> None:
    """Write BOOKDIR's games as one SGF collection, oldest first."""
    from autobook.cli.books import reading
    from autobook.jobs.export import game_texts

    if split and output:
        raise click.UsageError("give --split or --output, not both")
    with reading(bookdir) as book:
        texts = game_texts(book, voided=voided)
    if split:
        split.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(texts, 1):
            (split / f"{number:06}.sgf").write_text(text, encoding="utf-8")
    else:
        deliver("".join(texts), output)
    say(f"{len(texts):,} {'voided games' if voided else 'games'}")
