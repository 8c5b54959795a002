"""`review`: where real games left a book, and the gaps and lines that lost the most points."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from autobook.book.records import Played, Role
from autobook.book.settings import MAX_DEPTH, Settings
from autobook.book.sources import Sources
from autobook.errors import AutobookError, RecordError
from autobook.go.game import Game
from autobook.go.grid import COLOUR_LETTERS, PASS, Line, shortest_first, without_closing_passes
from autobook.go.position import Key
from autobook.importing.accounts import opponent_name
from autobook.importing.importer import read_items
from autobook.importing.own_games import attributed
from autobook.learning.options import ReviewOptions
from autobook.learning.review_text import TITLES, skipped_lines
from autobook.progress import logger, tick
from autobook.reading.books import any_book, reader_of, stated_settings


class LeftBy(StrEnum):
    """The values are part of the JSON."""

    #: It had no first move, or no answer to any reply.
    BOOK = "book"
    #: The book answers other replies, but not this one.
    OPPONENT = "opponent"
    #: It played another move than the book's.
    ENGINE = "engine"


class Exit(NamedTuple):
    #: None if the game ended in the book.
    left_by: LeftBy | None
    #: The moves before the engine was on its own, or before the game's end.
    line: Line
    #: For each book move that the engine played, its ply and the position after it.
    followed: tuple[tuple[int, Key], ...]
    #: The move that left the book. None if there is none, or the game ended before it.
    move: int | None = None
    #: What the book would have played in the engine's place.
    book_move: int | None = None

    @property
    def move_number(self) -> int | None:
        """Of the move that left the book, from 1."""
        if self.left_by is None:
            return None
        return len(self.line) if self.left_by is LeftBy.OPPONENT else len(self.line) + 1


class ExitFinder:
    def __init__(self, settings: Settings, replies: Callable[[Game], Line]) -> None:
        """`replies` gives the book's legal moves in a game's position, best first."""
        self._settings, self._replies = settings, replies
        self._answered: dict[Key, bool] = {}

    def find(self, moves: Line, side: int) -> Exit:
        """The first exit, though a transposition may lead back into the book.

        A record's own rules may have allowed a repetition that the book's rules forbid.
        """
        moves = without_closing_passes(moves)  # CGOS writes a resignation as a pass.
        game, followed = self._settings.game(), list[tuple[int, Key]]()
        for ply, move in enumerate(moves):
            if game.position.to_move == side:
                if not (wanted := self._replies(game)):
                    return Exit(LeftBy.BOOK, moves[:ply], tuple(followed), move)
                identify = game.position.identify
                if not game.allows(move) or identify(move) not in map(identify, wanted):
                    return Exit(LeftBy.ENGINE, moves[:ply], tuple(followed), move, wanted[0])
                game.play(move)
                followed.append((ply, game.position.key))
            elif game.allows(move) and self._replies(after := game.followed_by(move)):
                game = after
            elif self._answers_any_reply(game):
                return Exit(LeftBy.OPPONENT, moves[: ply + 1], tuple(followed), move)
            elif ply + 1 < len(moves):
                return Exit(LeftBy.BOOK, moves[: ply + 1], tuple(followed), moves[ply + 1])
            else:
                return Exit(LeftBy.BOOK, moves, tuple(followed))
        return Exit(None, moves, tuple(followed))

    def _answers_any_reply(self, game: Game) -> bool:
        key = game.position.key
        if key not in self._answered:
            replies = game.allowed_among(self._settings.grid.points)
            self._answered[key] = any(self._replies(game.followed_by(move)) for move in replies)
        return self._answered[key]


class ReviewedGame(NamedTuple):
    #: The file, and the game's number in it.
    where: str
    #: Our engine's colour, and its part of the point.
    side: int
    share: float | None
    exit: Exit


def results(games: Iterable[ReviewedGame]) -> dict[str, Any]:
    """For our engine, as in the JSON."""
    shares = [game.share for game in games]
    wins, draws, losses, unknown = map(shares.count, (1.0, 0.5, 0.0, None))
    counts = {"wins": wins, "draws": draws, "losses": losses, "unknown": unknown}
    return {"games": len(shares), **counts, "points_lost": losses + draws / 2}


class Finding(NamedTuple):
    """The games that reached one position, in any orientation and by any order of moves."""

    #: The shortest way there among them, in its canonical orientation.
    line: Line
    games: Sequence[ReviewedGame]
    results: dict[str, Any]


def findings(
    settings: Settings, games: Iterable[ReviewedGame], depth: int
) -> tuple[list[Finding], list[Finding], list[Finding]]:
    """The gaps, the losing lines and the deviations.

    A position after a pass, or `depth` moves in, is no gap: no build could fill it.
    """
    gaps, lines, deviations = (defaultdict[Hashable, _Visits](list) for _ in range(3))
    for game in games:
        left_by, line, followed, move, _ = game.exit
        for ply, key in followed:
            lines[key].append((line[: ply + 1], game))
        if left_by is LeftBy.ENGINE and move is not None:
            deviations[settings.position(line).identify(move)].append(((*line, move), game))
        elif left_by is not None and len(line) < depth and PASS not in line:
            gaps[settings.position(line).key].append((line, game))
    return _ranked(settings, gaps), _losing(_ranked(settings, lines)), _ranked(settings, deviations)


_Visits = list[tuple[Line, ReviewedGame]]


def _ranked(settings: Settings, positions: Mapping[Hashable, _Visits]) -> list[Finding]:
    """The most points lost first, and then the most games."""
    found = []
    for visits in positions.values():
        lines = map(settings.canonical, {line for line, _ in visits})
        # Under simple ko, one game may reach a position twice.
        games = list({id(game): game for _, game in visits}.values())
        found.append(Finding(min(lines, key=shortest_first), games, results(games)))
    return sorted(
        found, key=lambda f: (-f.results["points_lost"], -len(f.games), len(f.line), f.line)
    )


def _losing(ranked: list[Finding]) -> list[Finding]:
    """Of lines that hold the same lost games, only the longest: it says the most about them."""
    longest: dict[frozenset[int], Finding] = {}
    for finding in ranked:
        if finding.results["losses"] > finding.results["wins"]:
            lost = frozenset(id(game) for game in finding.games if game.share == 0)
            if lost not in longest or len(finding.line) > len(longest[lost].line):
                longest[lost] = finding
    kept = set(map(id, longest.values()))
    losing = [finding for finding in ranked if id(finding) in kept]
    # By points lost alone, the main line would lead even with an even score.
    return sorted(losing, key=lambda finding: finding.results["wins"] - finding.results["losses"])


def review_games(path: Path, sources: Sequence[Path], options: ReviewOptions) -> dict[str, Any]:
    """The report as `--json` gives it. AutobookError if no game can be reviewed."""
    skipped, games, rows, any_komi = [], [], [], options.any_komi

    def skip(where: str, error: RecordError) -> None:
        skipped.append({"source": where, "kind": error.kind, "reason": str(error)})

    with any_book(path, options.settings, vary=options.vary, safety=options.safety) as book:
        settings, names, depth = book.settings, [], MAX_DEPTH
        if reader := reader_of(book):
            names, depth = _names_of_engine(reader.weighting.sources), settings.depth
        else:
            any_komi |= options.komi is None and "komi" not in stated_settings(path)
        items = read_items(sources, options.encoding)
        ours, found = attributed(settings, items, options.as_engine, names, skip, any_komi)
        if found and (complaint := ours.complaint()):
            if not ours.present:
                raise AutobookError(complaint)
            logger.warning(complaint)
        finder = ExitFinder(settings, book.replies)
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
        "line": settings.grid.named(left.line),
    }


def _finding(settings: Settings, finding: Finding) -> dict[str, Any]:
    return {
        "line": settings.grid.named(finding.line),
        "colour": COLOUR_LETTERS[finding.games[0].side],
        **finding.results,
        "sources": [game.where for game in finding.games],
    }
