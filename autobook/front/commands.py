"""What GTP commands do to an engine's state, and the forms of their replies.

The tables cover GTP 2 and the extensions of GNU Go, Pachi, Fuego, KataGo, Leela Zero, GoGui, KGS
and CGOS. A command that is in none of them may have done anything.
"""

import json
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import lru_cache


class Effect(Enum):
    #: Changes nothing that a restarted engine would need.
    QUERY = auto()
    #: Leaves the board alone, and outlasts the game.
    SETTING = auto()
    #: Changes the board: see `Tracker.follow`.
    BOARD = auto()
    UNKNOWN = auto()


#: These ask for a move without playing it.
SUGGESTIONS = {"reg_genmove", "gg_genmove", "kata-search", "kata-search_cancellable"}
#: Their replies are any number of `info` lines, then `play VERTEX`.
ANALYSING_MOVES = {"genmove_analyze", "lz-genmove_analyze", "kata-genmove_analyze"}
#: Its reply is a line of JSON, then `play VERTEX`.
CGOS_MOVE = "cgos-genmove_analyze"
MOVE_REQUESTS = {
    "genmove", "genmove_black", "genmove_white", "genmove_debug", "kgs-genmove_cleanup",
    "gomill-genmove_ex", CGOS_MOVE, *ANALYSING_MOVES, *SUGGESTIONS,
}  # fmt: skip

#: The analysis commands that `--show-book` answers, besides `ANALYSING_MOVES`.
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
_SINGLE_SETTINGS = ("komi", "level", "set_random_seed", OPPONENT_NAME, "cgos-opponent_rating")


@lru_cache(maxsize=1024)
def effect_of(command: str) -> Effect:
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


def move_reply(command: str, vertex: str) -> str:
    """The reply for a move that comes with no figures."""
    if command == CGOS_MOVE:
        return f"\n{json.dumps({'comment': 'book move'})}\nplay {vertex}"
    return f"\nplay {vertex}" if command in ANALYSING_MOVES else vertex


def move_in(command: str, reply: str) -> str:
    """The move that a reply names, or "" if it names none."""
    if not command.endswith("analyze"):
        return reply.strip()
    word, _, vertex = reply.strip().rpartition("\n")[2].partition(" ")
    return vertex.strip() if word == "play" else ""


def streams(command: str) -> bool:
    """Whether the reply comes a line at a time while the engine thinks."""
    return command.endswith(("analyze", "analyze_cancellable"))


def runs_until_input(command: str) -> bool:
    """Whether the engine stops work on it when the next line arrives."""
    return command == "analyze" or command.endswith(("-analyze", "_cancellable"))


def has_blank_lines(command: str) -> bool:
    """KataGo breaks GTP with a blank line between the symmetries of `kata-raw-nn all`."""
    return command.startswith("kata-raw-")
