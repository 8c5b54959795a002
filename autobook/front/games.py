"""The games of a session: what is a game, how pieces of one join, and which results count."""

from collections.abc import Callable, Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from autobook.book.records import fresh_id
from autobook.engines.server import Board, Turn, colour_named
from autobook.front.commands import GAME_OVER, OPPONENT_NAME
from autobook.go.grid import PASS, Line

#: A shorter session may have had a result for every game by chance.
LEAST_GAMES = 10
#: One game in this many may lack a result, which moves the engine's score by at most 2 points.
GAMES_PER_GAP = 50


class Ending(Struct, frozen=True):
    """What was said about the end of a game, as it was said."""

    #: Whether a server has declared the game over.
    declared: bool = False
    server_result: str | None = None
    resigned: int | None = None
    #: The engine's answers to `final_score` and `final_status_list dead`, after the last move.
    score: str | None = None
    dead_stones: str | None = None


class SessionGame(Struct, frozen=True):
    size: int
    #: None if the controller never gave one.
    komi: float | None
    handicap_stones: Line
    turns: tuple[Turn, ...]
    #: The colour that the engine played.
    engine: int
    #: The index in `turns` of its first move. The controller gave those before it.
    first_ply: int
    #: By index in `turns`, the number of the book that gave the move.
    book_moves: dict[int, int]
    ending: Ending
    #: Empty unless the controller gave it.
    opponent: str = ""
    id: str = field(default_factory=fresh_id)

    @property
    def is_piece(self) -> bool:
        """Whether the engine has made just one move, as when a game is replayed for each."""
        return len(self.turns) == self.first_ply + 1 and self.ending == Ending()

    @property
    def has_two_players(self) -> bool:
        return any(turn.colour != self.engine for turn in self.turns)

    @property
    def stands_alone(self) -> bool:
        """If not, it is analysis, unless it resumes a game that the book has."""
        own = [ply for ply, turn in enumerate(self.turns) if turn.colour == self.engine]
        given = sum(ply < self.first_ply for ply in own)
        made = len(own) - given + (self.ending.resigned == self.engine)
        return self.ending.declared or made > given


def chains(pieces: Iterable[SessionGame]) -> list[list[SessionGame]]:
    """Sort pieces into games. Games may share their first moves, and a request may be repeated."""
    found: list[list[SessionGame]] = []
    for piece in sorted(pieces, key=lambda piece: piece.first_ply):
        before, kind = piece.turns[: piece.first_ply], _kind(piece)
        alike = [chain for chain in found if _kind(chain[0]) == kind]
        continued = [chain for chain in alike if chain[-1].turns == before[:-1] and before]
        repeated = [chain for chain in alike if chain[1:] and chain[-1].turns[:-1] == before]
        if fitting := continued or repeated:
            fitting[0].append(piece)
        else:
            found.append([piece])
    return found


def _kind(game: SessionGame) -> tuple[object, ...]:
    return game.size, game.komi, game.handicap_stones, game.engine


def joined(chain: list[SessionGame]) -> SessionGame:
    book_moves: dict[int, int] = {}
    for piece in chain:
        book_moves.pop(piece.first_ply, None)
        book_moves |= piece.book_moves
    return replace(chain[-1], first_ply=chain[0].first_ply, book_moves=book_moves)


class ResultCoverage(Struct):
    """How many of a session's games have a result, among those that no server reported.

    The session sees the engine's resignations but not the opponent's, so the games that have a
    result are no fair sample of the others. Their results count only if hardly any is missing.
    """

    games: int = 0
    gaps: int = 0

    @property
    def is_whole(self) -> bool:
        return self.games >= LEAST_GAMES and self.gaps <= self.games // GAMES_PER_GAP


class GameWatcher:
    """After each change, `on_game` is given the game in hand, or None, and whether it is over.

    There is no game in self-play, from a set-up position, or once the controller has moved
    for the engine.
    """

    def __init__(self, on_game: Callable[[SessionGame | None, bool], None] | None) -> None:
        self._on_game = on_game
        #: The latest name. A server gives it before it clears the board for that game.
        self._next_opponent = ""
        self._forget()

    def _forget(self) -> None:
        #: By ply, the colour that the engine was asked to move for, and the book that answered.
        self._asked: dict[int, tuple[int, int | None]] = {}
        self._board: Board | None = None
        #: The later moves could not be followed, so only a server's result can end the game.
        self._is_lost = False
        self._komi: float | None = None
        self._opponent, self._id = "", fresh_id()
        self._ending = Ending()
        self._told: SessionGame | None = None

    def asked(self, board: Board | None, colour: int, komi: float | None, book: int | None) -> None:
        """Before the move is on the board. The next game's komi may come before this one ends."""
        self._is_lost = board is None
        if board:
            self._board, self._komi, self._opponent = board, komi, self._next_opponent
            self._asked[len(board.turns)] = colour, book

    def board_changed(self, board: Board | None) -> None:
        """A game that goes on, or is taken back, has not ended."""
        if not self._on_game:
            return
        self._is_lost, self._ending = board is None, Ending()
        if board:
            self._board, plies = board, len(board.turns)
            self._asked = {ply: asked for ply, asked in self._asked.items() if ply < plies}

    def taken_back(self) -> None:
        """Without the board, we cannot tell which of the moves still stand."""
        if self._is_lost:
            self._asked.clear()

    def resigned(self, colour: int | None) -> None:
        if not self._is_lost:
            self._ending = replace(self._ending, resigned=colour)

    def is_concession(self, vertex: str) -> bool:
        """NoGo has no pass, and some of its engines give up with one."""
        is_nogo = self._board is not None and not self._board.rules.counted
        return vertex.lower() == "resign" or (is_nogo and vertex.lower() == "pass")

    def note_notice(self, command: str, words: list[str]) -> None:
        """What the controller says of the game holds whatever the engine makes of it."""
        if command == OPPONENT_NAME:
            self._next_opponent = " ".join(words)
        elif command in GAME_OVER:
            result = words[0] if words else None
            self._ending = replace(self._ending, declared=True, server_result=result)
            self.finish()
        elif command == "play" and len(words) == 2 and self.is_concession(words[1]):
            self.resigned(colour_named(words[0]))
            # After a pass that the engine refuses, the game may go on.
            if words[1].lower() == "resign":
                self.finish()

    def note_reply(self, command: str, words: list[str], reply: str) -> None:
        """Of a command that the engine has accepted."""
        if self._is_lost:
            return
        if command == "play" and len(words) == 2 and self.is_concession(words[1]):
            self.finish()
        elif command == "final_score":
            self._ending = replace(self._ending, score=reply.strip())
        elif command == "final_status_list" and words == ["dead"]:
            self._ending = replace(self._ending, dead_stones=reply)

    def tell(self) -> None:
        if self._on_game and (game := self._game()) != self._told:
            self._told = game
            self._on_game(game, False)
            if game is None:  # Its piece is being removed, so a later one needs another id.
                self._id = fresh_id()

    def finish(self) -> None:
        if self._on_game and ((game := self._game()) or self._told):
            self._on_game(game, True)
        self._forget()

    def _game(self) -> SessionGame | None:
        board, colours = self._board, {colour for colour, _ in self._asked.values()}
        if board is None or board.has_setup or len(colours) != 1:
            return None
        (colour,), first = colours, min(self._asked)
        for ply, turn in enumerate(board.turns[first:], first):
            if turn.colour == colour and turn.move != PASS and ply not in self._asked:
                return None
        book_moves = {ply: book for ply, (_, book) in self._asked.items() if book is not None}
        return SessionGame(
            board.grid.size, self._komi, board.stones, tuple(board.turns), colour, first,
            book_moves, self._ending, self._opponent, self._id,
        )  # fmt: skip
