"""What a new engine process is asked and told before its first game."""

import contextlib
from typing import NamedTuple

from autobook.book.analysis import Identity
from autobook.book.settings import Settings
from autobook.engines.process import Process
from autobook.engines.rule_commands import rule_commands
from autobook.engines.spec import EngineSpec
from autobook.engines.time_commands import TimeCommands, agree_on_commands
from autobook.errors import EngineError, RefusalError
from autobook.go.time_control import TimeControl
from autobook.text import scrubbed

#: Loading a network can take far longer than a move.
START_SECONDS = 120.0
#: How long a started engine may take over the second of two commands that came together.
BATCH_TEST_SECONDS = 2.0


class Greeting(NamedTuple):
    identity: Identity
    commands: frozenset[str]
    #: The rules, size and set-up commands that it accepted.
    preamble: list[str]
    warnings: list[str]
    time_commands: TimeCommands | None


def start_timeout(move_timeout: float) -> float:
    return min(START_SECONDS, 10 * move_timeout) + move_timeout


def greet(
    process: Process,
    spec: EngineSpec,
    settings: Settings,
    timeout: float,
    time_control: TimeControl | None,
) -> Greeting:
    def optional(command: str, seconds: float = timeout) -> str:
        with contextlib.suppress(RefusalError):
            return process.ask(command, seconds)
        return ""

    patient = start_timeout(timeout)
    identity = spec.identity(optional("name", patient), optional("version"))
    name = process.name = identity.title
    commands = frozenset(optional("list_commands").split())
    preamble, warnings, agreed = [], [], None
    for command in rule_commands(settings.ruleset, commands):
        try:
            process.ask(command, timeout)
            preamble.append(command)
        except RefusalError as refusal:
            warnings.append(
                f"{name} refused {settings.rules} rules, and plays by its own: "
                f"{scrubbed(refusal.stderr, spec.secrets)[:200]}"
            )
    try:
        process.ask(command := f"boardsize {settings.size}", patient)
        preamble.append(command)
    except RefusalError:
        # NoGo engines are often fixed at 9x9, and lack the command.
        if settings.ruleset.counted or settings.size != 9:
            raise
    for command in spec.setup:
        process.ask(command, patient)
        preamble.append(command)
    if time_control:
        agreed = agree_on_commands(time_control, commands, lambda text: process.ask(text, timeout))
        unaware = "takes no time settings, but loses if its time runs out"
        if problem := agreed.shortcoming if agreed else unaware:
            warnings.append(f"{name} {problem}")
    return Greeting(identity, commands, preamble, warnings, agreed)


def answers_a_batch(process: Process, timeout: float) -> bool:
    """An engine that reads its input carelessly loses all but the first line of a write."""
    process.send(["name", "name"])
    try:
        for seconds in (timeout, BATCH_TEST_SECONDS):
            with contextlib.suppress(RefusalError):
                process.receive("name", seconds)
    except EngineError:
        return False
    return True
