"""The graph of positions and its estimate: evidence in, values and the book's moves out. No I/O."""

#: `docs/strength.md` has the measurements that chose it.
DEFAULT_SAFETY = 0.3
