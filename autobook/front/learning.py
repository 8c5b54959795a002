"""`gtp --learn`: handing a session's games to a process that writes them to the books.

In a process of its own, a wait for a lock or a replay of the log takes nothing from the session.
It also finishes its work if the controller kills the session straight after a game.
"""

import contextlib
import os
import pickle
import select
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from autobook.front.games import SessionGame

#: Between games, so that the next one can use what the last has taught.
WAIT_SECONDS = 0.5
EXIT_SECONDS = 5.0


class Assignment(NamedTuple):
    """The first message to the process. Each later one is a game."""

    #: The BOOKDIRs, by their names in the session.
    folders: dict[str, Path]
    any_komi: bool


class Learner:
    def __init__(self, assignment: Assignment, say: Callable[[str], None]) -> None:
        self._assignment, self._say = assignment, say
        self._start()

    def _start(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "autobook.front.learning_process"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True,
        )  # fmt: skip
        #: Games that it has not yet tried to write. It answers each with one byte.
        self._unanswered = 0
        self._send(self._assignment)

    def _send(self, message: Assignment | SessionGame) -> None:
        assert self._child.stdin
        self._child.stdin.write(pickle.dumps(message))
        self._child.stdin.flush()

    def _await_answers(self, seconds: float) -> None:
        assert self._child.stdout
        answers, deadline = self._child.stdout.fileno(), time.monotonic() + seconds
        while self._unanswered > 0:
            ready, _, _ = select.select([answers], [], [], max(0, deadline - time.monotonic()))
            if not ready or not (data := os.read(answers, self._unanswered)):
                return
            self._unanswered -= len(data)

    def learn(self, game: SessionGame) -> None:
        try:
            if self._child.poll() is not None:
                self._say("the process that writes learnt games has died; starting another")
                self.close()
                self._start()
            self._await_answers(0)
            self._send(game)
        except OSError as error:
            self._say(f"game not learnt: {error}")
            return
        self._unanswered += 1
        if self._unanswered == 1:
            self._await_answers(WAIT_SECONDS)

    def close(self) -> None:
        assert self._child.stdin and self._child.stdout
        with contextlib.suppress(OSError):
            self._child.stdin.close()
        self._child.stdout.close()
        try:
            self._child.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._say(f"the book is busy; process {self._child.pid} will finish writing to it")
