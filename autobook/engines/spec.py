"""How an engine is started, and how it is named without giving away a path or a secret."""

import contextlib
import hashlib
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PureWindowsPath

import mslex

from autobook.book.analysis import Identity
from autobook.errors import EngineStartError
from autobook.text import HIDDEN, named_secrets, scrubbed

MAX_NAME = 100
LABEL_DIGITS = 10
WINDOWS = sys.platform == "win32"

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_FORMAT_2_FOLDERS = re.compile(r"[^=,:]*/(?=[^=,:/])|/+(?=$|[,:])")


def split_words(command: str) -> list[str]:
    """By the quoting rules of this system. Nothing is expanded."""
    return mslex.split(command, like_cmd=False) if WINDOWS else shlex.split(command)


def join_words(words: Iterable[str]) -> str:
    """The command that `split_words` reads as these words."""
    return mslex.join(list(words), for_cmd=False) if WINDOWS else shlex.join(words)


@dataclass(frozen=True)
class EngineSpec:
    command: str
    label: str | None = None
    #: The working folder. A relative path to the program starts there.
    folder: str | Path | None = None
    #: Added to our own environment. Those of `env NAME=VALUE PROGRAM` are put here too.
    environment: tuple[tuple[str, str], ...] = ()
    #: GTP commands, sent each time the engine starts, after its rules and board size.
    setup: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # A command that cannot be read is reported when it is started.
        with contextlib.suppress(EngineStartError):
            variables = dict(self.environment) | self._split()[0]
            object.__setattr__(self, "environment", tuple(variables.items()))

    @classmethod
    def of(cls, engine: "str | EngineSpec") -> "EngineSpec":
        if not isinstance(engine, str | cls):
            raise EngineStartError(f"an engine's command must be text, and {engine!r} is not")
        return cls(engine) if isinstance(engine, str) else engine

    def _split(self) -> tuple[dict[str, str], list[str]]:
        """The variables that a leading `env` sets, and the rest. Windows has no `env` program."""
        try:
            words = split_words(self.command)
        except ValueError as error:
            raise EngineStartError(f"cannot read the command {self.command!r}: {error}") from None
        if not words:
            raise EngineStartError("an engine command is empty")
        assignments = list(takewhile(_ASSIGNMENT.match, words[1:])) if words[0] == "env" else []
        if not assignments or not (rest := words[1 + len(assignments) :]):
            return {}, words
        return dict(word.partition("=")[::2] for word in assignments), rest

    @property
    def words(self) -> list[str]:
        """The program and its arguments."""
        return self._split()[1]

    @property
    def is_builtin(self) -> bool:
        return self.words[0] == "builtin"

    @property
    def program_name(self) -> str:
        return PureWindowsPath(self.words[0]).name  # It takes both kinds of slash.

    @property
    def secrets(self) -> list[str]:
        """What must not reach a shared file, even if the engine repeats it."""
        texts = [self.command, *self.setup]
        values = [value for _, value in self.environment]
        return values + [secret for text in texts for secret in named_secrets(text)]

    @property
    def public(self) -> str:
        """The command as a shared file may show it."""
        secrets = self.secrets
        variables = [f"{name}={HIDDEN}" for name in self._split()[0]]
        words = [scrubbed(word, secrets) for word in self.words]
        words = [HIDDEN if word in named_secrets(self.command) else word for word in words]
        words = [f'"{word}"' if " " in word else word for word in words]
        return " ".join(["env", *variables, *words] if variables else words)

    @property
    def digest(self) -> str:
        """The label that format 2 books gave it: a digest of the command without its folders."""
        groups = [
            split_words(self.command),
            *(command.split() for command in self.setup),
            sorted(f"{n}={value}" for n, value in self.environment if n not in self._split()[0]),
        ]
        stripped = [[_FORMAT_2_FOLDERS.sub("", word) for word in group] for group in groups]
        return hashlib.sha256(json.dumps(stripped).encode()).hexdigest()[:8]

    def title(self, name: str, version: str) -> tuple[str, str]:
        """A name and version fit to store, from what the engine says, which may be nothing."""
        name, version = (" ".join(scrubbed(text, self.secrets).split()) for text in (name, version))
        name = (name or self.program_name)[:MAX_NAME]
        return name, version[: max(0, MAX_NAME - len(name) - 1)].strip()

    def identity(self, name: str, version: str, fingerprint: str = "") -> Identity:
        label = self.label or fingerprint[:LABEL_DIGITS]
        return Identity(
            *self.title(name, version), label, False, fingerprint, self.label or self.digest
        )

    def arguments(self) -> list[str]:
        """The argument list, with the program found. No shell ever sees it."""
        words = self.words
        if self.folder is not None and not Path(self.folder).is_dir():
            raise EngineStartError(f"cannot start {self.command!r}: {self.folder} is not a folder")
        if self.is_builtin:
            return [sys.executable, "-P", "-m", "autobook", *words]
        program = os.path.expanduser(words[0])  # noqa: PTH111
        if self.folder is not None and program != self.program_name:
            program = str(Path(self.folder, program).absolute())
        # Debian installs game programs outside most people's PATH.
        folders = [*os.get_exec_path({**os.environ, **dict(self.environment)}), "/usr/games"]
        found = shutil.which(program, path=os.pathsep.join(folders))
        if found is None:
            problem = "is not an executable file" if Path(program).exists() else "was not found"
            raise EngineStartError(f"cannot start {self.command!r}: the program {problem}")
        return [found, *words[1:]]
