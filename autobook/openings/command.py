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
    from autobook.store.files import names_in
    from autobook.terminal.signals import stop_on_signals

    folder = options.output if options.format == "sgf" else None
    require_free(options.output, [bookdir])
    # gogui-twogtp would play whatever else is there as openings too.
    if folder and folder.exists() and (not folder.is_dir() or names_in(folder)):
        raise AutobookError(f"cannot write the SGF files to {folder}: it is not an empty folder")
    with stop_on_signals() as stop, progress(options.count, None, "openings") as update:
        suite = make_suite(
            bookdir, options, stop,
            lambda found, asked: update(found, f"{asked:,} values" if asked else ""),
        )  # fmt: skip
    if folder:
        deliver_files(as_sgf_files(suite.settings, suite.lines), folder, [bookdir])
    else:
        deliver(suite_text(suite, options), options.output, [bookdir])
    asked = f", with {suite.asked:,} new values from {suite.advisor}" if suite.advisor else ""
    say(f"chose {len(suite.lines):,} openings ({suite.settings.describe()}){asked}")
