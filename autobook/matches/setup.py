"""What a match is played with: its books, its settings, and what must stay the same to resume."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from autobook.book.records import content_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError, Warn
from autobook.formats.openings import Opening
from autobook.go.grid import Line
from autobook.matches.options import MatchOptions
from autobook.play.runner import EngineSpecs
from autobook.reading.books import Tick, load_repertoires


def load_books(
    paths: Mapping[int, Path], options: MatchOptions, warn: Warn, tick: Tick
) -> dict[int, Repertoire]:
    """An fbook does not say its komi, so it gets the match's. BOOKDIRs go first to set that."""
    wanted = {"size": options.size, "rules": options.rules, "handicap": options.handicap}
    komi, books = options.komi, {}
    for number, path in sorted(paths.items(), key=lambda each: (not each[1].is_dir(), each[0])):
        book = load_repertoires(path, wanted, warn, tick, vary=options.vary)[0]
        if not book:
            raise AutobookError(f"{path} has no moves to play; `autobook export` says why")
        if komi is None:
            komi = book.settings.komi
        if not path.is_dir() and komi != book.settings.komi:
            book = Repertoire(replace(book.settings, komi=komi), book)
        books[number] = book
        wanted = {name: getattr(book.settings, name) for name in wanted}
    return books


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
