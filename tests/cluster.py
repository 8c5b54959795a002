"""A real Dask scheduler and workers, on loopback."""

import contextlib
import os
import socket
import subprocess
import sys

from tests.support import wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Cluster(contextlib.ExitStack):
    def __init__(self, folder, protocol="tcp", options=()):
        super().__init__()
        port, self.folder, self.options = free_port(), folder, [*map(str, options)]
        self.address = f"{protocol}://127.0.0.1:{port}"
        ready = folder / f"scheduler-{port}.json"
        self.scheduler = self._dask(
            "scheduler", "--port", port, "--protocol", protocol, "--scheduler-file", ready
        )
        wait_for(ready.exists)

    def _dask(self, *arguments, **environment):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *self.options]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self.folder / "dask.log").open("a") as log:
            process = subprocess.Popen(command, stderr=log, env={**os.environ, **environment})
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def add_worker(self, threads=2, **environment):
        return self._dask(
            "worker", self.address, "--no-nanny", "--nthreads", threads, **environment
        )
