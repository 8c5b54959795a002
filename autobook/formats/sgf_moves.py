"""Names that `openings` imports from here. They are defined in `sgf_read`."""

from autobook.formats.sgf_read import read_stones, read_turns

__all__ = ["read_stones", "read_turns"]
