"""The options of `check`, `carry`, `sources`, `pin` and `ban`."""

from dataclasses import dataclass

from autobook.options import kinds
from autobook.options.declaring import Options, flag, option


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    repair: bool = flag("Rebuild the tree and the index from the log first.")


@dataclass(frozen=True, kw_only=True)
class CarryOptions(Options):
    komi: float | None = option(None, float, "The new komi.", unset="OLD's, or the new rules' own")
    rules: str | None = option(None, kinds.RULES, "The new rule set.", unset="OLD's")


@dataclass(frozen=True, kw_only=True)
class SourcesOptions(Options):
    retire: tuple[str, ...] = option((), str, "Stop counting its evidence.", metavar="SOURCE")
    restore: tuple[str, ...] = option((), str, "Count it again.", metavar="SOURCE")


@dataclass(frozen=True, kw_only=True)
class OrderOptions(Options):
    """For `pin` and `ban`."""

    undo: bool = flag("Take it back.")
    listing: bool = flag("List them; so does giving no move.", "--list")
