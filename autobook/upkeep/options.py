"""The options of `check`, `carry`, `sources`, `pin` and `ban`."""

from autobook.options import kinds
from autobook.options.declaring import Options, flag, option


class CheckOptions(Options):
    repair: bool = flag("Rebuild the tree and the index from the log first.")


class CarryOptions(Options):
    komi: float | None = option(None, float, "The new komi.", unset="OLD's, or the new rules' own")
    rules: str | None = option(None, kinds.RULES, "The new rule set.", unset="OLD's")


class SourcesOptions(Options):
    retire: tuple[str, ...] = option((), str, "Stop counting its evidence.", metavar="SOURCE")
    restore: tuple[str, ...] = option((), str, "Count it again.", metavar="SOURCE")


class OrderOptions(Options):
    """For `pin` and `ban`."""

    undo: bool = flag("Take it back.")
    listing: bool = flag("List them; so does giving no move.", "--list")
