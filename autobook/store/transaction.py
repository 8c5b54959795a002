"""One change to the tree: read what it touches, verify it, and write it back as a whole."""

from collections.abc import Callable, Iterator

from autobook.book.node import Node, Tally
from autobook.book.records import Record, placed
from autobook.book.tree import grow
from autobook.errors import DamagedError
from autobook.go.grid import Line
from autobook.store import journal
from autobook.store.codec import encode_node
from autobook.store.folder import Folder
from autobook.store.journal import STATE_FILE, State


class Transaction:
    """The caller holds the book's lock. DamagedError means that the tree must be rebuilt."""

    def __init__(self, folder: Folder, tick: Callable[[], None]) -> None:
        self._folder, self._tick = folder, tick
        journal.finish_pending(folder.path, tick)
        self.state = State.read(folder.path)
        self._old_state = self.state.encode()
        self.root = folder.read(())
        if self.root.total.records != self.state.records:
            raise DamagedError(f"{folder.path / 'stats'} is out of date")
        self._nodes: dict[Line, Node] = {(): self.root}
        self._changed: set[Line] = set()

    def load(self, line: Line, expected: Tally) -> Node:
        """A parent's copy of its child's tally shows up any stale file that we meet."""
        if line not in self._nodes:
            self._nodes[line] = self._folder.read(line)
            if self._nodes[line].total != expected:
                name = self._folder.path / self._folder.stats_name(line)
                raise DamagedError(f"{name} disagrees with its parent")
        return self._nodes[line]

    def along(self, line: Line) -> Iterator[tuple[Line, Node]]:
        """The stored nodes on the way to `line`, from the root."""
        node = self.root
        yield (), node
        for depth, move in enumerate(line, 1):
            if node.rest or move not in node.edges:
                return
            node = self.load(line[:depth], node.edges[move])
            yield line[:depth], node

    def reserve(self, key: str, line: Line) -> None:
        for here, node in self.along(line):
            node.flights[key] = line
            self._changed.add(here)

    def release(self, key: str) -> None:
        if key in self.root.flights:
            for here, node in self.along(self.root.flights[key]):
                node.flights.pop(key, None)
                self._changed.add(here)

    def add(self, records: list[Record]) -> None:
        batch = [placed(record, self._folder.settings) for record in records]
        for line, node in grow(self.root, (), batch, self.load) if batch else ():
            self._tick()
            self._nodes[line] = node
            self._changed.add(line)
        self.state.records = self.root.total.records

    def commit(self) -> None:
        folder, files = self._folder, {}
        for line in sorted(self._changed, reverse=True):
            node = self._nodes[line]
            # A stale file may have brought back flights that ended long ago.
            node.flights = {k: v for k, v in node.flights.items() if k in self.root.flights}
            files[folder.stats_name(line)] = encode_node(folder.settings.grid, node)
        if (state := self.state.encode()) != self._old_state:
            files[STATE_FILE] = state
        if files:
            journal.commit(folder.path, files, self._tick)
