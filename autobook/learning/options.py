"""The options of `import` and `review`."""

from pathlib import Path
from typing import Any

import click

from autobook.errors import AutobookError
from autobook.go.grid import BLACK, WHITE
from autobook.options import kinds
from autobook.options.declaring import Options, flag, option
from autobook.options.groups import GameOptions, ListOptions, NewBookOptions, SafetyOptions


def _rank(text: Any) -> str:
    from autobook.formats.sgf_values import read_rank

    if read_rank(str(text)) is None:
        raise AutobookError(f"{text!r} is not a rank")
    return str(text)


class RecordOptions(Options):
    any_komi: bool = flag("Take games and books whatever their komi.")
    encoding: str | None = option(
        None, str, "The records' charset.", metavar="NAME", unset="as declared, or detected"
    )


class ImportOptions(RecordOptions, NewBookOptions):
    as_engine: tuple[str, ...] = option(
        (), str, "Take only this player's games, as the book's engine's own. May be repeated.",
        metavar="NAME",
    )  # fmt: skip
    min_rank: str | None = option(
        None, kinds.Parsed("rank", _rank), "For both players: 5k, 3d, 1p."
    )
    min_moves: int = option(0, click.IntRange(min=0), "Skip shorter games.")
    variations: str | None = option(
        None, click.Choice(["both", "black", "white"], case_sensitive=False),
        "Take every SGF variation's moves, for this colour, as book moves and not as a game.",
    )  # fmt: skip
    report: Path | None = option(
        None, kinds.PATH, "Lists what was skipped.", unset="a temporary file"
    )

    @property
    def colours(self) -> tuple[int, ...]:
        """Those whose moves in an SGF tree are book moves."""
        return {"black": (BLACK,), "white": (WHITE,)}.get(self.variations or "", (BLACK, WHITE))

    def check(self) -> None:
        if self.variations and (self.as_engine or self.min_rank or self.min_moves):
            raise AutobookError(
                "--variations takes no games, so --as-engine, --min-rank and --min-moves do not "
                "apply"
            )


class ReviewOptions(SafetyOptions, RecordOptions, GameOptions, ListOptions):
    as_engine: tuple[str, ...] = option(
        (), str, "Our player in the records; repeat it for more names.", metavar="NAME",
        unset="the book's engine, or the one player who is in every game",
    )  # fmt: skip
    vary: bool = flag("Count equally good moves as book moves, as gtp --vary.")
