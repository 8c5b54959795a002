"""Engine processes, which each system starts, talks to and ends in its own way."""

import contextlib
import sys
import threading
import time
from pathlib import Path

import pytest

from autobook.engines.process import Process
from autobook.errors import EngineError, NoAnswerError
from tests.support import command_of, fake, is_running, wait_for


@contextlib.contextmanager
def python(code):
    Path("engine.py").write_text(code)
    process = Process(command_of(sys.executable, "engine.py"))
    try:
        yield process
    finally:
        process.close(politely=False)


def test_one_thread_may_send_while_another_reads():
    with contextlib.closing(Process(fake())) as process:
        sender = threading.Thread(
            target=lambda: [process.send(["name", "version"]) for _ in range(500)]
        )
        sender.start()
        replies = [process.receive("either", 60) for _ in range(1000)]
        sender.join()
    assert replies == ["fake", ""] * 500


def test_a_prompt_after_a_reply_does_not_hide_the_next():
    code = "import os, sys\nfor line in sys.stdin: os.write(1, b'= yes\\n\\ngtp> ')"
    with python(code) as process:
        assert [process.ask("name", 60) for _ in range(3)] == ["yes"] * 3


def test_an_engine_that_never_reads_cannot_block_a_write():
    with python("import time; time.sleep(600)") as process:
        process.send(["x" * 1000] * 1000)
        with pytest.raises(NoAnswerError):
            process.receive("x", 0.1)


def test_the_child_of_a_dead_engine_is_ended_too():
    code = """import subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], stdout=sys.stdout)
print(child.pid, flush=True)
sys.exit("out of memory")"""
    with python(code) as process:
        child = int(process.read_line("its child", time.monotonic() + 60))
        with pytest.raises(EngineError, match="exited with status 1") as error:
            process.ask("name", 60)
    assert error.value.stderr == "out of memory"
    wait_for(lambda: not is_running(child), 20)
