"""From the file to the values that the jobs take."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.formats import charsets
from autobook.go.time_control import TimeControl
from autobook.options.clocks import parse_clock
from autobook.options.durations import parse_duration
from autobook.options.schema import ConfigFile, EngineTable, parse
from autobook.play.backend import Placement

MOVE_TIMEOUT = 300.0


@dataclass(frozen=True)
class Config:
    book: Path
    engine: EngineSpec
    opponents: tuple[EngineSpec, ...]
    #: Measured against, and never met in the build.
    test_opponents: tuple[EngineSpec, ...]
    advisor: EngineSpec | None
    referee: EngineSpec | None
    #: Size, komi, rules, handicap and depth; None takes the book's own, or the default.
    settings: Mapping[str, Any]
    seconds: float | None
    move_timeout: float
    placement: Placement
    clock: TimeControl | None

    @property
    def all_opponents(self) -> tuple[EngineSpec, ...]:
        return self.opponents + self.test_opponents


def read_config(path: Path) -> Config:
    """Paths in the file, those in commands included, start at the file's folder."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise AutobookError(f"there is no {path}; `autobook init` writes one") from None
    try:
        text = data.decode(charsets.of_file(data))
        return _resolve(parse(tomllib.loads(text)), path.parent)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise AutobookError(f"{path} is not valid TOML: {error}") from None
    except AutobookError as error:
        raise AutobookError(f"{path}: {error}") from None


def _resolve(file: ConfigFile, home: Path) -> Config:
    def locate(name: str) -> Path:
        return home / os.path.expanduser(name)  # noqa: PTH111

    def spec(table: EngineTable) -> EngineSpec:
        # A cluster's workers have folders of their own.
        folder = table.folder if file.scheduler else locate(table.folder or "").resolve()
        environment = tuple((name, str(value)) for name, value in table.environment.items())
        return EngineSpec(table.command, table.label, folder, environment, table.setup)

    settings: dict[str, Any] = {
        "size": file.size,
        "komi": file.komi,
        "rules": file.rules and file.rules.lower(),
        "handicap": file.handicap,
        "depth": file.depth,
    }
    # Only a check. Whether the komi fits depends on the size, which a flag or the book may give.
    Settings(**{name: value for name, value in settings.items() if value is not None})
    authority, certificate, key = (
        name and str(locate(name)) for name in (file.tls_ca_file, file.tls_cert, file.tls_key)
    )
    return Config(
        book=locate(file.book),
        engine=spec(file.engine),
        opponents=tuple(map(spec, file.opponents)),
        test_opponents=tuple(map(spec, file.test_opponents)),
        advisor=spec(file.advisor) if file.advisor else None,
        referee=spec(file.referee) if file.referee else None,
        settings=settings,
        seconds=_seconds("time", file.time),
        move_timeout=_seconds("move_timeout", file.move_timeout) or MOVE_TIMEOUT,
        placement=Placement(file.workers, file.scheduler, (authority, certificate, key)),
        clock=None if file.clock is None else parse_clock(file.clock),
    )


def _seconds(key: str, value: str | float | None) -> float | None:
    try:
        return None if value is None else parse_duration(value)
    except AutobookError as error:
        raise AutobookError(f"{key}: {error}") from None
