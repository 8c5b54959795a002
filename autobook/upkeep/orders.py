"""The user's orders: pins and bans about moves, and retiring and restoring sources."""

from collections.abc import Iterable
from pathlib import Path

from autobook.book.records import Source, Steer, fresh_id
from autobook.book.sources import Action, Sources
from autobook.errors import AutobookError
from autobook.reading.books import parse_line, reading
from autobook.store.writer import Writer


def steer(path: Path, moves: Iterable[str], action: str, *, undo: bool) -> str:
    """`action` is `pin` or `ban`. Returns what was done, in words."""
    with reading(path) as book:
        settings, steering = book.settings, book.weighting.steering
        serial = 1 + max((order.serial for order in book.overview.orders.values()), default=0)
    line = parse_line(settings, moves)
    if not 0 < len(line) <= settings.depth:
        raise AutobookError(f"give from 1 to {settings.depth} moves, the book's depth")
    key, move = settings.identify(line)
    what = f"{settings.grid.names[line[-1]]} after {settings.grid.spell(line[:-1]) or 'no moves'}"
    if action == "pin":
        done, in_force = "pinned", steering.pinned(key) == move
    else:
        done, in_force = "banned", move in steering.banned(key)
    if undo and not in_force:
        raise AutobookError(f"{what} is not {done}")
    if undo:
        action, done = f"un{action}", f"un{done}"
    if undo or not in_force:
        with Writer(path, settings) as writer:
            writer.add([Steer(fresh_id(), line, action, serial)])
    return f"{done} {what}"


def find_source(sources: Sources, wanted: str) -> Source:
    """By its id or the start of it, its label, or its name."""
    known = sorted(sources.known.values(), key=lambda source: source.id)
    found = [s for s in known if wanted in (s.id, s.label, s.name, s.title) and wanted]
    found = found or [s for s in known if len(wanted) > 2 and s.id.startswith(wanted)]
    if not found:
        raise AutobookError(f"the book has no source {wanted!r}; `autobook sources` lists them")
    if len(found) > 1:
        choices = ", ".join(f"{s.id} (the {s.role} {s})" for s in found)
        raise AutobookError(f"{wanted!r} could be any of {choices}; give its id")
    return found[0]


def decide(path: Path, retire: Iterable[str], restore: Iterable[str]) -> list[str]:
    """Retire or restore sources. Returns what was done, in words."""
    with reading(path) as book:
        settings, sources = book.settings, book.weighting.sources
    named = [(Action.RETIRE, find_source(sources, name)) for name in retire]
    named += [(Action.RESTORE, find_source(sources, name)) for name in restore]
    for action, source in named:
        if action == Action.RESTORE and source.id not in sources.retired:
            raise AutobookError(f"the {source.role} {source} is not retired")
    with Writer(path, settings) as writer:
        writer.add(writer.book.weighting.sources.decide(*((a, s.id) for a, s in named)))
    return [f"{action}d the {source.role} {source}" for action, source in named]
