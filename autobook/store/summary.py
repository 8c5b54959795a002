"""The root's figures, in constant time wherever the tree can be trusted."""

from collections import deque
from collections.abc import Callable

from autobook.book.node import Node
from autobook.book.tree import replay
from autobook.errors import DamagedError
from autobook.store.folder import Folder
from autobook.store.journal import State
from autobook.store.log import Damage, log_files, read_log


def _is_current(folder: Folder, root: Node) -> bool:
    state = State.read(folder.path)
    if root.total.records != state.records:
        return False
    logs = log_files(folder.log_folder)
    for log in logs:
        size, applied = log.stat().st_size, state.applied(log.name)
        if size < applied:
            return False
        if size > applied:
            item, _ = next(read_log(folder.settings.grid, log, applied), (None, 0))
            if item and not (isinstance(item, Damage) and item.torn):
                return False
    return all(folder.log_folder / name in logs for name in state.logs if state.applied(name))


def current_root(folder: Folder, tick: Callable[[], None]) -> Node:
    """After a crash, or where only the log was copied, it comes from a replay in memory."""
    flights = {}
    try:
        root = folder.read(())
        flights = root.flights
        if folder.has_writers() or _is_current(folder, root):
            return root
    except DamagedError:
        pass
    nodes = replay(folder.settings, folder.contents(tick).records.values())
    _, root = deque(nodes, maxlen=1).pop()
    root.flights = flights
    return root
