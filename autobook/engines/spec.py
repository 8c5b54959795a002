"""How an engine is started, and how it is named without giving away a path."""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path, PurePath

from autobook.book.analysis import Identity
from autobook.errors import EngineStartError

MAX_NAME = 100
# A word may hold several paths, as in `a=/x/y,b=/z` or a search path.
_DIRECTORIES = re.compile(r"[^=,:]*/(?=[^=,:/])|/+(?=$|[,:])")
_ABSOLUTE_DIRECTORIES = re.compile(r"(?<![\w.])(?:~|\.\.?)?/\S*/")


@dataclass(frozen=True)
class EngineSpec:
    command: str
    label: str | None = None
    #: The working folder. A relative path to the program starts there.
    folder: str | Path | None = None
    #: Added to our own environment.
    environment: tuple[tuple[str, str], ...] = ()
    #: GTP commands, sent each time the engine starts, after its rules and board size.
    setup: tuple[str, ...] = ()

    @classmethod
    def of(cls, engine: "str | EngineSpec") -> "EngineSpec":
        return cls(engine) if isinstance(engine, str) else engine

    @property
    def words(self) -> list[str]:
        try:
            words = shlex.split(self.command)
        except ValueError as error:
            raise EngineStartError(f"cannot read the command {self.command!r}: {error}") from None
        if not words:
            raise EngineStartError("an engine command is empty")
        return words

    @property
    def program_name(self) -> str:
        return PurePath(self.words[0]).name

    @property
    def digest(self) -> str:
        """The same wherever the engine and its files are installed."""
        groups = [
            self.words,
            *(command.split() for command in self.setup),
            sorted(f"{name}={value}" for name, value in self.environment),
        ]
        stripped = [[_DIRECTORIES.sub("", word) for word in group] for group in groups]
        return hashlib.sha256(json.dumps(stripped).encode()).hexdigest()[:8]

    def identity(self, name: str, version: str) -> Identity:
        """From what the engine says of itself, which may be nothing."""
        name, version = (
            _ABSOLUTE_DIRECTORIES.sub("", " ".join(text.split())) for text in (name, version)
        )
        name = (name or self.program_name)[:MAX_NAME]
        version = version[: max(0, MAX_NAME - len(name) - 1)].strip()
        return Identity(name, version, self.label or self.digest)

    def arguments(self) -> list[str]:
        """The argument list, with the program found. No shell ever sees it."""
        words = self.words
        if self.folder is not None and not Path(self.folder).is_dir():
            raise EngineStartError(f"cannot start {self.command!r}: {self.folder} is not a folder")
        if words[0] == "builtin":
            return [sys.executable, "-P", "-m", "autobook", *words]
        program = os.path.expanduser(words[0])  # noqa: PTH111
        if self.folder is not None and "/" in program:
            program = str(Path(self.folder, program).absolute())
        # Debian installs game programs outside most people's PATH.
        folders = [*os.get_exec_path({**os.environ, **dict(self.environment)}), "/usr/games"]
        found = shutil.which(program, path=os.pathsep.join(folders))
        if found is None:
            problem = "is not an executable file" if Path(program).exists() else "was not found"
            raise EngineStartError(f"cannot start {self.command!r}: the program {problem}")
        return [found, *words[1:]]
