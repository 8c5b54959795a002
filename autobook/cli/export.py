"""`autobook export` and `autobook games`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from autobook.cli import options as shared
from autobook.cli.terminal import emit, say
from autobook.errors import AutobookError

_GNUGO_ONLY = ("min_position", "min_percent", "min_players", "by_results")
_output_option = click.option(
    "-o", "--output", type=shared.PATH, metavar="FILE", help="[default: stdout]"
)


def _deliver(text: str, output: Path | None) -> None:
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
@click.option("--line", default="", metavar="MOVES", help="sgf, dot, html: start from here.")
@click.option("--min-position", type=shared.POSITIVE, default=4, help="gnugo: games in a position.")
@click.option(
    "--min-percent",
    type=click.FloatRange(0, 100),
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

    By default the book overrules the engine only where the games give a reason.
    """
    from autobook.cli.exporters import for_engines, for_people
    from autobook.store.folder import Folder

    readable = kind in ("sgf", "dot", "html")
    for name in (*(() if kind == "gnugo" else _GNUGO_ONLY), *(() if readable else ("line",))):
        if context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to --format {kind}")
    text, summary = (for_people if readable else for_engines)(Folder.open(bookdir), kind, options)
    _deliver(text, output)
    say(summary)


@click.command()
@shared.bookdir_argument
@click.option("--voided", is_flag=True, help="The voided games instead, each with its reason.")
@click.option("--split", type=shared.PATH, metavar="DIR", help="Write one file a game into DIR.")
@_output_option
def games(bookdir: Path, voided: bool, split: Path | None, output: Path | None) -> None:
    """Write BOOKDIR's games as one SGF collection, oldest first."""
    from autobook.book.records import Played, Voided
    from autobook.cli.books import read_records
    from autobook.formats.sgf_write import record_text
    from autobook.store.folder import Folder

    if split and output:
        raise click.UsageError("give --split or --output, not both")
    folder = Folder.open(bookdir)
    found = [r for r in read_records(folder) if isinstance(r, Played | Voided)]
    wanted = sorted(
        (g for g in found if isinstance(g, Voided) == voided), key=lambda g: (g.time, g.id)
    )
    texts = (record_text(folder.settings, game) for game in wanted)
    if split:
        split.mkdir(parents=True, exist_ok=True)
        for number, text in enumerate(texts, 1):
            (split / f"{number:06}.sgf").write_text(text, encoding="utf-8")
    else:
        _deliver("".join(texts), output)
    say(f"{len(wanted):,} {'voided ' * voided}games")
