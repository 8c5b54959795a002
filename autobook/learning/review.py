"""`review`: real games, followed through a book that is only read."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from autobook.book.records import Played, Role
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.book.sources import Sources
from autobook.errors import AutobookError, RecordError, Warn
from autobook.go.grid import COLOUR_LETTERS
from autobook.importing.importer import read_items
from autobook.importing.own_games import attributed
from autobook.importing.real_games import opponent_name
from autobook.learning.findings import ExitFinder, Finding, LeftBy, ReviewedGame, findings, results
from autobook.learning.options import ReviewOptions
from autobook.learning.review_text import TITLES, skipped_lines
from autobook.model.playing import Chooser
from autobook.reading.books import is_fbook, load_one_size, reading, stated_settings
from autobook.store.folder import Tick


def review_games(
    path: Path, sources: Sequence[Path], options: ReviewOptions, warn: Warn, tick: Tick
) -> dict[str, Any]:
    """The report as `--json` gives it. AutobookError if no game can be reviewed."""
    skipped, games, rows, any_komi = [], [], [], options.any_komi

    def skip(where: str, error: RecordError) -> None:
        skipped.append({"source": where, "kind": error.kind, "reason": str(error)})

    with contextlib.ExitStack() as stack:
        if is_fbook(path):
            fbook = load_one_size(path, options.settings, warn)
            settings, replies, names, depth = fbook.settings, fbook.replies, [], MAX_DEPTH
            any_komi |= options.komi is None and "komi" not in stated_settings(path)
        else:
            book = stack.enter_context(reading(path, warn, tick))
            book.folder.require(options.settings)
            replies = Chooser(book, vary=options.vary, safety=options.safety).replies
            settings, depth = book.settings, book.settings.depth
            names = _names_of_engine(book.weighting.sources)
        items = read_items(sources, options.encoding, tick)
        ours, found = attributed(settings, items, options.as_engine, names, skip, any_komi)
        if found and (complaint := ours.complaint()):
            if not ours.present:
                raise AutobookError(complaint)
            warn(f"warning: {complaint}")
        finder = ExitFinder(settings, replies)
        for where, game in found:
            tick()
            if (side := game.engine) is None:
                players = f"{game.black!r} against {game.white!r}"
                skip(where, RecordError("other players' game", players))
            else:
                games.append(
                    ReviewedGame(where, side, game.share(side), finder.find(game.moves, side))
                )
                rows.append(_game(settings, games[-1], game))
    if not games:
        reasons = "".join(f"\n{line}" for line in skipped_lines(skipped, 1))
        raise AutobookError(f"there is no game to review ({settings.describe()}){reasons}")
    exits = Counter(game.exit.left_by for game in games)
    lists = zip(TITLES, findings(settings, games, depth), strict=True)
    return {
        "players": ours.present,
        "total": results(games),
        "left_by": {who.value: exits[who] for who in LeftBy},
        "games": rows,
        **{name: [_finding(settings, each) for each in ranked] for name, ranked in lists},
        "skipped": skipped,
    }


def _names_of_engine(sources: Sources) -> list[str]:
    """What a record may call the book's engine: its name, with and without its version."""
    known = [source for source in sources.known.values() if source.role == Role.ENGINE]
    engines = [sources.engine] if sources.engine else known
    return sorted({name for engine in engines for name in (engine.title, engine.name)})


def _game(settings: Settings, game: ReviewedGame, record: Played) -> dict[str, Any]:
    left, names = game.exit, settings.grid.names
    return {
        "source": game.where,
        "colour": COLOUR_LETTERS[game.side],
        "opponent": opponent_name(record),
        "result": record.result,
        "points": game.share,
        "book_moves": len(left.followed),
        "left_by": left.left_by,
        "left_at": left.move_number,
        "move": None if left.move is None else names[left.move],
        "book_move": None if left.book_move is None else names[left.book_move],
        "line": [names[move] for move in left.line],
    }


def _finding(settings: Settings, finding: Finding) -> dict[str, Any]:
    return {
        "line": [settings.grid.names[move] for move in finding.line],
        "colour": COLOUR_LETTERS[finding.games[0].side],
        **finding.results,
        "sources": [game.where for game in finding.games],
    }
