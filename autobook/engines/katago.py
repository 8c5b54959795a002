"""KataGo's values over GTP."""

import re
from functools import cached_property

from autobook.book.analysis import Analysis
from autobook.engines.candidates import parse_policy, query
from autobook.engines.info import Fields, parse_report, report_weights
from autobook.engines.player import Engine
from autobook.engines.weights import MAX_MOVES, number, shortlist
from autobook.errors import RefusalError
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS

_SEARCH = f"kata-search_analyze {{letter}} rootInfo true minmoves {MAX_MOVES}"
_RAW_VALUE = re.compile(r"^(whiteWin|whiteLoss|whiteLead) (\S+)", re.MULTILINE)


def _turned(analysis: Analysis) -> Analysis:
    """The same values, for the other player."""
    weights, rate, score, effort = analysis
    return Analysis(
        weights, None if rate is None else 1 - rate, None if score is None else -score, effort
    )


def read_raw(game: Game, reply: str) -> Analysis:
    """From `kata-raw-nn`, which reports for White."""
    fields = dict(_RAW_VALUE.findall(reply.partition("policy")[0]))
    win, loss = number(fields.get("whiteWin")), number(fields.get("whiteLoss"))
    rate = None if win is None or loss is None else (1 + win - loss) / 2
    weights = shortlist(game, parse_policy(game.position.grid, reply), sum)
    analysis = Analysis(weights, rate, number(fields.get("whiteLead")), 1)
    return _turned(analysis) if game.position.to_move == BLACK else analysis


def _last_report(reply: str) -> tuple[list[Fields], Fields]:
    reports = [line for line in reply.splitlines() if line.startswith("info ")]
    return parse_report(reports[-1] if reports else "")


def read_search(game: Game, reply: str) -> Analysis | None:
    """From `kata-search_analyze`. None if the search was too short to list a move."""
    entries, root = _last_report(reply)
    if not entries:
        return None
    values = root or entries[0]
    return Analysis(
        report_weights(game, entries),
        number(values.get("winrate")),
        number(values.get("scoreLead")),
        int(number(values.get("visits")) or 0),
    )


class KataGo:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def analyse(self, game: Game, effort: int) -> Analysis | None:
        """Its own search, whose length is the user's choice; at one visit, the network alone."""
        if self._searches:
            turned = self._reports_for_opponent[game.position.to_move]
            if analysis := read_search(game, query(self._engine, game, _SEARCH) or ""):
                return _turned(analysis) if turned else analysis
        reply = query(self._engine, game, "kata-raw-nn 0")
        return None if reply is None else read_raw(game, reply)

    @cached_property
    def _searches(self) -> bool:
        if not self._engine.knows("kata-search_analyze"):
            return False
        try:
            limits = [
                self._engine.ask(f"kata-get-param {name}") for name in ("maxVisits", "maxPlayouts")
            ]
        except RefusalError:
            return False
        return "1" not in limits

    @cached_property
    def _reports_for_opponent(self) -> list[bool]:
        """By the colour to move.

        `reportAnalysisWinratesAs` may fix the view to one colour, and no command reveals it. So
        we look at the empty board with a komi that Black cannot make up.
        """
        engine = self._engine
        visits = engine.ask("kata-get-param maxVisits")
        engine.new_game()
        engine.ask("kata-set-param maxVisits 2")
        engine.ask("clear_board")
        engine.ask(f"komi {min(engine.settings.size**2, 60)}.5")
        black = self._is_ahead("b")
        engine.ask(f"play b {engine.settings.grid.names[PASS]}")
        white = self._is_ahead("w")
        engine.ask(f"kata-set-param maxVisits {visits}")
        return [black, not white]

    def _is_ahead(self, letter: str) -> bool:
        entries, _ = _last_report(self._engine.ask(f"kata-search_analyze {letter}"))
        rate = number(entries[0].get("winrate")) if entries else None
        return letter == "w" if rate is None else rate > 0.5
