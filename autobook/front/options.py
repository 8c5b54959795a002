"""The options of `autobook gtp`."""

import click

from autobook.options import kinds
from autobook.options.declaring import flag, option
from autobook.options.groups import GameOptions, SafetyOptions, TrafficOptions


class GtpOptions(SafetyOptions, GameOptions, TrafficOptions):
    learn: bool = flag("Record each game in the BOOKDIR that served it.")
    show_book: bool = flag("Answer a GUI's analysis commands from the book.")
    vary: bool = flag("Vary among equally good moves.")
    seed: int | None = option(None, int, "Makes the choices repeatable.")
    any_komi: bool = flag("Use the book whatever the game's komi.")
    depth: int | None = option(None, kinds.POSITIVE, "Use the book up to this move of a game.")
    colour: str | None = option(
        None, click.Choice(["black", "white"], case_sensitive=False),
        "Use the book for this colour only.",
    )  # fmt: skip
    book_timeout: float = option(
        0.5, kinds.DURATION, "If the book takes longer, the engine plays.", metavar="SECONDS"
    )
    move_timeout: float | None = option(
        None, kinds.DURATION, "An engine that takes longer is restarted.", metavar="SECONDS",
        unset="as long as the controller waits",
    )  # fmt: skip
