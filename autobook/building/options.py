"""The options of `build` and `extend`."""

from pathlib import Path

import click

from autobook.errors import AutobookError
from autobook.options import kinds
from autobook.options.declaring import flag, option
from autobook.options.groups import GrowthOptions, RefereeOptions


class BuildOptions(GrowthOptions, RefereeOptions):
    games: int | None = option(None, click.IntRange(min=0), "Play exactly this many more games.")
    opponents: tuple[kinds.EngineCommand, ...] = option(
        (), kinds.ENGINE, "One more opponent. They take turns.", "--opponent"
    )
    advisor: kinds.MaybeEngine = option(
        None, kinds.ENGINE, "A stronger engine, for candidates and values.",
        unset="the engine, if it gives values",
    )  # fmt: skip
    prepare: float | None = option(
        None, kinds.NumberRange(0, 1, max_open=True),
        "The share of the time for values and replies; 0 plays only games.", metavar="SHARE",
        unset="the build decides",
    )  # fmt: skip
    line: str = option("", str, 'Start every game with these moves: "E5 C3".', metavar="MOVES")
    from_games: tuple[Path, ...] = option(
        (), click.Path(exists=True, path_type=Path),
        "Work on the lines of these games, the lost ones first.", "--from", metavar="SOURCE",
    )  # fmt: skip
    as_engine: tuple[str, ...] = option(
        (), str, "The engine's name in those games.", metavar="NAME",
        unset="its GTP name, or the one player who is in all of them",
    )  # fmt: skip
    policy: str = option(
        "thompson",
        click.Choice(["thompson", "shell"]),
        "The tree search; shell is the original scripts' UCT.",
    )
    vary: float = option(
        0.2, kinds.SHARE, "How often to replace a reply that the opponent always gives.",
        metavar="SHARE",
    )  # fmt: skip
    twogtp: str | None = option(
        None, str, "Finish each game with this gogui-twogtp.", metavar="PATH"
    )

    def check(self) -> None:
        if self.policy == "shell" and (self.advisor or self.prepare):
            raise AutobookError("the shell policy takes no --advisor, and does not --prepare")


class ExtendOptions(GrowthOptions):
    positions: int = option(
        20_000, kinds.POSITIVE, "Stop when this many new positions are analysed."
    )
    opponents: tuple[kinds.EngineCommand, ...] = option(
        (), kinds.ENGINE, "Ask this engine for its replies.", "--opponent"
    )
    trust: bool = flag("Vouch for the advisor, so that no games are needed.")
