"""What a run takes from its final book: its files, its main lines, and how to play from it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from autobook.book.analysis import Identity
from autobook.book.records import Role, Source
from autobook.book.repertoire import Entry
from autobook.book.settings import Settings
from autobook.engines.dialects import rule_commands
from autobook.engines.spec import WINDOWS, EngineSpec, join_words
from autobook.errors import AutobookError
from autobook.exploring.export import export
from autobook.exploring.options import ExportOptions
from autobook.go.grid import Line
from autobook.model import DEFAULT_SAFETY
from autobook.model.playing import Chooser
from autobook.options.config_file import Config
from autobook.play.enrolment import known_as
from autobook.reading.books import exported
from autobook.reading.status import Status
from autobook.runs.rival import cost_of_safety
from autobook.runs.state import EXPLORER, FBOOK, RunFolder
from autobook.store.reader import Reader
from autobook.text import scrubbed

#: The main lines are the longest among this many of the likeliest positions.
LIKELY_POSITIONS = 80
LINES_A_COLOUR = 3


class Usage(NamedTuple):
    """One step towards playing from the book."""

    purpose: str
    text: str


@dataclass(frozen=True)
class Exports:
    #: By opponent: whether this run's build or an earlier one has met it.
    met: list[bool]
    #: What the book was built from.
    games: int = 0
    values: int = 0
    #: Whether the winner is proven from the start.
    solved: bool = False
    lines: Sequence[Line] = ()
    fbook: Path | None = None
    explorer: Path | None = None
    #: For files that are shared: without folders or environment values.
    usage: Sequence[Usage] = ()
    #: For the terminal: the whole command that plays from the book.
    command: str | None = None
    warnings: list[str] = field(default_factory=list)
    #: The score that the run's safety gives up against the opponents that the book has met.
    cost_of_safety: float = 0.0


def write_exports(
    book: Reader, config: Config, players: Sequence[Identity], folder: RunFolder, safety: float
) -> Exports:
    """`players` is the engine, then every opponent."""
    status, known = Status(book, book.overview), book.weighting.sources.known
    warnings, engine_name = list(status.warnings), players[0].name.lower()

    def write(name: str, kind: str) -> Path | None:
        try:
            text = export(book, ExportOptions(format=kind, safety=safety))
        except AutobookError as error:
            warnings.append(scrubbed(f"there is no {name}: {error}"))
            folder.remove(name)
            return None
        return folder.write(name, text)

    if book.settings.handicap:
        folder.remove(FBOOK)
        fbook = None
    else:
        fbook = write(FBOOK, "fuego" if engine_name == "fuego" else "pachi")
    lines = _main_lines(list(exported(Chooser(book, safety=safety), most=LIKELY_POSITIONS)))
    return Exports(
        met=[Source.of(Role.OPPONENT, known_as(book, each)).id in known for each in players[1:]],
        games=status.games,
        values=status.advisor.values,
        solved=status.proven is not None,
        lines=lines,
        fbook=fbook,
        explorer=write(EXPLORER, "html"),
        usage=usage(config.engine, engine_name, book.settings, config.book, fbook, safety)
        if lines
        else (),
        command=whole_command(config.engine, config.book, safety) if lines else None,
        warnings=warnings,
        cost_of_safety=cost_of_safety(Chooser(book, safety=safety)),
    )


def _main_lines(entries: Sequence[Entry]) -> list[Line]:
    """For each colour, lines that end in a book move and differ in the opponent's first move."""
    found: list[Line] = []
    for side in (0, 1):
        by_start: dict[Line, Line] = {}
        for entry in sorted(entries, key=lambda entry: -len(entry.line)):
            if len(entry.line) % 2 == side and (entry.line or not by_start):
                by_start.setdefault(entry.line[: 2 - side], (*entry.line, entry.replies[0]))
        found += list(by_start.values())[:LINES_A_COLOUR]
    return found


def without_home(path: Path) -> str:
    """Relative to the current folder if both are in the home folder, or else from `~`."""
    full, home = Path(os.path.abspath(path)), Path(os.path.expanduser("~"))  # noqa: PTH100, PTH111
    if home == home.parent or not full.is_relative_to(home):
        return str(path)
    if Path.cwd().is_relative_to(home):
        return os.path.relpath(full)
    return str("~" / full.relative_to(home))


def _with_variables(engine: EngineSpec) -> str:
    assignments = [f"{name}={value}" for name, value in engine.environment]
    return join_words(["env", *assignments, *engine.words] if assignments else engine.words)


def _front(safety: float) -> list[str]:
    return ["autobook", "gtp", *([] if safety == DEFAULT_SAFETY else ["--safety", f"{safety:g}"])]


def whole_command(engine: EngineSpec, book: Path, safety: float) -> str:
    """For a shell in the current folder. A BOOKDIR brings its own settings."""
    change_folder = ""
    if engine.folder and Path(engine.folder).resolve() != Path.cwd() and not engine.is_builtin:
        book = book.resolve()
        change_folder = f"cd {'/d ' * WINDOWS}{join_words([str(engine.folder)])} && "
    return change_folder + join_words([*_front(safety), str(book), _with_variables(engine)])


def usage(
    engine: EngineSpec, name: str, settings: Settings, book: Path, fbook: Path | None, safety: float
) -> list[Usage]:
    """`name` is the engine's answer to GTP's `name`, in lower case."""
    # Variables from the file are spelled as part of the command, whose public form hides them.
    public = replace(engine, command=_with_variables(engine)).public
    ways = [Usage("As a GTP engine", join_words([*_front(safety), without_home(book), public]))]
    if engine.setup:
        setup = scrubbed("\n".join(engine.setup), engine.secrets)
        ways.append(Usage("The engine was also sent, over GTP", setup))
    if not fbook:
        return ways
    # An engine's own loader plays an fbook under any settings, so they are spelled out.
    game = [f"boardsize {settings.size}", f"komi {settings.komi:g}"]
    # With a wrapper around Pachi, the place for the option is unknown.
    if name.startswith("pachi") and "pachi" in engine.program_name:
        option = join_words(["-f", without_home(fbook)])
        direct = public.replace(engine.program_name, f"{engine.program_name} {option}", 1)
        game += rule_commands(settings.ruleset, ["kgs-rules"])
        ways.append(Usage("With Pachi's own loader", direct))
        ways.append(Usage("The book is for this game, so send Pachi", "\n".join(game)))
    elif name == "fuego":
        game += rule_commands(settings.ruleset, ["go_param_rules"])
        game.append(f"book_load {without_home(fbook)}")
        ways.append(Usage("With Fuego's own loader, over GTP", "\n".join(game)))
    return ways
