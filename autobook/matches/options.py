"""The options of `autobook match`."""

from pathlib import Path
from typing import TYPE_CHECKING

from autobook.errors import AutobookError
from autobook.options import kinds
from autobook.options.declaring import flag, option
from autobook.options.groups import GameOptions, PlayingOptions, RefereeOptions, SafetyOptions

if TYPE_CHECKING:
    from autobook.play.adjudication import Adjudication

_ELO = kinds.NumberRange(-800, 800)


class MatchOptions(SafetyOptions, GameOptions, RefereeOptions, PlayingOptions):
    #: It repeats only so that a second one is refused, and does not replace the first.
    book: tuple[Path, ...] = option((), kinds.PATH, "A's book: a BOOKDIR or an fbook.")
    book_for: tuple[tuple[int, Path], ...] = option(
        (), (kinds.POSITIVE, kinds.PATH), "The book of the Nth engine: 2 is B.", metavar="N BOOK"
    )
    any_komi: bool = flag(
        "Use books and openings made for another komi, and openings for other rules."
    )
    openings: Path | None = option(
        None, kinds.PATH, "Play each of these twice, with the colours swapped.",
        metavar="FILE_OR_DIR",
    )  # fmt: skip
    games: int | None = option(
        None, kinds.POSITIVE, "For each pairing.", unset="100, or each opening twice; --sprt: 10000"
    )
    baseline: bool = flag("Play it without A's book too; report the gain.")
    time_baseline: bool = flag(
        "Play it with A's book saving no time too; report what the saved time is worth."
    )
    sprt: bool = flag("Stop once the gain is known to be --elo0 or --elo1.")
    elo0: float = option(0.0, _ELO, "The test's low gain.")
    elo1: float = option(50.0, _ELO, "Its high gain.")
    vary: bool = flag("Vary among a book's equally good moves.")
    adjudicate: str | None = option(
        None, str,
        "End a game that --referee judges won by this many points (20) or this surely (98%).",
        metavar="LEAD",
    )  # fmt: skip
    adjudicate_moves: int | None = option(
        None, kinds.POSITIVE, "For this many moves in a row.", unset="6"
    )
    out: Path | None = option(None, kinds.PATH, "Folder for the games.", unset="./match-HASH")

    def check(self) -> None:
        if not self.elo0 < self.elo1:
            raise AutobookError("--elo1 must be above --elo0")
        if self.adjudicate_moves and self.adjudicate is None:
            raise AutobookError("--adjudicate-moves needs --adjudicate")
        if self.adjudication and not self.referee:
            raise AutobookError("adjudication goes by a referee's values, so it needs --referee")
        if self.time_baseline and not self.clock:
            raise AutobookError(
                "only a clock makes use of saved time, so --time-baseline needs --clock"
            )

    def check_players(self, players: int, *, has_book: bool = False) -> None:
        """`has_book` says that the first player has one which these options do not name."""
        if players < 2:
            raise AutobookError("a match needs at least two engine commands")
        paths = self.book_paths
        if max(paths, default=0) > players:
            raise AutobookError(f"--book-for {max(paths)}: there are only {players} engines")
        if has_book or 1 in paths:
            return
        if self.baseline:
            raise AutobookError("--baseline compares with and without a book, so it needs --book")
        if self.time_baseline:
            raise AutobookError("--time-baseline measures what a book saves, so it needs --book")

    @property
    def book_paths(self) -> dict[int, Path]:
        """By the engine's number, from 1."""
        paths: dict[int, Path] = {}
        for number, path in (*((1, path) for path in self.book if path), *self.book_for):
            if number in paths:
                raise AutobookError(
                    f"engine {number} has two books, {paths[number]} and {path}; "
                    "give another engine's as --book-for N BOOK"
                )
            paths[number] = path
        return paths

    @property
    def adjudication(self) -> "Adjudication | None":
        if self.adjudicate is None:
            return None
        from autobook.play.adjudication import Adjudication

        return Adjudication.parse(self.adjudicate, self.adjudicate_moves or 6)
