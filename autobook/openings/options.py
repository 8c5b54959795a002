"""The options of `autobook openings`."""

from dataclasses import MISSING
from pathlib import Path

import click

from autobook.errors import AutobookError
from autobook.options import kinds
from autobook.options.declaring import option
from autobook.options.groups import EngineOptions, GameOptions


class OpeningsOptions(GameOptions, EngineOptions):
    count: int = option(MISSING, kinds.POSITIVE, "How many openings.")
    length: int = option(6, click.IntRange(1, 100), "Moves in each.")
    margin: float = option(
        1.0, kinds.NumberRange(0), "The largest lead that is still even.", metavar="POINTS"
    )
    seed: int = option(0, int, "Another seed gives another suite.")
    advisor: kinds.MaybeEngine = option(
        None, kinds.ENGINE, "Search with this engine, which must give values."
    )
    format: str = option(
        "text", click.Choice(["text", "sgf"], case_sensitive=False),
        "sgf is a folder of files, for gogui-twogtp -openings.",
    )  # fmt: skip
    output: Path | None = option(
        None, kinds.PATH, "Where the suite goes.", "-o", "--output", metavar="FILE_OR_DIR",
        unset="stdout, for text",
    )  # fmt: skip

    def check(self) -> None:
        if self.format == "sgf" and str(self.output or "-") == "-":
            raise AutobookError("--format sgf writes a folder, so it needs --output DIR")
