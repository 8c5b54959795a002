"""The file that `autobook init` writes."""

import json
import os
from pathlib import Path

from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, EngineStartError
from autobook.terminal.outputs import require_free

_GNU_GO = "gnugo --mode gtp --chinese-rules --positional-superko"
#: At these settings the three are quick, and about level on 9x9.
_KNOWN = (
    EngineSpec("pachi -d 0 --nopatterns --nojoseki -t =500 threads=1"),
    EngineSpec(f"{_GNU_GO} --level 1"),
    EngineSpec(
        "fuego --quiet --nobook",
        setup=(
            "uct_param_search number_threads 1",
            "uct_max_memory 30000000",
            "uct_param_player ignore_clock 1",
            "uct_param_player max_games 100",
            "uct_param_player reuse_subtree 0",
        ),
    ),
)
_KATAGO = EngineSpec("katago gtp -model NETWORK.bin.gz -config gtp.cfg")
_BUILTIN, _BUILTIN_ADVISOR = (
    EngineSpec("builtin --playouts 10"),
    EngineSpec("builtin --playouts 100"),
)

_TEMPLATE = """\
# `autobook run --dry-run` tries these engines, and `autobook run` builds and measures the book.
# Paths start at this file's folder. Put text with backslashes in single quotes: 'C:\\go\\bot.exe'.
book = "book"
time = "1h"
workers = {workers}  # Games at once.
size = 9
rules = "chinese"  # Or japanese, tromp-taylor, cgos, nogo.
# komi = 7.5
# clock = "1m+1s"  # For each player. docs/engines.md says how each engine takes a clock.

# The engine that will play from the book.
{engine}
# label = "nightly"
# folder = "engines/mine"
# environment = {{ OMP_NUM_THREADS = "1" }}

# Engines of about its strength. A book built against several does better against strangers.
{opponents}

# Kept out of the build, to show what the book gains against an engine that it never met.
# [[test_opponents]]
# command = "builtin"

# A stronger engine, for candidate moves and values. It helps more than anything else here.
{advisor}

# Scores the games that nobody resigns.
{referee}
"""


def _is_installed(engine: EngineSpec) -> bool:
    try:
        program = Path(engine.arguments()[0])
    except EngineStartError:
        return False
    # Debian's /usr/games/pachi is a platform game.
    return program.parts[-2:] != ("games", "pachi")


def _table(header: str, engine: EngineSpec, *, enabled: bool = True) -> str:
    lines = [header, f"command = {json.dumps(engine.command)}"]
    if engine.setup:
        lines += ["setup = [", *(f"    {json.dumps(command)}," for command in engine.setup), "]"]
    return "\n".join(line if enabled else f"# {line}" for line in lines)


def write_starter(path: Path) -> list[str]:
    """Returns the names of the installed engines that it found. It starts none of them."""
    require_free(path)
    found = list(filter(_is_installed, _KNOWN))
    engine, *others = found or [_BUILTIN]
    referee, has_katago = EngineSpec(_GNU_GO), _is_installed(_KATAGO)
    # Only the user knows where KataGo's network is.
    advises = not found and not has_katago
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    text = _TEMPLATE.format(
        workers=cores or 1,
        engine=_table("[engine]", engine),
        opponents="\n\n".join(_table("[[opponents]]", each) for each in others or [engine]),
        advisor=_table("[advisor]", _BUILTIN_ADVISOR if advises else _KATAGO, enabled=advises),
        referee=_table("[referee]", referee, enabled=_is_installed(referee)),
    )
    try:
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except FileExistsError:
        raise AutobookError(f"{path} exists already; edit it, or give another name") from None
    return [each.program_name for each in ([*found, _KATAGO] if has_katago else found)]
