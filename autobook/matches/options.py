"""What a match is asked to do, and the setup that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autobook.book.records import content_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.formats.openings import Opening
from autobook.go.grid import Line
from autobook.go.time_control import TimeControl
from autobook.play.adjudication import Adjudication
from autobook.play.backend import Placement
from autobook.play.runner import EngineSpecs

GAMES, SPRT_GAMES = 100, 10_000
MAX_ELO = 800


@dataclass(frozen=True, kw_only=True)
class MatchOptions:
    #: For each two players. None is 100, or each opening twice, or 10,000 with `sprt`.
    games: int | None = None
    #: Left as None, these four are the books', else the openings', else the usual defaults.
    size: int | None = None
    komi: float | None = None
    rules: str | None = None
    handicap: int | None = None
    #: Use books and openings that were made for another komi.
    any_komi: bool = False
    #: Play the first player's games without its book too.
    baseline: bool = False
    #: Play them too with its book's moves costing their thinking time. It needs a `clock`.
    time_baseline: bool = False
    #: Stop once the first player's Elo, or its gain, is known to be nearer one of these two.
    sprt: tuple[float, float] | None = None
    #: Vary among equally good book moves.
    vary: bool = False
    #: A text file, an SGF collection or a folder of SGF files.
    openings: Path | None = None
    referee: str | EngineSpec | None = None
    adjudication: Adjudication | None = None
    move_timeout: float = 300.0
    clock: TimeControl | None = None
    seed: int | None = None
    #: Where the games are kept. None is `match-HASH` in the current folder.
    out: Path | None = None
    placement: Placement = field(default_factory=Placement)
    gtp_log: Path | None = None

    def __post_init__(self) -> None:
        if self.games is not None and self.games < 1:
            raise AutobookError("a match needs at least one game")
        if self.sprt and not -MAX_ELO <= self.sprt[0] < self.sprt[1] <= MAX_ELO:
            raise AutobookError(f"elo1 must be above elo0, and both within {MAX_ELO} of 0")
        if self.adjudication and not self.referee:
            raise AutobookError("adjudication goes by a referee's values, so it needs --referee")
        if self.time_baseline and not self.clock:
            raise AutobookError(
                "only a clock makes use of saved time, so --time-baseline needs --clock"
            )


def games_to_play(options: MatchOptions, openings: Sequence[Line]) -> int:
    return options.games or (SPRT_GAMES if options.sprt else 2 * len(openings) or GAMES)


def choose_settings(
    options: MatchOptions, books: Sequence[Repertoire | None], suite: Sequence[Opening]
) -> Settings:
    """Every book and opening must suit them. A given komi is taken however large it is."""
    wanted: dict[str, Any] = {
        name: getattr(options, name) for name in ("size", "rules", "handicap")
    }
    komi = options.komi
    if first_book := next(filter(None, books), None):
        settings = first_book.settings
        settings.require("the book", "the match", **wanted)
    else:
        for name in ("size", "handicap"):
            if suite and wanted[name] is None:
                wanted[name] = getattr(suite[0], name)
        settings = Settings.choose(**wanted)
        if komi is None and settings.ruleset.counted:
            komi = next((opening.komi for opening in suite if opening.komi is not None), None)
    if komi is not None and komi != settings.komi:
        settings = replace(settings, komi=float(komi))

    komis = [(opening.source, opening.komi) for opening in suite if settings.ruleset.counted]
    for number, book in enumerate(books, 1):
        if book:
            shared = {name: getattr(settings, name) for name in wanted}
            book.settings.require(f"the book of engine {number}", "the match", **shared)
            komis.append((f"the book of engine {number}", book.settings.komi))
    for source, its_komi in komis:
        if its_komi not in (None, settings.komi) and not options.any_komi:
            raise AutobookError(
                f"{source} has komi {its_komi:g}, but the match has komi {settings.komi:g}; "
                "--any-komi uses it all the same"
            )
    return settings


def describe_setup(
    specs: EngineSpecs, options: MatchOptions, openings: Sequence[Line]
) -> dict[str, object]:
    """What must stay the same for a match to resume.

    The default folder is named by a hash of this, so a key that came after version 0.1 is
    present only when its option is used.
    """
    settings, (book, *others) = specs.settings, map(_book_id, specs.books)
    setup: dict[str, object] = {"format": 1, "players": list(map(_engine_id, specs.players))}
    for name in ("size", "komi", "rules", "handicap", "depth"):
        setup[name] = getattr(settings, name)
    setup["referee"] = specs.referee and _engine_id(specs.referee)
    setup |= {"seed": options.seed, "vary": options.vary, "book": book}
    if any(others):
        setup["opponent_books"] = others
    if openings:
        setup["openings"] = content_id(list(openings))
    if options.adjudication:
        setup["adjudication"] = str(options.adjudication)
    if options.clock:
        setup["clock"] = str(options.clock)
    return setup


def _engine_id(engine: str | EngineSpec) -> str:
    spec = EngineSpec.of(engine)
    if spec.folder is None and not spec.setup and not spec.environment:
        return spec.command
    return f"{spec.command} ({content_id(str(spec.folder), spec.setup, spec.environment)[:8]})"


def _book_id(book: Repertoire | None) -> str | None:
    return content_id([(entry.line, entry.replies) for entry in book]) if book else None
