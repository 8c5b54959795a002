"""Starts an engine for another controller, which cannot be told to set it up.

Its argument is a JSON file that gives the engine's arguments, folder and environment, and the GTP
commands to send first. After those it only copies bytes. It runs without the package, to start
quickly.
"""

import contextlib
import io
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO


def _skip_reply(output: IO[bytes]) -> None:
    for line in output:
        if line.startswith((b"=", b"?")) and not line.startswith((b"==", b"??")):
            break
    for line in output:
        if not line.strip():
            break


def _copy_commands(engine_input: IO[bytes]) -> None:
    with contextlib.suppress(OSError), engine_input:
        while data := os.read(0, 65536):
            engine_input.write(data)
            engine_input.flush()


def _main(path: str) -> int:
    plan = json.loads(Path(path).read_bytes())
    engine = subprocess.Popen(
        plan["arguments"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=plan["folder"],
        env=os.environ | plan["environment"],
    )
    assert engine.stdin and isinstance(engine.stdout, io.BufferedReader)
    with contextlib.suppress(OSError):
        for command in plan["commands"]:
            engine.stdin.write(f"{command}\n".encode())
            engine.stdin.flush()
            _skip_reply(engine.stdout)
        threading.Thread(target=_copy_commands, args=[engine.stdin], daemon=True).start()
        while data := engine.stdout.read1():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    return engine.wait()


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1]))
