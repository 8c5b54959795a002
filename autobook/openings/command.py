"""`autobook openings`."""

from pathlib import Path

import click

from autobook.errors import AutobookError
from autobook.openings.options import OpeningsOptions
from autobook.options.declaring import takes
from autobook.options.groups import bookdir_argument
from autobook.terminal.messages import progress, say
from autobook.terminal.outputs import deliver, deliver_files, require_free


@click.command()
@bookdir_argument
@takes(OpeningsOptions)
def openings(bookdir: Path, options: OpeningsOptions) -> None:
    """Write a suite of even openings, for `autobook match --openings` or gogui-twogtp.

    They come from BOOKDIR's values and games. --advisor searches beyond those, and BOOKDIR may
    then be new. It keeps the answers, and plays the same moves as before.
    """
    from autobook.formats.openings import as_sgf_files
    from autobook.openings.suites import make_suite, suite_text
    from autobook.store.files import is_stray
    from autobook.terminal.signals import stop_on_signals

    folder = options.output if options.format == "sgf" else None
    require_free(options.output, [bookdir])
    # gogui-twogtp would play whatever else is there as openings too.
    is_taken = folder and folder.exists()
    if folder and folder.is_dir():
        is_taken = not all(is_stray(entry.name) for entry in folder.iterdir())
    if is_taken:
        raise AutobookError(f"cannot write the SGF files to {folder}: it is not an empty folder")
    with stop_on_signals() as stop, progress(options.count, None, "openings") as update:
        suite = make_suite(
            bookdir, options, say, stop,
            lambda found, asked: update(found, f"{asked:,} values" if asked else ""),
        )  # fmt: skip
    if folder:
        deliver_files(as_sgf_files(suite.settings, suite.lines), folder, [bookdir])
    else:
        deliver(suite_text(suite, options), options.output, [bookdir])
    asked = f", with {suite.asked:,} new values from {suite.advisor}" if suite.advisor else ""
    say(f"chose {len(suite.lines):,} openings ({suite.settings.describe()}){asked}")
