"""`builtin` as a GTP engine, and how long it thinks under a clock."""

import math
import time
from collections.abc import Callable
from random import Random

from autobook import __version__
from autobook.builtin.options import BuiltinOptions
from autobook.builtin.search import GoVariant, NoGoVariant, SearchNode, Variant, search
from autobook.engines.server import Board, load_record, parse_colour
from autobook.errors import AutobookError, IllegalMoveError
from autobook.go.counting import estimate, result_text
from autobook.go.game import Game
from autobook.go.grid import BLACK, MAX_SIZE, MIN_SIZE, PASS, WHITE, handicap_points
from autobook.go.playout import Scratch
from autobook.go.position import EMPTY
from autobook.go.rules import RULES, Scoring
from autobook.go.time_control import Clock, System, TimeControl

#: The share of a period, or of an increment, that it dares to use.
USABLE = 0.7
#: It keeps main time for this many more moves, however full the board is.
FEWEST_MOVES_LEFT = 12

RESIGN_BELOW = 0.04
#: A search that the clock cut shorter than this is too weak a reason to resign.
FEWEST_TO_RESIGN = 20
CANDIDATES = 8
ANALYSIS_MOVES = 24
#: For each unit of effort, an analysis searches this many times as long as a move.
ANALYSIS_FACTOR = 4


def _number(word: str) -> float:
    if not math.isfinite(number := float(word)):
        raise AutobookError("syntax error")
    return max(0.0, number)


class TimeManager:
    def __init__(self) -> None:
        #: By colour; empty with no time limit.
        self._clocks: list[Clock] = []

    def _set(self, system: System, main: float, extra: float = 0.0, count: float = 0) -> None:
        control = TimeControl(system, main, extra, int(count))
        if not extra:
            control = TimeControl(System.SUDDEN_DEATH, main)
        # In GTP, a period for no moves means no limit.
        unlimited = control.has_byo_yomi and not control.count
        self._clocks = [] if unlimited or not main + extra else [control.start()] * 2

    def time_settings(self, words: list[str]) -> None:
        main, period, moves = map(_number, words)
        self._set(System.CANADIAN, main, period, moves)

    def named_settings(self, words: list[str]) -> None:
        """The KGS and KataGo forms."""
        if words[0].lower() == "none":
            self._clocks = []
        else:
            self._set(System(words[0].lower()), _number(words[1]), *map(_number, words[2:4]))

    def time_left(self, words: list[str]) -> None:
        colour, seconds, count = parse_colour(words[0]), _number(words[1]), int(words[2])
        if not self._clocks:
            return
        control = self._clocks[colour].control
        if count < 1 or not control.has_byo_yomi:
            self._clocks[colour] = control.start()._replace(main=seconds)
        else:
            self._clocks[colour] = Clock(control, 0.0, max(seconds, 0.001), count)

    def new_game(self) -> None:
        self._clocks = [clock.control.start() for clock in self._clocks]

    def seconds_for_move(self, colour: int, empty_points: int) -> float:
        if not self._clocks:
            return math.inf
        clock = self._clocks[colour]
        share = clock.main / max(FEWEST_MOVES_LEFT, empty_points / 2)
        if not clock.control.has_byo_yomi:
            return min(share + USABLE * clock.control.extra, clock.main / 2)
        moves = clock.remaining if clock.control.system is System.CANADIAN else 1
        return share + USABLE * clock.period / moves

    def spend(self, colour: int, seconds: float) -> None:
        """For controllers that send no `time_left`."""
        if self._clocks:
            clock = self._clocks[colour]
            self._clocks[colour] = clock.after(min(seconds, clock.allowance))


class Builtin:
    def __init__(self, options: BuiltinOptions) -> None:
        self._board, self._rng = Board(RULES[options.rules], 9), Random(options.seed)
        self._playouts, self._thrifty = options.playouts, not options.uniform
        self._komi, self._timing = 7.5, TimeManager()
        self._commands: dict[str, Callable[[list[str]], object]] = {
            "protocol_version": lambda _: 2,
            "name": lambda _: "autobook builtin",
            "version": lambda _: __version__,
            "known_command": lambda words: str(words[0] in self._commands).lower(),
            "list_commands": lambda _: "\n".join(self._commands),
            "quit": lambda _: None,
            "boardsize": self._resize,
            "clear_board": self._clear,
            "komi": self._set_komi,
            "fixed_handicap": self._fixed_handicap,
            "place_free_handicap": self._fixed_handicap,
            "loadsgf": self._load,
            "set_free_handicap": lambda words: self._board.place_handicap(words),
            "play": self._play,
            "undo": self._undo,
            "genmove": self._genmove,
            "final_score": lambda _: self._score(),
            "set_random_seed": lambda words: self._rng.seed(int(words[0])),
            "time_settings": self._timing.time_settings,
            "kgs-time_settings": self._timing.named_settings,
            "kata-time_settings": self._timing.named_settings,
            "time_left": self._timing.time_left,
            "autobook-rules": self._set_rules,
            "gogui-best_moves": self._best_moves,
            "autobook-analyze": self._analyze,
        }

    def answer(self, command: str, words: list[str]) -> str:
        if command not in self._commands:
            raise AutobookError("unknown command")
        reply = self._commands[command](words)
        return "" if reply is None else str(reply)

    def _resize(self, words: list[str]) -> None:
        if not MIN_SIZE <= int(words[0]) <= MAX_SIZE:
            raise AutobookError("unacceptable size")
        self._board = Board(self._board.rules, int(words[0]))

    def _clear(self, _: list[str]) -> None:
        self._board.clear()
        self._timing.new_game()

    def _set_rules(self, words: list[str]) -> None:
        if words[0] not in RULES:
            raise AutobookError("unknown rules")
        self._board = Board(RULES[words[0]], self._board.grid.size)

    def _set_komi(self, words: list[str]) -> None:
        self._komi = float(words[0])

    def _fixed_handicap(self, words: list[str]) -> str:
        grid = self._board.grid
        stones = grid.spell(handicap_points(grid.size, int(words[0])))
        self._board.place_handicap(stones.split())
        return stones

    def _undo(self, _: list[str]) -> None:
        self._board.undo()

    def _load(self, words: list[str]) -> None:
        self._board, komi = load_record(self._board.rules, words)
        self._komi = self._komi if komi is None else komi

    def _play(self, words: list[str]) -> None:
        try:
            self._board.play(parse_colour(words[0]), self._board.grid.parse(words[1]))
        except IllegalMoveError:
            raise AutobookError("illegal move") from None

    def _area_komi(self, game: Game) -> float:
        """What Black's lead in area must beat, since playouts count area under any rules."""
        komi = self._komi + game.rules.compensation * len(self._board.stones)
        if game.rules.scoring is Scoring.TERRITORY:
            return komi + game.placed[BLACK] - game.placed[WHITE]
        return komi

    def _wins_by_passing(self, game: Game) -> bool:
        """Under territory scoring, playing on after the opponent's pass costs points."""
        if game.rules.scoring is not Scoring.TERRITORY or not game.position.passes:
            return False
        lead, is_sure = estimate(game, self._komi, len(self._board.stones))
        return is_sure and lead * (1 if game.position.to_move == BLACK else -1) > 0

    def _search(self, game: Game, factor: int = 1, deadline: float = math.inf) -> SearchNode | None:
        """A deadline replaces the default number of playouts, but not one that was asked for."""
        scratch, points = Scratch(game.position), len(game.position.board)
        variant: Variant = NoGoVariant(thrifty=self._thrifty)
        playouts = min(200, max(40, 16000 // points))
        if game.rules.counted:
            variant, playouts = GoVariant(self._area_komi(game)), min(100, max(20, 5000 // points))
        moves = game.allowed_among(variant.moves(scratch))
        if not moves:
            return None
        most = factor * (self._playouts or (playouts if deadline == math.inf else math.inf))
        return search(scratch, moves, variant, most, self._rng, lambda: time.monotonic() > deadline)

    def _genmove(self, words: list[str]) -> str:
        colour, began = parse_colour(words[0]), time.monotonic()
        game = self._board.game_for(colour)
        seconds = self._timing.seconds_for_move(colour, game.position.board.count(EMPTY))
        root = None if self._wins_by_passing(game) else self._search(game, deadline=began + seconds)
        self._timing.spend(colour, time.monotonic() - began)
        move = root.children[0].move if root and root.children else PASS
        if not game.rules.counted:
            if move == PASS:
                return "resign"
        elif root and move != PASS and self._is_hopeless(root, game):
            return "resign"
        self._board.play(colour, move)
        return self._board.grid.names[move]

    def _is_hopeless(self, root: SearchNode, game: Game) -> bool:
        board = game.position.board
        is_late = board.count(game.position.to_move) > len(board) / 8
        fewest = min(FEWEST_TO_RESIGN, self._playouts or FEWEST_TO_RESIGN)
        return is_late and root.visits >= fewest and 1 - root.wins / root.visits < RESIGN_BELOW

    def _best_moves(self, words: list[str]) -> str:
        root = self._search(self._board.game_for(parse_colour(words[0])))
        best = root.children[:CANDIDATES] if root and root.children else []
        names = self._board.grid.names
        return "\n".join(f"LABEL {names[each.move]} {rank}" for rank, each in enumerate(best, 1))

    def _analyze(self, words: list[str]) -> str:
        game, effort = self._board.game_for(parse_colour(words[0])), int(words[1])
        if effort < 1:
            raise AutobookError("effort must be 1 or more")
        root = self._search(game, ANALYSIS_FACTOR * effort)
        if root is None or not root.children:
            return "" if game.rules.counted else "winrate 0"
        # The root's figures are for the player who moved last.
        rate = 1 - root.wins / root.visits if root.proven is None else float(not root.proven)
        lines = [f"winrate {rate:.4f}", f"visits {root.visits}"]
        for rank, branch in enumerate(root.children[:ANALYSIS_MOVES]):
            wins = {True: root.visits, None: branch.wins, False: 0}[branch.proven]
            # The second term keeps the order of moves that the search hardly tried.
            weight = wins / root.visits + 0.02 * 0.85**rank
            lines.append(f"{self._board.grid.names[branch.move]} {weight:.5f}")
        return "\n".join(lines)

    def _score(self) -> str:
        if self._board.rules.counted:
            lead, is_sure = estimate(self._board.game, self._komi, len(self._board.stones))
            if is_sure:
                return result_text(lead)
        raise AutobookError("cannot score")
