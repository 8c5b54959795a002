import contextlib
import threading

from autobook.play.backend import Placement, open_backend
from autobook.play.lineup import EngineSpecs
from autobook.play.runner import LocalRunner
from tests.support import NINE


def runner_of(*players, settings=NINE, timeout=60, **others):
    return contextlib.closing(LocalRunner(EngineSpecs(settings, players, timeout, **others)))


def backend_of(*players, settings=NINE, **others):
    specs = EngineSpecs(settings, players, 60, **others)
    return contextlib.closing(open_backend(specs, Placement(), threading.Event(), print))


def favourite(weights):
    return max(weights, key=weights.get)
