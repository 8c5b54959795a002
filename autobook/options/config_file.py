"""Reading `autobook.toml`. Its top keys are the book, the engines and the `GrowthOptions`."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import click
import msgspec

from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.formats import charsets
from autobook.options.declaring import Declaration
from autobook.options.groups import GrowthOptions
from autobook.store.files import read_input

MAX_BYTES = 1 << 20

# No program can be given a NUL, and a GTP command is one line.
_Text = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00]*\Z")]
_Word = Annotated[str, msgspec.Meta(min_length=1, pattern=r"\A[^\x00]*\Z")]
_OneLine = Annotated[str, msgspec.Meta(min_length=1, pattern=r"\A[^\x00\r\n]*\Z")]
_VariableName = Annotated[str, msgspec.Meta(min_length=1, pattern=r"\A[^\x00=]*\Z")]


class _EngineTable(msgspec.Struct, frozen=True):
    command: _Word
    label: _OneLine | None = None
    folder: _Word | None = None
    environment: dict[_VariableName, _Text | int] = {}
    setup: tuple[_OneLine, ...] = ()


class _Tables(msgspec.Struct, frozen=True):
    book: _Word
    engine: _EngineTable
    opponents: Annotated[tuple[_EngineTable, ...], msgspec.Meta(min_length=1)]
    test_opponents: tuple[_EngineTable, ...] = ()
    advisor: _EngineTable | None = None
    referee: _EngineTable | None = None


_OPTIONS = {each.key: each for each in GrowthOptions.declarations()}
_TOP_KEYS, _ENGINE_KEYS = (*_Tables.__struct_fields__, *_OPTIONS), _EngineTable.__struct_fields__
_HEADERS = {
    "engine": "[engine]",
    "advisor": "[advisor]",
    "referee": "[referee]",
    "opponents": "[[opponents]]",
    "test_opponents": "[[test_opponents]]",
}
#: msgspec's words for types, and TOML's.
_TYPE_NAMES = {" | null": "", "`object`": "`table`", "`$.": "`", " - at ": " at "}
#: Comments and strings. `cut` is a string whose closing quote follows a backslash.
_TOKEN = re.compile(
    r"""\#.* | '''[\s\S]*?''' | '.*?' | \"{3}(?P<long>(?:\\[\s\S]|[^\\])*?)\"{3}
    | "(?P<short>(?:\\.|[^"\\\n])*)" | "(?P<cut>.*\\)" """,
    re.VERBOSE,
)
#: The escapes that no Windows path looks like. The last joins the lines of a long string.
_MEANT_ESCAPE = re.compile(r'\\(?:["\\]|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[ \t]*\r?\n)')


@dataclass(frozen=True)
class Config:
    book: Path
    engine: EngineSpec
    opponents: tuple[EngineSpec, ...]
    #: Measured against, and never met in the build.
    test_opponents: tuple[EngineSpec, ...]
    advisor: EngineSpec | None
    referee: EngineSpec | None
    #: The options that the file gives, checked, by the names of their fields.
    options: Mapping[str, Any]

    @property
    def all_opponents(self) -> tuple[EngineSpec, ...]:
        return self.opponents + self.test_opponents


def read_config(path: Path) -> Config:
    """Paths in the file, those in commands included, start at the file's folder."""
    try:
        data = read_input(path, MAX_BYTES)
    except FileNotFoundError:
        raise AutobookError(f"there is no {path}; `autobook init` writes one") from None
    try:
        text = data.decode(charsets.of_file(data))
        _check_backslashes(text)
        return _resolve(tomllib.loads(text), path.parent)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise AutobookError(f"{path} is not valid TOML: {error}") from None
    except AutobookError as error:
        raise AutobookError(f"{path}: {error}") from None


def _check_backslashes(text: str) -> None:
    r"""TOML refuses "C:\go", but reads "C:\nets\b18" as holding a newline and a backspace."""
    for token in _TOKEN.finditer(text):
        if token.lastgroup is None:
            continue
        written = token[token.lastgroup]
        if "\\" not in _MEANT_ESCAPE.sub("", written):
            continue
        # Two backslashes that start a word begin a network path, and are meant as two.
        meant = re.sub(r'\\(")|(?<=[\w:])\\(\\)', r"\1\2", written)
        literal = f"'''{meant}'''" if "\n" in meant else f"'{meant}'"
        spelling = json.dumps(meant, ensure_ascii=False) if "'" in meant else literal
        line = text.count("\n", 0, token.start()) + 1
        raise AutobookError(
            f"line {line}: between double quotes a backslash starts an escape, "
            f"so write {token[0]} as {spelling}"
        )


def _resolve(document: Mapping[str, Any], home: Path) -> Config:
    def spec(table: _EngineTable) -> EngineSpec:
        # A cluster's workers have folders of their own.
        on_cluster = "scheduler" in document
        folder = table.folder if on_cluster else _locate(home, table.folder or "").resolve()
        environment = tuple((name, str(value)) for name, value in table.environment.items())
        return EngineSpec(table.command, table.label, folder, environment, table.setup)

    tables = _read_tables(document)
    options = {
        each.name: _read_option(each, document[key], home)
        for key, each in _OPTIONS.items()
        if key in document
    }
    # Only a check. Whether the komi fits depends on the size, which a flag or the book may give.
    settings = GrowthOptions(**options).settings
    Settings(**{name: value for name, value in settings.items() if value is not None})
    return Config(
        book=_locate(home, tables.book),
        engine=spec(tables.engine),
        opponents=tuple(map(spec, tables.opponents)),
        test_opponents=tuple(map(spec, tables.test_opponents)),
        advisor=spec(tables.advisor) if tables.advisor else None,
        referee=spec(tables.referee) if tables.referee else None,
        options=options,
    )


def _locate(home: Path, name: str) -> Path:
    return home / os.path.expanduser(name)  # noqa: PTH111


def _read_option(declared: Declaration, value: object, home: Path) -> Any:
    try:
        if not isinstance(value, str | int | float) or value == "" or "\0" in str(value):
            raise AutobookError(f"expected one number or word, got {value!r}")
        is_path = isinstance(declared.kind, click.Path)
        return declared.convert(str(_locate(home, str(value))) if is_path else value)
    except AutobookError as error:
        raise AutobookError(f"{declared.key}: {error}") from None


def _read_tables(document: Mapping[str, Any]) -> _Tables:
    for key, value in document.items():
        if key not in _TOP_KEYS:
            raise _unknown_key(key, "", _TOP_KEYS)
        if key in _HEADERS:
            _check_engines(_HEADERS[key], value)
    try:
        return msgspec.convert(document, _Tables)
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


def _unknown_key(key: str, where: str, known: Collection[str]) -> AutobookError:
    if not where and key in _ENGINE_KEYS:
        return AutobookError(f"{key!r} belongs under a table such as [engine]")
    if nearest := difflib.get_close_matches(key.lower(), known, 1):
        return AutobookError(f"unknown key {key!r}{where}; did you mean {nearest[0]!r}?")
    return AutobookError(f"unknown key {key!r}{where}; the keys are {', '.join(known)}")
