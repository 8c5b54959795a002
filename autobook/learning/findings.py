"""Where real games left a book, and the gaps and lines in which they lost the most points."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from autobook.book.records import Played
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
    record: Played
    #: Our engine's colour.
    side: int
    exit: Exit

    @property
    def share(self) -> float | None:
        return self.record.share(self.side)


class Results(NamedTuple):
    """For our engine."""

    wins: int
    draws: int
    losses: int
    unknown: int

    @classmethod
    def of(cls, games: Iterable[ReviewedGame]) -> "Results":
        shares = [game.share for game in games]
        return cls(*map(shares.count, (1.0, 0.5, 0.0, None)))

    @property
    def games(self) -> int:
        return sum(self)

    @property
    def points_lost(self) -> float:
        return self.losses + self.draws / 2


class Finding(NamedTuple):
    """The games that reached one position, in any orientation and by any order of moves."""

    #: The shortest way there among them, in its canonical orientation.
    line: Line
    games: Sequence[ReviewedGame]
    results: Results


class Review(NamedTuple):
    games: Sequence[ReviewedGame]
    #: Positions in which the engine was to move, and the book had no move.
    gaps: list[Finding]
    #: Each ends with a book move after which the engine lost more games than it won.
    losing_lines: list[Finding]
    #: Each ends with a move that the engine played in place of the book's.
    deviations: list[Finding]

    @classmethod
    def of(cls, settings: Settings, games: Sequence[ReviewedGame], depth: int) -> "Review":
        """A position after a pass, or `depth` moves in, is no gap: no build could fill it."""
        gaps, lines, deviations = _Groups(settings), _Groups(settings), _Groups(settings)
        for game in games:
            left_by, line, followed, move, _ = game.exit
            for ply, key in followed:
                lines.add(key, line[: ply + 1], game)
            if left_by is LeftBy.ENGINE and move is not None:
                deviations.add(settings.position(line).identify(move), (*line, move), game)
            elif left_by is not None and len(line) < depth and PASS not in line:
                gaps.add(settings.position(line).key, line, game)
        return cls(games, gaps.ranked(), _losing(lines.ranked()), deviations.ranked())


class _Groups:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._games: defaultdict[Hashable, dict[int, ReviewedGame]] = defaultdict(dict)
        self._lines: defaultdict[Hashable, set[Line]] = defaultdict(set)

    def add(self, key: Hashable, line: Line, game: ReviewedGame) -> None:
        # Under simple ko, one game may reach a position twice.
        self._games[key][id(game)] = game
        self._lines[key].add(line)

    def ranked(self) -> list[Finding]:
        """The most points lost first, and then the most games."""
        found = []
        for key, games in self._games.items():
            line = min(map(self._settings.canonical, self._lines[key]), key=lambda m: (len(m), m))
            found.append(Finding(line, [*games.values()], Results.of(games.values())))
        return sorted(
            found, key=lambda f: (-f.results.points_lost, -len(f.games), len(f.line), f.line)
        )


def _losing(ranked: list[Finding]) -> list[Finding]:
    """Of lines that hold the same lost games, only the longest: it says the most about them."""
    longest: dict[frozenset[int], Finding] = {}
    for finding in ranked:
        if finding.results.losses > finding.results.wins:
            lost = frozenset(id(game) for game in finding.games if game.share == 0)
            if lost not in longest or len(finding.line) > len(longest[lost].line):
                longest[lost] = finding
    kept = set(map(id, longest.values()))
    losing = [finding for finding in ranked if id(finding) in kept]
    # By points lost alone, the main line would lead even with an even score.
    return sorted(losing, key=lambda finding: finding.results.wins - finding.results.losses)
