import subprocess
import sys

from tests.cluster import Cluster, free_port
from tests.support import (
    assert_sound,
    fake,
    games_of,
    is_running,
    program,
    run,
    run_json,
    start,
    valuer,
    wait_for,
)  # fmt: skip

#: Goes before `python -m autobook`, and shortens its wait for a scheduler that is not there.
IMPATIENT = (
    sys.executable,
    "-c",
    "import sys, autobook.play.cluster, autobook.cli; del sys.argv[1:4]; "
    "autobook.play.cluster.CONNECT_SECONDS = 1; autobook.cli.main()",
)


def test_workers_join_and_die_and_the_coordinator_too(book, tmp_path):
    pids = tmp_path / "pids"
    engine = fake("--sleep", 0.03, "--pids", pids)
    with Cluster(tmp_path) as cluster:
        arguments = "build", engine, engine, book, "--scheduler", cluster.address, "--size", 5
        build = start(*arguments, "--games", 16)
        cluster.callback(build.kill)
        doomed = cluster.add_worker()
        wait_for(lambda: games_of(book) >= 4)
        doomed.kill()
        cluster.add_worker()
        assert "played 16 games" in build.communicate(timeout=120)[1]
        assert assert_sound(book) == 16
        assert len(pids.read_text().split()) <= 12
        wait_for(lambda: not any(map(is_running, pids.read_text().split())), 20)

        build = start(*arguments)
        cluster.callback(build.kill)
        wait_for(lambda: games_of(book) >= 19)
        build.kill()
        build.communicate()
        before = run_json("status", book)["games"]
        run(*arguments, "--games", 3)
        assert assert_sound(book) == before + 3

        options = "--scheduler", cluster.address, "--games", 4
        assert run_json("match", engine, engine, "--book", book, *options)["book_moves"] > 0
        preparing = "--scheduler", cluster.address, "--games", 2, "--advisor", valuer()
        built = run_json("build", engine, engine, tmp_path / "prepared", *preparing)
        assert (built["analysed"] > 0, assert_sound(tmp_path / "prepared")) == (True, 2)
        error = run("build", "absent-engine", engine, tmp_path / "new", *options, status=1).stderr
        assert "the worker on" in error
        assert "absent-engine" in error
        assert not (tmp_path / "new").exists()

        build = start(*arguments)
        cluster.callback(build.kill)
        wait_for(lambda: games_of(book) > before + 3)
        cluster.scheduler.kill()
        error = build.communicate(timeout=120)[1]
        assert "lost the Dask scheduler" in error
        assert "Traceback" not in error
        assert_sound(book)


def test_an_unreachable_scheduler(book):
    address = f"tcp://127.0.0.1:{free_port()}"
    arguments = "build", fake(), fake(), book, "--scheduler", address
    error = run(*arguments, status=1, prefix=IMPATIENT).stderr
    assert error.startswith(f"autobook: cannot reach the Dask scheduler at {address}")
    assert not book.exists()


def test_tls(book, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost"
    command = [program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    tls = "--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key
    with Cluster(tmp_path, "tls", tls) as cluster:
        cluster.add_worker()
        arguments = "build", fake(), fake(), book, "--scheduler", cluster.address, "--games", 2
        assert "cannot reach" in run(*arguments, status=1, prefix=IMPATIENT).stderr
        run(*arguments, *tls)
    assert assert_sound(book) == 2
