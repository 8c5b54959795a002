"""Runs `autobook` as a fork of a process that has already imported it.

Imports are most of what a short command costs, and the tests run over a thousand. The fork is a
process of its own, with its own pipes, folder and exit status.
"""

import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import sys
from collections import deque

#: Consecutive commands come from different parents, so that their hash seeds differ.
PARENTS = 2
MAX_REQUEST_BYTES = 1 << 17
_idle = deque()


def _start_parent():
    import subprocess

    ours, theirs = socket.socketpair(type=socket.SOCK_STREAM)
    with theirs:
        command = [sys.executable, "-P", __file__, str(theirs.fileno())]
        parent = subprocess.Popen(
            command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )
    return ours, parent


def _read(descriptor):
    with os.fdopen(descriptor) as pipe:
        return pipe.read()


def run(arguments, timeout):
    """The exit status, stdout and stderr. The environment is that of the first calls."""
    from concurrent.futures import ThreadPoolExecutor

    connection, parent = _idle.popleft() if len(_idle) >= PARENTS else _start_parent()
    outputs, inputs = zip(os.pipe(), os.pipe(), strict=True)
    request = json.dumps([arguments, os.getcwd(), timeout]).encode()  # noqa: PTH109
    socket.send_fds(connection, [request + b"\n"], inputs)
    for descriptor in inputs:
        os.close(descriptor)
    with ThreadPoolExecutor() as threads:
        stdout, stderr = threads.map(_read, outputs)
    status = int(parent.stdout.readline())
    _idle.append((connection, parent))
    return status, stdout, stderr


def _import_everything():
    import autobook

    for module in pkgutil.walk_packages(autobook.__path__, "autobook."):
        if module.name != "autobook.__main__":
            importlib.import_module(module.name)
    # A fork's collections would otherwise copy every page.
    gc.freeze()


def _fork_for_each_request(connection):
    """Returns in each fork. The parent exits when the connection closes."""
    while True:
        request, pipes, _, _ = socket.recv_fds(connection, MAX_REQUEST_BYTES, 2)
        if not request:
            sys.exit()
        while not request.endswith(b"\n"):
            request += connection.recv(MAX_REQUEST_BYTES)
        child = os.fork()
        for target, pipe in enumerate(pipes, 1):
            if not child:
                os.dup2(pipe, target)
            os.close(pipe)
        if not child:
            return json.loads(request)
        os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    _import_everything()
    with socket.socket(fileno=int(sys.argv[1])) as connection:
        sys.argv[1:], folder, seconds = _fork_for_each_request(connection)
    os.chdir(folder)
    signal.alarm(seconds)
    runpy.run_module("autobook", run_name="__main__", alter_sys=True)
