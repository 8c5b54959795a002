import contextlib
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from autobook.errors import StoppedError
from autobook.options.kinds import parse_clock
from autobook.play.backend import Stop, open_backend
from autobook.play.lineup import EngineSpecs, Pairing
from tests.cluster import Cluster
from tests.matches.test_clock import SCRIPT, timed, told
from tests.play.support import backend_of
from tests.support import NINE, fake, line, listening


def test_a_dask_worker_answers_as_a_local_runner_does(tmp_path):
    players = fake("--first", "--answer", "autobook-rules=?no"), fake("--fault", "die")
    advisor = fake("--answer", "autobook-analyze=winrate 0.7 C3 2 D4 1")

    def questions(backend):
        analyses = backend.advisor.analyse([((), 1), (line("E5"), 2)])
        with contextlib.closing(backend.runner()) as runner:
            failure = runner.finish(Pairing((0, 1), 1), ()).failure
            replies = runner.replies([(0, line("E4"))] * 6, 1)
        return analyses, replies, failure.public, failure.public_stderr

    with backend_of(*players, advisor=advisor) as backend:
        roster, answers = backend.roster, questions(backend)
    warnings = []
    with Cluster(tmp_path) as cluster, listening(warnings.append):
        cluster.add_worker()
        with backend_of(*players, advisor=advisor, scheduler=cluster.address) as backend:
            assert backend.roster == roster
            assert questions(backend) == answers
    assert warnings.count(roster.warnings[0]) == 1


def test_a_games_clock_survives_another_game_on_the_same_engines(tmp_path):
    log = tmp_path / "log"
    engine = timed("--script", SCRIPT, "--sleep", 0.05, "--log", log)
    players, clock = (engine, timed("--script", SCRIPT)), parse_clock("81")
    with Cluster(tmp_path) as cluster:
        cluster.add_worker()
        with backend_of(*players, clock=clock, scheduler=cluster.address) as backend:
            one, other = backend.runner(), backend.runner()
            _, seconds = one.reply(Pairing((0, 1), 1), ())
            other.finish(Pairing((0, 1), 2), line(SCRIPT))
            assert (
                one.finish(Pairing((0, 1), 1), line(SCRIPT), False, {0: seconds}).seconds[0] > 0.08
            )
    first, others, second = told(log)
    assert first == others == 81 > second + 0.04


def test_the_advisor_moves_when_its_worker_dies(tmp_path):
    pids = tmp_path / "pids"
    advisor = fake("--first", "--pids", pids)
    with Cluster(tmp_path) as cluster:
        doomed = cluster.add_worker()
        with (
            backend_of(advisor=advisor, scheduler=cluster.address) as backend,
            ThreadPoolExecutor(4) as pool,
        ):
            cluster.add_worker()
            before = list(pool.map(backend.advisor.analyse, [[((), 1)]] * 8))
            assert len(pids.read_text().split()) == 1
            doomed.kill()
            assert backend.advisor.analyse([((), 1)]) == before[0]


def test_the_wait_for_workers_ends_with_the_whole_job_and_leaves_the_callers_logging_on(tmp_path):
    whole, heard = threading.Event(), []
    with (
        Cluster(tmp_path) as cluster,
        listening(lambda message: (heard.append(message), whole.set())),
        pytest.raises(StoppedError),
    ):
        specs = EngineSpecs(NINE, (fake(),), 60, scheduler=cluster.address)
        open_backend(specs, Stop(whole.is_set)).__enter__()
    assert heard == [f"waiting for workers to join {cluster.address}"]
    assert logging.getLogger("the caller").isEnabledFor(logging.ERROR)
