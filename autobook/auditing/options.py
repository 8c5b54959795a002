"""The options of `autobook audit` and `autobook diff`."""

from pathlib import Path

from autobook.errors import AutobookError
from autobook.options import kinds
from autobook.options.declaring import flag, option
from autobook.options.groups import (
    GameOptions,
    ListOptions,
    PlayingOptions,
    RefereeOptions,
    SafetyOptions,
)


class AuditOptions(ListOptions, SafetyOptions, GameOptions, RefereeOptions, PlayingOptions):
    advisor: kinds.MaybeEngine = option(
        None, kinds.ENGINE, "The engine whose values judge the book. It is required."
    )
    seconds: float = option(
        600, kinds.DURATION, "The whole audit's time, earlier sittings included: 90, 20m, 1h30m.",
        "--time",
    )  # fmt: skip
    tolerance: float = option(
        1.0, kinds.NumberRange(0, 100), "A move that may lose no more than this is sound.",
        metavar="POINTS",
    )  # fmt: skip
    vary: bool = flag("The book is played with --vary, or by an engine that varies, as Fuego does.")
    engine: kinds.MaybeEngine = option(
        None, kinds.ENGINE, "The book's engine: test its moves after the book, and play a rival."
    )
    rival_positions: int | None = option(
        None, kinds.POSITIVE, "The positions in each counter-book.",
        unset="as many as a quarter of --time gives",
    )  # fmt: skip
    games: int = option(100, kinds.POSITIVE, "Against each counter-book, after --time.")
    mend: Path | None = option(
        None, kinds.PATH, "Take the findings into this BOOKDIR, or write this corrected fbook.",
        metavar="PATH",
    )  # fmt: skip
    sgf: Path | None = option(None, kinds.PATH, "Write the findings as SGF.", metavar="FILE")
    out: Path | None = option(
        None, kinds.PATH, "Folder for the audit's values and games.", unset="BOOK.audit"
    )

    def check(self) -> None:
        if not self.advisor:
            raise AutobookError(
                "an audit needs --advisor: an engine that gives values, such as KataGo"
            )
        if self.rival_positions and not self.engine:
            raise AutobookError("the rival plays against the book's engine, so give --engine")


class DiffOptions(ListOptions, GameOptions):
    pass
