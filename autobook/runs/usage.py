"""The commands with which an engine plays from its book."""

import shlex
from pathlib import Path

from autobook.engines.spec import EngineSpec
from autobook.runs.result import Usage


def fbook_format(engine_name: str) -> str:
    return "fuego" if engine_name.lower() == "fuego" else "pachi"


def usage(engine: EngineSpec, name: str, book: Path, fbook: Path | None) -> tuple[Usage, ...]:
    """For a shell in the current folder. `name` is the engine's answer to GTP's `name`."""
    prefix = [f"{variable}={value}" for variable, value in engine.environment]
    prefix = ["env", *prefix] if prefix else []
    change_folder = ""
    elsewhere = engine.folder is not None and Path(engine.folder).resolve() != Path.cwd()
    if elsewhere and engine.words[0] != "builtin":
        book, fbook = book.resolve(), fbook and fbook.resolve()
        change_folder = f"cd {shlex.quote(str(engine.folder))} && "
    front = shlex.join([*prefix, "autobook", "gtp", str(book), engine.command])
    ways = [Usage("As a GTP engine", change_folder + front)]
    # With a wrapper around Pachi, the place for the option is unknown.
    if fbook and name.lower().startswith("pachi") and "pachi" in engine.program_name:
        program, *arguments = engine.words
        direct = shlex.join([*prefix, program, "-f", str(fbook), *arguments])
        ways.append(Usage("With Pachi's own loader", change_folder + direct))
    elif fbook and fbook_format(name) == "fuego":
        ways.append(Usage("With Fuego's own loader, over GTP", f"book_load {fbook}"))
    if engine.setup:
        ways.append(Usage("The engine was also sent, over GTP", "\n".join(engine.setup)))
    return tuple(ways)
