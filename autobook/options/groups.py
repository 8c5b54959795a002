"""The options that several commands share. A command's own class inherits those that it takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.errors import AutobookError
from autobook.model import DEFAULT_SAFETY
from autobook.options import kinds
from autobook.options.declaring import Options, option

if TYPE_CHECKING:
    from autobook.book.settings import Settings
    from autobook.go.time_control import TimeControl
    from autobook.play.lineup import EngineSpecs

bookdir_argument = click.argument("bookdir", type=kinds.PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class GameOptions(Options):
    """Left out, each is None, so that a book's own setting can stand."""

    size: int | None = option(None, int, "Board size, 2 to 19.", unset="the book's, or 9")
    komi: float | None = option(
        None, float, "White's extra points.", unset="the book's, or the rules' own"
    )
    rules: str | None = option(None, kinds.RULES, "The rule set.", unset="the book's, or chinese")
    handicap: int | None = option(
        None, int, "Fixed handicap stones: 0, or 2 to 9.", unset="the book's, or 0"
    )

    @property
    def settings(self) -> dict[str, Any]:
        """As arguments of `Settings.choose`."""
        return {name: getattr(self, name) for name in ("size", "komi", "rules", "handicap")}


class NewBookOptions(GameOptions):
    """For commands that may start a book."""

    depth: int | None = option(None, int, "How many moves deep a new book goes.", unset="30")

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"depth": self.depth}


class TrafficOptions(Options):
    gtp_log: Path | None = option(
        None, kinds.OUTPUT_FOLDER, "Keep each engine's traffic and stderr here.", metavar="DIR"
    )


class EngineOptions(TrafficOptions):
    move_timeout: float = option(
        300, kinds.DURATION, "An engine that takes longer has failed.", metavar="SECONDS"
    )

    def specs(
        self, settings: "Settings", players: Sequence[kinds.EngineCommand], **more: Any
    ) -> "EngineSpecs":
        """Its fields that have an option's name take that option, unless `more` gives them."""
        from autobook.play.lineup import EngineSpecs

        named = {
            name: each for name, each in vars(self).items() if name in EngineSpecs.__annotations__
        }
        return EngineSpecs(settings, tuple(players), **named | more)


class PlayingOptions(EngineOptions):
    workers: int | None = option(None, kinds.POSITIVE, "Games at once.", unset="1")
    clock: "TimeControl | None" = option(
        None, kinds.CLOCK,
        "Each player's time: 5m, 5m+2s (increment), 5m+3x30s (byo-yomi), 5m+25/10m (Canadian).",
    )  # fmt: skip
    seed: int | None = option(None, int, "Seeds the search and the engines that take a seed.")
    scheduler: str | None = option(None, str, "Play on this Dask cluster.", metavar="ADDRESS")
    tls_ca_file: str | None = option(None, kinds.EXISTING_FILE, "Dask's certificate authority.")
    tls_cert: str | None = option(None, kinds.EXISTING_FILE, "Our certificate for Dask.")
    tls_key: str | None = option(None, kinds.EXISTING_FILE, "Its private key.")

    def check(self) -> None:
        if self.tls_ca_file or self.tls_cert or self.tls_key:
            if not self.scheduler:
                raise AutobookError("the --tls options need --scheduler")
            if not (self.tls_ca_file and self.tls_cert):
                raise AutobookError("TLS needs both --tls-ca-file and --tls-cert")


class RefereeOptions(Options):
    referee: kinds.MaybeEngine = option(
        None, kinds.ENGINE, "An engine whose final_score decides games."
    )


class ListOptions(Options):
    limit: int | None = option(
        None, kinds.POSITIVE, "The length of each ranked list.", unset="10, or all with --json"
    )

    @property
    def text_limit(self) -> int:
        return self.limit or 10


class SafetyOptions(Options):
    safety: float = option(
        DEFAULT_SAFETY, kinds.SHARE,
        "0 exploits the opponents that the book knows; 1 assumes that the opponent has read it.",
        metavar="SHARE",
    )  # fmt: skip


class GrowthOptions(SafetyOptions, NewBookOptions, PlayingOptions):
    """What `build`, `extend` and `run` all take. These are also the keys of `autobook.toml`."""

    seconds: float | None = option(
        None, kinds.DURATION, "Start nothing after this time: 90, 20m, 1h30m, 2d.", "--time"
    )
    advisors: int = option(
        1, kinds.POSITIVE, "Copies of the advisor, for one that keeps only one core busy."
    )
