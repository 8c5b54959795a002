"""The keys of the file and their types."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from autobook.errors import AutobookError

# No program can be given a NUL, and a GTP command is one line.
Text = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*\Z")]
Word = Annotated[str, msgspec.Meta(min_length=1, pattern=r"\A[^\x00]*\Z")]
OneLine = Annotated[str, msgspec.Meta(min_length=1, pattern=r"\A[^\x00\r\n]*\Z")]
VariableName = Annotated[str, msgspec.Meta(min_length=1, pattern=r"\A[^\x00=]*\Z")]


class EngineTable(msgspec.Struct, frozen=True):
    command: Word
    label: OneLine | None = None
    folder: Word | None = None
    environment: dict[VariableName, Text | int] = {}
    setup: tuple[OneLine, ...] = ()


class ConfigFile(msgspec.Struct, frozen=True):
    book: Word
    engine: EngineTable
    opponents: Annotated[tuple[EngineTable, ...], msgspec.Meta(min_length=1)]
    test_opponents: tuple[EngineTable, ...] = ()
    advisor: EngineTable | None = None
    referee: EngineTable | None = None
    size: int | None = None
    komi: float | None = None
    rules: str | None = None
    handicap: int | None = None
    depth: int | None = None
    time: str | float | None = None
    move_timeout: str | float | None = None
    clock: str | float | None = None
    workers: Annotated[int, msgspec.Meta(ge=1)] | None = None
    scheduler: Word | None = None
    tls_ca_file: Word | None = None
    tls_cert: Word | None = None
    tls_key: Word | None = None


_TOP_KEYS, _ENGINE_KEYS = ConfigFile.__struct_fields__, EngineTable.__struct_fields__
_HEADERS = {
    "engine": "[engine]",
    "advisor": "[advisor]",
    "referee": "[referee]",
    "opponents": "[[opponents]]",
    "test_opponents": "[[test_opponents]]",
}
#: msgspec's words for types, and TOML's.
_TYPE_NAMES = {" | null": "", "`object`": "`table`", "`$.": "`", " - at ": " at "}


def parse(document: Mapping[str, Any]) -> ConfigFile:
    """`document` is what tomllib read."""
    for key, value in document.items():
        if key not in _TOP_KEYS:
            raise _unknown_key(key, "", _TOP_KEYS)
        if key in _HEADERS:
            _check_engines(_HEADERS[key], value)
    try:
        return msgspec.convert(document, ConfigFile)
    except msgspec.ValidationError as error:
        message = str(error).removeprefix("Object ")
        for theirs, ours in _TYPE_NAMES.items():
            message = message.replace(theirs, ours)
        raise AutobookError(message[0].lower() + message[1:]) from None


def _check_engines(header: str, value: object) -> None:
    tables = value if isinstance(value, list) else [value]
    for table in tables:
        if not isinstance(table, dict) or isinstance(value, list) != header.startswith("[["):
            raise AutobookError(
                f'write {header.strip("[]")} as {header}, with command = "..." on the next line'
            )
        for key in table:
            if key in _TOP_KEYS:
                raise AutobookError(f"{key!r} is under {header}; move it above the first [table]")
            if key not in _ENGINE_KEYS:
                raise _unknown_key(key, f" under {header}", _ENGINE_KEYS)


def _unknown_key(key: str, where: str, known: tuple[str, ...]) -> AutobookError:
    if not where and key in _ENGINE_KEYS:
        return AutobookError(f"{key!r} belongs under a table such as [engine]")
    if nearest := difflib.get_close_matches(key.lower(), known, 1):
        return AutobookError(f"unknown key {key!r}{where}; did you mean {nearest[0]!r}?")
    return AutobookError(f"unknown key {key!r}{where}; the keys are {', '.join(known)}")
