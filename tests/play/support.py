import contextlib

from autobook.play.runner import EngineSpecs, LocalRunner
from tests.support import NINE


def runner_of(*players, settings=NINE, timeout=60, **others):
    return contextlib.closing(LocalRunner(EngineSpecs(settings, players, timeout, **others)))


def favourite(weights):
    return max(weights, key=weights.get)
