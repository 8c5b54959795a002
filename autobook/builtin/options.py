"""The options of `autobook builtin`."""

from autobook.options import kinds
from autobook.options.declaring import Options, flag, option


class BuiltinOptions(Options):
    rules: str = option("chinese", kinds.RULES, "The rule set.")
    playouts: int | None = option(None, kinds.POSITIVE, "For each move.", unset="by board size")
    seed: int | None = option(None, int, "Makes its play repeatable.")
    uniform: bool = flag("NoGo: choose playout moves uniformly.")
