"""`autobook openings`."""

from pathlib import Path
from typing import Any

import click

from autobook.options import shared
from autobook.options.kinds import NumberRange
from autobook.terminal.messages import progress, say
from autobook.terminal.outputs import deliver


@click.command()
@shared.bookdir_argument
@click.option("--count", type=shared.POSITIVE, required=True, help="How many openings.")
@click.option("--length", type=click.IntRange(1, 100), default=6, help="Moves in each.")
@click.option(
    "--margin", type=NumberRange(0), default=1.0, metavar="POINTS",
    help="The largest lead that is still even.",
)  # fmt: skip
@click.option("--seed", type=int, default=0, help="Another seed gives another suite.")
@click.option("--advisor", metavar="CMD", help="Search with this engine, which must give values.")
@click.option(
    "--format", "kind", type=click.Choice(["text", "sgf"], case_sensitive=False), default="text",
    help="sgf is a folder of files, for gogui-twogtp -openings.",
)  # fmt: skip
@click.option(
    "-o", "--output", type=shared.PATH, metavar="FILE_OR_DIR", help="[default: stdout, for text]"
)
@shared.game_options
@click.option(
    "--move-timeout", type=shared.Duration(), default="300", metavar="SECONDS",
    help="The longest wait for an answer.",
)  # fmt: skip
@shared.gtp_log_option
def openings(bookdir: Path, kind: str, output: Path | None, **values: Any) -> None:
    """Write a suite of even openings, for `autobook match --openings` or gogui-twogtp.

    They come from BOOKDIR's values and games. --advisor searches beyond those, and BOOKDIR may
    then be new. It keeps the answers, and plays the same moves as before.
    """
    from autobook.openings import suites as job
    from autobook.openings.choosing import Criteria
    from autobook.terminal.signals import stop_on_signals

    folder = output if kind == "sgf" and str(output) != "-" else None
    if folder:
        job.require_empty(folder)
    elif kind == "sgf":
        raise click.UsageError("--format sgf writes a folder, so it needs --output DIR")
    options = job.OpeningsOptions(
        criteria=Criteria(values["length"], values["margin"]),
        settings=shared.wanted_settings(values),
        **{name: values[name] for name in ("count", "seed", "advisor", "move_timeout", "gtp_log")},
    )
    with stop_on_signals() as stop, progress(options.count, None, "openings") as update:
        suite = job.make_suite(
            bookdir, options, warn=say, stop=stop,
            on_progress=lambda found, asked: update(found, f"{asked:,} values" if asked else ""),
        )  # fmt: skip
    if folder:
        job.write_sgf_files(suite, folder)
    else:
        deliver(job.suite_text(suite, options), output)
    asked = f", with {suite.asked:,} new values from {suite.advisor}" if suite.advisor else ""
    say(f"chose {len(suite.lines):,} openings ({suite.settings.describe()}){asked}")
