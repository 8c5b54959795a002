"""KataGo as conda-forge packages it, with the small networks of its own tests."""

import os
import shlex
from pathlib import Path

import pytest

#: By the names that tests use. One evaluation takes a few milliseconds.
NETWORKS = {
    "g103": "g103-b6c96-*.txt.gz",
    "grun50": "grun50-b6c96-*.txt.gz",
    "grun2": "grun2-b6c96-*.txt.gz",
    "g170": "g170-b6c96-*.bin.gz",
    "b10": "g170e-b10c128-*.bin.gz",
}
CONFIGS = Path(__file__).parent / "data" / "katago"


def katago(network="g170", mode="gtp", **overrides):
    """A command for KataGo at one visit. `mode` may be `analysis`; the rest overrides its config.

    Without the package the test is skipped, except where CI is set.
    """
    prefix = os.environ.get("AUTOBOOK_KATAGO_PREFIX")
    if not prefix:
        missing = "set AUTOBOOK_KATAGO_PREFIX to a conda environment that has KataGo"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    pattern = f"etc/conda/test-files/katago/*/cpp/tests/models/{NETWORKS[network]}"
    model = next(Path(prefix).glob(pattern), None) or pytest.fail(f"{prefix} has no {pattern}")
    words = [Path(prefix, "bin/katago"), mode, "-model", model, "-config", CONFIGS / f"{mode}.cfg"]
    if overrides:
        words += ["-override-config", ",".join(f"{key}={overrides[key]}" for key in overrides)]
    return shlex.join(map(str, words))
