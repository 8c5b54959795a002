"""KataGo's values over GTP."""

import json
import math
import re
from collections.abc import Sequence
from functools import cached_property

from autobook.book.analysis import Analysis
from autobook.engines.candidates import MAX_MOVES, number, parse_policy, shortlist
from autobook.engines.info import VISITS, column, parse_report, report_weights, stream
from autobook.engines.player import Engine, Query
from autobook.errors import EngineStartError, RefusalError
from autobook.go.game import Game
from autobook.go.grid import BLACK, PASS, WHITE

#: What ends a search, and the value with which each does not.
UNLIMITED = {"maxVisits": 1 << 50, "maxPlayouts": 1 << 50, "maxTime": 1e20}
#: With a komi this far from 7 on 9x9, KataGo may treat a game as a handicap game.
EVEN_KOMI, EVEN_MARGIN = 7, 2
PROBE_STONES = 3

_RAW = "kata-raw-nn 0"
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


def read_search(game: Game, reply: str) -> Analysis | None:
    """From its last report. None if the search was too short to list a move."""
    reports = [line for line in reply.splitlines() if line.startswith("info ")]
    entries, root = parse_report(reports[-1] if reports else "")
    if not entries:
        return None
    values = root or entries[0]
    originals = [entry for entry in entries if "isSymmetryOf" not in entry]
    visits = 1 + sum(column(game.position.grid, originals, "visits").values())
    return Analysis(
        report_weights(game, entries),
        number(values.get("winrate")),
        number(values.get("scoreLead")),
        int(number(root.get("visits")) or visits),
    )


class KataGo:
    """It searches for the effort times its configured limits. One visit is the network alone."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def analyse(self, requests: Sequence[tuple[Game, int]]) -> list[Analysis | None]:
        limits = self._limits
        least = min(limits.get("maxVisits", math.inf), limits.get("maxPlayouts", math.inf))
        deep = [index for index, (_, effort) in enumerate(requests) if least * effort > 1]
        answers: list[Analysis | None] = [None] * len(requests)
        found = self._search([requests[index] for index in deep], limits) if deep else []
        for index, analysis in zip(deep, found, strict=True):
            is_turned = self._reports_for_opponent[requests[index][0].position.to_move]
            answers[index] = _turned(analysis) if analysis and is_turned else analysis
        rest = [game for (game, _), answer in zip(requests, answers, strict=True) if not answer]
        raw = iter(self._raw(rest))
        return [answer or next(raw) for answer in answers]

    def _raw(self, games: Sequence[Game]) -> list[Analysis | None]:
        return self._engine.ask_each([Query(game, _RAW) for game in games], read_raw)

    @cached_property
    def _limits(self) -> dict[str, float]:
        """Those that its config sets. They take the place of any clock."""
        limits: dict[str, float] = {}
        for name, unlimited in UNLIMITED.items():
            try:
                limit = number(self._engine.ask(f"kata-get-param {name}"))
            except RefusalError:
                continue
            if limit and limit < unlimited / 1e6:
                limits[name] = limit if name == "maxTime" else int(limit)
        self._engine.forget_clock()
        return limits or {"maxVisits": VISITS}

    @cached_property
    def _must_stream(self) -> bool:
        """`kata-search_analyze` came with 1.15, and it flatters the side that gives a handicap.

        No command turns that off for every config, but `kata-analyze` never does it.
        """
        settings = self._engine.settings
        is_even = not settings.handicap and abs(settings.komi - EVEN_KOMI) < EVEN_MARGIN
        return not (is_even and self._engine.knows("kata-search_analyze"))

    def _search(
        self, requests: Sequence[tuple[Game, int]], limits: dict[str, float]
    ) -> list[Analysis | None]:
        """The values are as it reports them, which may be for a fixed colour."""
        if self._must_stream:
            return [self._stream(game, effort, limits) for game, effort in requests]
        questions, last_effort = [], 0
        for game, effort in requests:
            scaled = {name: limit * effort for name, limit in limits.items()}
            params = json.dumps(UNLIMITED | scaled | {"playoutDoublingAdvantage": 0})
            before = () if effort == last_effort else (f"kata-set-params {params}",)
            letter, last_effort = "bw"[game.position.to_move], effort
            command = f"kata-search_analyze {letter} rootInfo true minmoves {MAX_MOVES}"
            questions.append(Query(game, command, effort, before))
        return self._engine.ask_each(questions, read_search)

    def _stream(self, game: Game, effort: int, limits: dict[str, float]) -> Analysis | None:
        engine = self._engine
        visits = effort * min(limits.get(name, math.inf) for name in ("maxVisits", "maxPlayouts"))
        seconds = effort * limits.get("maxTime", math.inf)
        root = " rootInfo true" if engine.knows("kata-search_analyze") else ""
        centiseconds = 1 if visits < VISITS else 10
        command = f"kata-analyze {'bw'[game.position.to_move]} {centiseconds} minmoves {MAX_MOVES}"
        engine.ask("kata-set-param playoutDoublingAdvantage 0")
        return stream(engine, game, command + root, read_search, effort, visits, seconds)

    @cached_property
    def _reports_for_opponent(self) -> list[bool]:
        """By the colour to move.

        `reportAnalysisWinratesAs` may fix the view to one colour, and no command reveals it. So a
        short search is compared with the network's own value, in the most lopsided position.
        """
        games, turned = self._lopsided_games(), []
        answers = zip(games, self._raw(games), strict=True)
        rates = [(game, (answer and answer.win_rate) or 0.5) for game, answer in answers]
        for colour in (BLACK, WHITE):
            ours = [each for each in rates if each[0].position.to_move == colour]
            game, rate = max(ours, key=lambda each: abs(each[1] - 0.5))
            [search] = self._search([(game, 1)], {"maxVisits": 2})
            if search is None or search.win_rate is None:
                raise EngineStartError(f"{self._engine.name} reports no values when it searches")
            turned.append((search.win_rate > 0.5) != (rate > 0.5))
        return turned

    def _lopsided_games(self) -> list[Game]:
        """One player takes the points nearest to the centre, while the other passes."""
        settings, games = self._engine.settings, []
        points = sorted(settings.grid.points, key=settings.grid.height, reverse=True)
        for player in (BLACK, WHITE):
            game = settings.game()
            for _ in range(2 * min(PROBE_STONES, settings.size - 1)):
                plays = game.position.to_move == player
                game = game.followed_by(next(filter(game.allows, points), PASS) if plays else PASS)
                games += [game] if not game.finished else []
        return games
