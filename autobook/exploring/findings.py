"""Reads what `autobook audit --json` printed, for the page to mark."""

import json
from pathlib import Path
from typing import Any

import msgspec

from autobook.book.settings import Settings
from autobook.errors import AutobookError
from autobook.go.grid import Line
from autobook.reading.books import parse_line
from autobook.store.files import read_input
from autobook.text import one_line

MAX_BYTES, MAX_FINDINGS = 20_000_000, 2000


class AuditNote(msgspec.Struct):
    #: "mistake" or "hole".
    kind: str
    #: The moves before the move.
    line: Line
    move: int
    #: `{n}` stands for the move n, as it lies after `line`.
    text: str


class _Item(msgspec.Struct):
    line: list[str]
    move: str
    better: str | None = None
    answer: str | None = None
    loss: float | None = None
    loss_interval: tuple[float, float] | None = None
    refutation: list[str] = []
    chance: float | None = None


class _Audit(msgspec.Struct):
    mistakes: list[_Item]
    holes: list[_Item]
    settings: dict[str, Any] = {}


def read_findings(path: Path | None, settings: Settings) -> list[AuditNote] | None:
    if path is None:
        return None
    data = read_input(path, MAX_BYTES)
    try:
        audit = msgspec.convert(json.loads(data), _Audit)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        problem = one_line(str(error))
        raise AutobookError(
            f"{path} is not what `autobook audit --json` prints: {problem}"
        ) from None
    for name, ours in settings.as_dict().items():
        if (theirs := audit.settings.get(name, ours)) != ours:
            raise AutobookError(f"{path} is for {name} {theirs!r}, but the book has {ours!r}")
    if len(audit.mistakes) + len(audit.holes) > MAX_FINDINGS:
        raise AutobookError(
            f"{path} has over {MAX_FINDINGS:,} findings; audit with a lower --limit"
        )
    found = []
    for kind, items in (("mistake", audit.mistakes), ("hole", audit.holes)):
        for number, item in enumerate(items, 1):
            try:
                found.append(_finding(settings, kind, item))
            except AutobookError as error:
                raise AutobookError(f"{path}: {kind} {number}: {error}") from None
    return found


def _finding(settings: Settings, kind: str, item: _Item) -> AuditNote:
    def named(*vertices: str) -> str:
        return " ".join(f"{{{settings.grid.parse(vertex)}}}" for vertex in vertices)

    move, text = named(item.move), []
    *line, last = parse_line(settings, [*item.line, item.move])
    if item.loss is not None:
        who = "The book's" if kind == "mistake" else "The book ends, and the engine's"
        interval = " ({:.1f} to {:.1f})".format(*item.loss_interval) if item.loss_interval else ""
        text.append(f"{who} {move} loses {item.loss:.1f} points{interval}.")
    else:
        text.append(f"The book has no answer to {move}." if kind == "hole" else f"{move} is bad.")
    if better := item.better or item.answer:
        verb = "answers" if kind == "hole" and item.loss is None else "prefers"
        text.append(f"The audit's advisor {verb} {named(better)}.")
    if item.refutation:
        text.append(f"The refutation is {named(*item.refutation)}.")
    if item.chance is not None:
        often = "under 0.1%" if item.chance < 0.001 else f"{item.chance:.1%}"
        text.append(f"It comes up in {often} of games.")
    return AuditNote(kind, tuple(line), last, " ".join(text))
