"""The options of `run`."""

from autobook.options import kinds
from autobook.options.declaring import flag, option
from autobook.options.groups import GrowthOptions


class RunOptions(GrowthOptions):
    seconds: float = option(
        "1h", kinds.DURATION, "For the whole run, earlier sittings included: 20m, 8h.", "--time"
    )
    dry_run: bool = flag("Only try the engines and show the plan; keep nothing.")
