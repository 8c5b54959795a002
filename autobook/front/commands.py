"""What GTP commands do to an engine's state, and the forms of their replies.

The tables cover GTP 2 and the extensions of GNU Go, Pachi, Fuego, KataGo, Leela Zero, GoGui, KGS
and CGOS. A command that is in none of them may have done anything.
"""

import json
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from autobook.go.grid import BLACK, WHITE


class Effect(Enum):
    #: Changes nothing that a restarted engine would need.
    QUERY = auto()
    #: Leaves the board alone, and outlasts the game.
    SETTING = auto()
    #: The time that a player has left.
    CLOCK = auto()
    #: Asks for a move, and plays it or not as `MOVE_REQUESTS` says.
    MOVE_REQUEST = auto()
    #: Changes the board: see `Tracker.follow`.
    BOARD = auto()
    UNKNOWN = auto()


class Family(Enum):
    """Engines that take a common command in their own way, by a command that only they know."""

    #: A `boardsize` that does not change the size leaves the stones.
    KATAGO = "kata-get-rules"
    #: `gg-undo` without a number undoes nothing.
    FUEGO = "fuego-license"


class ReplyForm(Enum):
    VERTEX = auto()
    #: Any number of `info` lines, then `play VERTEX`.
    ANALYSIS = auto()
    #: A line of JSON, then `play VERTEX`.
    CGOS = auto()

    def spell(self, vertex: str) -> str:
        """The reply for a move that comes with no figures."""
        if self is ReplyForm.VERTEX:
            return vertex
        if self is ReplyForm.CGOS:
            return f"\n{json.dumps({'comment': 'book move'})}\nplay {vertex}"
        return f"\nplay {vertex}"

    def vertex_in(self, reply: str) -> str:
        """The move that a reply names, or "" if it names none."""
        if self is ReplyForm.VERTEX:
            return reply.strip()
        word, _, vertex = reply.strip().rpartition("\n")[2].partition(" ")
        return vertex.strip() if word == "play" else ""


class MoveRequest(NamedTuple):
    plays: bool
    form: ReplyForm = ReplyForm.VERTEX
    #: Set where the command's name gives the colour.
    colour: int | None = None


MOVE_REQUESTS = {
    "genmove": MoveRequest(plays=True),
    "genmove_black": MoveRequest(plays=True, colour=BLACK),
    "genmove_white": MoveRequest(plays=True, colour=WHITE),
    "genmove_debug": MoveRequest(plays=True),
    "kgs-genmove_cleanup": MoveRequest(plays=True),
    "gomill-genmove_ex": MoveRequest(plays=True),
    "genmove_analyze": MoveRequest(plays=True, form=ReplyForm.ANALYSIS),
    "lz-genmove_analyze": MoveRequest(plays=True, form=ReplyForm.ANALYSIS),
    "kata-genmove_analyze": MoveRequest(plays=True, form=ReplyForm.ANALYSIS),
    "cgos-genmove_analyze": MoveRequest(plays=True, form=ReplyForm.CGOS),
    "reg_genmove": MoveRequest(plays=False),
    "gg_genmove": MoveRequest(plays=False),
    "kata-search": MoveRequest(plays=False),
    "kata-search_cancellable": MoveRequest(plays=False),
}

#: The analysis commands that `--show-book` answers, besides the `ANALYSIS` requests above.
ANALYSES = ("analyze", "kata-analyze", "lz-analyze")
#: What `--show-book` lists for an engine that has none of those.
ADDED_ANALYSES = ("kata-analyze", "kata-genmove_analyze", "lz-analyze", "lz-genmove_analyze")

BOOK_MOVES = "autobook-book_moves"
ANALYZE_COMMANDS = "gogui-analyze_commands"
OPPONENT_NAME = "cgos-opponent_name"
GAME_OVER = ("cgos-gameover", "kgs-game_over")
#: A server's client sends these only to an engine that lists them, and stops at a refusal.
NOTICES = (OPPONENT_NAME, *GAME_OVER)
OWN_COMMANDS = (BOOK_MOVES, ANALYZE_COMMANDS, *NOTICES)

#: Quick commands that a controller may send many of at once, and the engine then gets at once.
#: A build sends `name` twice to learn whether the engine can take that.
BATCHED = {"clear_board", "komi", "name", "play", "set_random_seed", "time_left", "undo"}

RESIZING = ("boardsize", "rectangular_boardsize")
#: These change the board, for this game only, in ways that we do not follow.
UNFOLLOWED = ("trymove", "tryko", "popgo", "orientation", "test_eyeshape", "tunit", "pachi-tunit")

_PATTERNS = {
    Effect.BOARD: """
        boardsize rectangular_boardsize clear_board loadsgf autobook-rules
        play black white playwhite predict pachi-predict gogui-play_sequence undo gg-undo
        fixed_handicap place_free_handicap set_free_handicap
        set_position gogui-setup gogui-setup_player
    """,
    Effect.CLOCK: "time_left",
    Effect.SETTING: """
        komi time_settings kgs-time_settings kata-time_settings kgs-rules level set_random_seed
        kata-set-rule kata-set-rules kata-set-param kata-set-params lz-setoption pachi-setoption
        cgos-opponent_name cgos-opponent_rating gogui-livegfx gogui-interrupt
        go_param go_param_* go_rules sg_param uct_param_* uct_max_memory book_load book_clear
    """,
    Effect.UNKNOWN: "gogui-action_*",
    Effect.QUERY: """
        protocol_version name version known_command list_commands help echo echo_err stop
        showboard printsgf savesgf final_score final_status final_status_list cputime clear_cache
        kgs-game_over kgs-chat cgos-gameover
        gomill-cpu_time gomill-describe_engine gomill-explain_last_move
        gogui-* gogui_analyze_commands gogui_interrupt gogui_sigint
        analyze *-analyze kata-search_* kata-raw-* kata-get-* kata-list* kata-debug-print-tc
        debug_moves heatmap lz-memory_report
        score_est pachi-score_est pachi-evaluate pachi-result pachi-getoption pachi-engine
        get_* query_* all_legal all_move_values captures color countlib findlib is_legal
        last_move list_stones move_history restricted_genmove reg_genmove_toplay top_moves*
        estimate_score new_score experimental_score dragon_* worm_* owl_* eye_data attack defend
        initial_influence move_influence move_reasons move_probabilities unconditional_status
        uct_* go_board go_clock go_point_* go_safe* static_score time_lastmove pid
        book_info book_moves book_position
    """,
}
#: Each of these replaces its own last use. Other settings may name one of many parameters.
_SINGLE_SETTINGS = (
    "komi",
    "level",
    "set_random_seed",
    "cgos-opponent_name",
    "cgos-opponent_rating",
)


@lru_cache(maxsize=1024)
def effect_of(command: str) -> Effect:
    if command in MOVE_REQUESTS:
        return Effect.MOVE_REQUEST
    if command in UNFOLLOWED:
        return Effect.BOARD
    for effect, patterns in _PATTERNS.items():
        if any(fnmatchcase(command, pattern) for pattern in patterns.split()):
            return effect
    return Effect.UNKNOWN


def setting_key(command: str, words: list[str]) -> str:
    """Of two settings with one key, only the later matters."""
    if command in _SINGLE_SETTINGS or command.endswith("time_settings"):
        return command
    return " ".join([command, *words])


def streams(command: str) -> bool:
    """Whether the reply comes a line at a time while the engine thinks."""
    return command.endswith(("analyze", "analyze_cancellable"))


def runs_until_input(command: str) -> bool:
    """Whether the engine stops work on it when the next line arrives."""
    return command == "analyze" or command.endswith(("-analyze", "_cancellable"))


def has_blank_lines(command: str) -> bool:
    """KataGo breaks GTP with a blank line between the symmetries of `kata-raw-nn all`."""
    return command.startswith("kata-raw-")
