"""What a run takes from its book: the moves to measure, and the final files."""

from collections.abc import Sequence

from autobook.book.analysis import Identity
from autobook.book.records import Role, Source
from autobook.book.repertoire import Entry
from autobook.errors import AutobookError
from autobook.exploring.export import ExportOptions, export
from autobook.go.grid import Line
from autobook.model.playing import Chooser
from autobook.reading.books import chosen_entries
from autobook.reading.status import Status
from autobook.runs.folder import EXPLORER, FBOOK, RunFolder
from autobook.runs.state import Exports
from autobook.runs.usage import fbook_format
from autobook.store.reader import Reader

#: The main lines are the longest among this many of the likeliest positions.
LIKELY_POSITIONS = 80
LINES_A_COLOUR = 3


def write_exports(book: Reader, players: Sequence[Identity], folder: RunFolder) -> Exports:
    """`players` is the engine, then every opponent."""
    status, known = Status.of(book, book.overview), book.weighting.sources.known
    warnings = list(status.warnings)

    def write(name: str, kind: str) -> str | None:
        try:
            text = export(book, ExportOptions(format=kind)).text
        except AutobookError as error:
            warnings.append(f"there is no {name}: {error}")
            return None
        folder.write(name, text)
        return name

    return Exports(
        games=status.games,
        values=status.advisor.values,
        solved=status.proven is not None,
        lines=main_lines(list(chosen_entries(book, Chooser(book), most=LIKELY_POSITIONS))),
        met=[Source.of(Role.OPPONENT, each).id in known for each in players[1:]],
        fbook=None if book.settings.handicap else write(FBOOK, fbook_format(players[0].name)),
        explorer=write(EXPLORER, "html"),
        warnings=warnings,
    )


def main_lines(entries: Sequence[Entry]) -> list[Line]:
    """For each colour, lines that end in a book move and differ in the opponent's first move."""
    found: list[Line] = []
    for side in (0, 1):
        by_start: dict[Line, Line] = {}
        for entry in sorted(entries, key=lambda entry: -len(entry.line)):
            if len(entry.line) % 2 == side and (entry.line or not by_start):
                by_start.setdefault(entry.line[: 2 - side], (*entry.line, entry.replies[0]))
        found += list(by_start.values())[:LINES_A_COLOUR]
    return found
