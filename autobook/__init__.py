"""Opening books for GTP engines.

The public interface is the names in `__all__`, the command line and its JSON. Every module below
this one is private.
"""

from typing import TYPE_CHECKING

from autobook.errors import AutobookError

if TYPE_CHECKING:
    from autobook.api import Book, Move, Position, audit, build, extend, match, open_book, run
    from autobook.auditing.findings import AuditResult
    from autobook.building.build import BuildResult
    from autobook.building.extend import ExtendResult
    from autobook.matches.result import MatchResult
    from autobook.runs.result import RunResult

__version__ = "0.3.0"
__all__ = [
    "AuditResult",
    "AutobookError",
    "Book",
    "BuildResult",
    "ExtendResult",
    "MatchResult",
    "Move",
    "Position",
    "RunResult",
    "audit",
    "build",
    "extend",
    "match",
    "open_book",
    "run",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # The command line imports this package too, and must start at once.
        if name not in __all__:
            raise AttributeError(f"module 'autobook' has no attribute {name!r}")
        from autobook import api

        return getattr(api, name)
