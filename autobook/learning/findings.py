"""Where real games left a book, and the gaps and lines in which they lost the most points."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from autobook.book.settings import Settings
from autobook.go.game import Game
from autobook.go.grid import PASS, Line
from autobook.go.position import Key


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
        # CGOS writes a resignation as a pass.
        while moves and moves[-1] == PASS:
            moves = moves[:-1]
        game, followed = self._settings.game(), list[tuple[int, Key]]()
        for ply, move in enumerate(moves):
            if game.position.to_move == side:
                if not (wanted := self._book_moves(game)):
                    return Exit(LeftBy.BOOK, moves[:ply], tuple(followed), move)
                identify = game.position.identify
                if not game.allows(move) or identify(move) not in map(identify, wanted):
                    return Exit(LeftBy.ENGINE, moves[:ply], tuple(followed), move, wanted[0])
                game.play(move)
                followed.append((ply, game.position.key))
            elif game.allows(move) and self._book_moves(after := game.followed_by(move)):
                game = after
            elif self._answers_any_reply(game):
                return Exit(LeftBy.OPPONENT, moves[: ply + 1], tuple(followed), move)
            elif ply + 1 < len(moves):
                return Exit(LeftBy.BOOK, moves[: ply + 1], tuple(followed), moves[ply + 1])
            else:
                return Exit(LeftBy.BOOK, moves, tuple(followed))
        return Exit(None, moves, tuple(followed))

    def _book_moves(self, game: Game) -> Line:
        """As in `autobook gtp`, there are none after a pass."""
        return () if game.position.passes else self._replies(game)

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
        found.append(Finding(min(lines, key=lambda line: (len(line), line)), games, results(games)))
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
