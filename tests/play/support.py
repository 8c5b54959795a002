import contextlib
import threading

from autobook.play.backend import open_backend
from autobook.play.lineup import EngineSpecs
from autobook.play.runner import Runner
from tests.support import NINE


def runner_of(*players, settings=NINE, timeout=60, **others):
    return contextlib.closing(Runner(EngineSpecs(settings, players, timeout, **others)))


def backend_of(*players, settings=NINE, **others):
    specs = EngineSpecs(settings, players, 60, **others)
    return open_backend(specs, threading.Event())


def favourite(weights):
    return max(weights, key=weights.get)
