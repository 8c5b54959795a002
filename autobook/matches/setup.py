"""What a match is played with: its books, its openings and its settings."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from autobook.book.records import content_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.formats import charsets
from autobook.formats.openings import Opening, read_sgf, read_text
from autobook.go.grid import Line
from autobook.go.rules import RULES
from autobook.matches.options import MatchOptions
from autobook.play.lineup import EngineSpecs, Roster
from autobook.reading.books import any_book, exported, is_fbook
from autobook.store.files import is_stray, read_input

MAX_BYTES = 64 << 20
SGF_SUFFIXES = (".sgf", ".sgfs")


def read_suite(path: Path) -> list[Opening]:
    """A text file, an SGF collection, or a folder of SGF files in the order of their names."""
    if not path.exists():
        raise AutobookError(f"there are no openings at {path}")
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if _is_sgf(file) and not is_stray(file.name))
    if not files:
        raise AutobookError(f"{path} holds no SGF files")
    suite = []
    for file in files:
        if not (openings := list(_read_file(file))):
            raise AutobookError(f"{file} holds no openings")
        suite += openings
    return suite


def _is_sgf(path: Path) -> bool:
    return path.suffix.lower() in SGF_SUFFIXES


def _read_file(path: Path) -> Iterator[Opening]:
    data = read_input(path, MAX_BYTES)
    text = data.decode(charsets.of_file(data), errors="replace").replace("\ufeff", "")
    if _is_sgf(path) or text.lstrip().startswith("("):
        return read_sgf(str(path), io.BytesIO(data))
    return read_text(str(path), text)


def load_books(options: MatchOptions) -> dict[int, Repertoire]:
    """An fbook that states no komi gets the match's. Other books go first to set that."""
    wanted, paths = options.settings, options.book_paths
    komi, books = wanted.pop("komi"), {}
    for number, path in sorted(paths.items(), key=lambda each: (is_fbook(each[1]), each[0])):
        asked = wanted | {"komi": komi} if is_fbook(path) else wanted
        with any_book(path, asked, vary=options.vary, safety=options.safety) as opened:
            book = exported(opened)
        if not book:
            raise AutobookError(f"{path} has no moves to play; `autobook export` says why")
        if komi is None:
            komi = book.settings.komi
        books[number] = book
        wanted = {name: getattr(book.settings, name) for name in wanted}
    return books


def choose_settings(
    options: MatchOptions, books: Sequence[Repertoire | None], suite: Sequence[Opening]
) -> Settings:
    """Every book and opening must suit them. A given komi is taken however large it is."""
    wanted = options.settings
    komi = wanted.pop("komi")
    if first_book := next(filter(None, books), None):
        settings = first_book.settings
        settings.require("the book", "the match", **wanted)
    else:
        for name in wanted:
            stated = (getattr(opening, name) for opening in suite)
            if wanted[name] is None:
                wanted[name] = next((each for each in stated if each is not None), None)
        if options.rules is None and wanted["rules"] not in RULES:
            wanted["rules"] = None
        settings = Settings.choose(**wanted)
        if komi is None and settings.ruleset.counted:
            komi = next((opening.komi for opening in suite if opening.komi is not None), None)
    if komi is not None and komi != settings.komi:
        settings = replace(settings, komi=float(komi))

    made_for: list[tuple[str, str, object]] = [(each.source, "rules", each.rules) for each in suite]
    made_for += [(each.source, "komi", each.komi) for each in suite if settings.ruleset.counted]
    for number, book in enumerate(books, 1):
        if book:
            shared = {name: getattr(settings, name) for name in wanted}
            book.settings.require(f"the book of engine {number}", "the match", **shared)
            made_for.append((f"the book of engine {number}", "komi", book.settings.komi))
    for source, name, value in made_for:
        if value not in (None, getattr(settings, name)) and not options.any_komi:
            style = "g" if name == "komi" else ""
            raise AutobookError(
                f"{source} has {name} {value:{style}}, but the match has {name} "
                f"{getattr(settings, name):{style}}; --any-komi uses it all the same"
            )
    return settings


def describe_setup(
    specs: EngineSpecs, options: MatchOptions, openings: Sequence[Line]
) -> dict[str, object]:
    """What must stay the same for a match to resume. It holds no path and no secret."""
    return {
        "players": [EngineSpec.of(player).public for player in specs.players],
        "referee": specs.referee and EngineSpec.of(specs.referee).public,
        **{name: getattr(specs.settings, name) for name in ("size", "komi", "rules", "handicap")},
        "seed": options.seed,
        "vary": options.vary,
        "books": [book.digest() if book else None for book in specs.books],
        "openings": content_id(list(openings)) if openings else None,
        "adjudication": specs.adjudication and str(specs.adjudication),
        "clock": specs.clock and str(specs.clock),
    }


def describe_engines(roster: Roster) -> dict[str, str]:
    """By role, what must be equal for an engine to be the same."""
    engines = {f"engine {number}": each for number, each in enumerate(roster.players, 1)}
    if roster.referee:
        engines["the referee"] = roster.referee
    return {role: f"{each.title} ({each.fingerprint})" for role, each in engines.items()}


def default_folder(specs: EngineSpecs, setup: Mapping[str, object]) -> Path:
    """Named by the whole commands, so that `old/bot` and `new/bot` each keep their games."""
    return Path(f"match-{content_id(setup, specs.players, specs.referee)[:8]}")
