"""The options of `export`, `games`, `show` and `serve`."""

from pathlib import Path

import click

from autobook.errors import AutobookError
from autobook.go.grid import COLOUR_NAMES
from autobook.options import kinds
from autobook.options.declaring import Options, flag, option
from autobook.options.groups import GameOptions, SafetyOptions

FOR_ENGINES, FOR_PEOPLE = ("pachi", "fuego", "gnugo"), ("sgf", "dot", "html")
PACK, JSONL = "pack", "jsonl"
#: The options that only some formats take.
_FORMATS_OF = {
    "positions": (*FOR_ENGINES, PACK, JSONL),
    "colour": (*FOR_ENGINES, JSONL),
    "min_games": (*FOR_ENGINES, JSONL, *FOR_PEOPLE),
    "line": FOR_PEOPLE,
    "audit": ("html",),
    **dict.fromkeys(("min_position", "min_percent", "min_players", "by_results"), ("gnugo",)),
}


class OutputOptions(Options):
    output: Path | None = option(
        None, kinds.PATH, "Where to write.", "-o", "--output", metavar="FILE", unset="stdout"
    )


class ExportOptions(SafetyOptions):
    format: str = option(
        "pachi", click.Choice([*FOR_ENGINES, PACK, JSONL, *FOR_PEOPLE], case_sensitive=False),
        "pachi, fuego and gnugo are for engines, pack is for autobook, jsonl is for programs, and "
        "sgf, dot and html are for people.",
    )  # fmt: skip
    min_games: int | None = option(
        None, kinds.POSITIVE, "Plainly the most-played moves with this many games.",
        unset="go by the evidence",
    )  # fmt: skip
    depth: int | None = option(None, kinds.POSITIVE, "At most this many moves a line.")
    positions: int | None = option(
        None, kinds.POSITIVE, "Only so many, the likeliest. Not for people's formats."
    )
    colour: str | None = option(
        None, click.Choice(["black", "white"], case_sensitive=False),
        "For engines and jsonl: only this colour's moves.",
    )  # fmt: skip
    line: str = option("", str, "For people: start from here.", metavar="MOVES")
    audit: Path | None = option(
        None, kinds.PATH, "html: mark the findings that `audit --json` wrote here.", metavar="FILE"
    )
    min_position: int = option(4, kinds.POSITIVE, "gnugo: games in a position.")
    min_percent: float = option(
        1.0, kinds.NumberRange(0, 100), "gnugo: popularity of a move beside the position's top one."
    )
    min_players: int = option(2, kinds.POSITIVE, "gnugo: players of a move.")
    by_results: bool = flag("gnugo: weigh popularity by results.")

    @property
    def side(self) -> int | None:
        return None if self.colour is None else COLOUR_NAMES.index(self.colour.title())

    def check(self) -> None:
        for each in self.declarations():
            applies = each.name not in _FORMATS_OF or self.format in _FORMATS_OF[each.name]
            if not applies and getattr(self, each.name) != each.default:
                raise AutobookError(f"{each.flags[-1]} does not apply to --format {self.format}")


class ExportFileOptions(ExportOptions, OutputOptions):
    """What the command takes. `export()` returns its text, and so has no output."""


class GamesOptions(OutputOptions):
    voided: bool = flag("The voided games instead, each with its reason.")
    split: Path | None = option(None, kinds.FOLDER, "Write one file a game here.", metavar="DIR")

    def check(self) -> None:
        if self.split and self.output:
            raise AutobookError("give --split or --output, not both")


class ShowOptions(SafetyOptions, GameOptions):
    pass


class ServeOptions(SafetyOptions):
    audit: Path | None = option(
        None, kinds.PATH, "Mark the findings that `audit --json` wrote here.", metavar="FILE"
    )
    port: int = option(8361, click.IntRange(0, 65535), "0 takes any free one.")
