"""One self-contained HTML page, joined from the files in `web/` and a book's data."""

import base64
import hashlib
import json
import zlib
from importlib.resources import files

import jinja2
import msgspec

from autobook.book.settings import Settings
from autobook.exploring import wording
from autobook.exploring.answers import Answers
from autobook.exploring.charts import Chart
from autobook.exploring.selection import Coverage
from autobook.go.grid import Line, split_hashes
from autobook.go.rules import Ko
from autobook.model.overview import Overview, commonest_first
from autobook.text import one_line

#: They share one scope, and each may use those before it.
SCRIPTS = "dom", "rules", "records", "book", "board", "table", "charts", "panels", "main"


class About(msgspec.Struct):
    """The book as a whole. It changes while a build runs."""

    title: str
    subtitle: str
    progress: list[Chart] = []

    @classmethod
    def of(cls, settings: Settings, overview: Overview) -> "About":
        engines, opponents = (
            ", ".join(commonest_first(names)) for names in (overview.engines, overview.opponents)
        )
        size = settings.size
        title = f"{engines}: opening book" if engines else f"{size}x{size} opening book"
        parts = []
        if overview.games:
            against = f" against {opponents}" if opponents else ""
            parts.append(f"{overview.games:,} games{against}")
        if values := sum(each.values for each in overview.contributions.values()):
            parts.append(f"{values:,} positions valued")
        return cls(one_line(title), one_line("; ".join([*parts, settings.describe()])))


class Contents(msgspec.Struct):
    about: About
    answers: Answers
    coverage: Coverage = Coverage.WHOLE
    #: Where the page opens.
    start: Line = ()
    #: Whether the page asks `autobook serve` for each position.
    live: bool = False


def as_json(data: object) -> bytes:
    # Unlike msgspec's encoder, this one takes names that are not valid Unicode.
    return json.dumps(msgspec.to_builtins(data), separators=(",", ":")).encode()


def _board(settings: Settings) -> dict[str, object]:
    """With the grid's own Zobrist codes, the page finds the same keys as the book."""
    grid, rules = settings.grid, settings.ruleset

    def codes(tables: list[list[int]]) -> list[list[str]]:
        return [[str(split_hashes(hashes)[0]) for hashes in table] for table in tables]

    return {
        "size": settings.size,
        "komi": settings.komi,
        "ruleSet": rules.sgf_name,
        "stones": settings.stones,
        "first": settings.start.to_move,
        "names": grid.names,
        "symmetries": grid.symmetries,
        "stoneCodes": codes(grid.stone_hashes),
        "turnCodes": codes(grid.turn_hashes),
        "noGo": not rules.counted,
        "suicide": rules.suicide,
        "superko": rules.ko is Ko.POSITIONAL,
    }


def _read(name: str) -> str:
    return files(__package__).joinpath("web", name).read_text(encoding="utf-8")


def to_html(settings: Settings, contents: Contents) -> str:
    headings = [[each.heading, each.meaning, "the value", "the lead"] for each in wording.COLUMNS]
    data = as_json({"board": _board(settings), "columns": headings, "contents": contents})
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in SCRIPTS)
    templates = jinja2.Environment(autoescape=True, keep_trailing_newline=True)
    return templates.from_string(_read("page.html")).render(
        about=contents.about,
        live=contents.live,
        style=_read("style.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(zlib.compress(data)).decode(),
    )
