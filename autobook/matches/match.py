"""Plays a match's games, and sums them up."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import Any, NamedTuple

from autobook.book.records import Played, Voided, content_id, fresh_id
from autobook.formats.sgf_write import record_text
from autobook.go.grid import BLACK, WHITE
from autobook.matches.ledger import Ledger, Result
from autobook.matches.rating import SPRT_BOUND, Sample, difference, log_likelihood_ratio
from autobook.play.backend import Failures, GameRunner
from autobook.play.runner import EngineSpecs, Pairing


class Matchup(NamedTuple):
    first: int
    second: int
    baseline: bool = False

    @property
    def key(self) -> int:
        """Stays the same when --baseline is added to a match that has begun."""
        return (self.first * 1000 + self.second) * 2 + self.baseline


@dataclass(frozen=True)
class Terms:
    #: For each pairing.
    games: int
    baseline: bool = False
    #: The Elo gains that the sequential test tells apart.
    sprt: tuple[float, float] | None = None
    seed: int | None = None


class Match:
    def __init__(
        self, specs: EngineSpecs, terms: Terms, ledger: Ledger, warn: Callable[[str], None]
    ) -> None:
        self._specs, self._terms, self._ledger = specs, terms, ledger
        self._failures = Failures(warn)
        pairs = list(combinations(range(len(specs.players)), 2))
        self._pairings = [Matchup(*pair) for pair in pairs]
        self._pairings += [Matchup(*pair, True) for pair in pairs if terms.baseline and not pair[0]]
        done = {(result.pairing, result.number) for result in ledger.results}
        self.total = terms.games * len(self._pairings)
        self._todo = (
            (pairing, number)
            for number in range(terms.games)
            for pairing in self._pairings
            if (pairing.key, number) not in done
        )
        self._lock = threading.Lock()
        self._decided: dict[str, Any] | None = None
        self.voided = 0

    @property
    def played(self) -> int:
        return sum(len(self._results(pairing)) for pairing in self._pairings)

    def play_one(self, runner: GameRunner) -> bool:
        with self._lock:
            if self._terms.sprt and not self._decided and (test := self._sprt())["decision"]:
                self._decided = test
            fixture = None if self._decided else next(self._todo, None)
        if fixture is None:
            return False
        pairing, number = fixture
        seed = self._terms.seed
        rng = Random(None if seed is None else f"{seed} {pairing} {number}")
        while not self._attempt(runner, pairing, number, rng.getrandbits(62)):
            with self._lock:
                self.voided += 1
        return True

    def _attempt(self, runner: GameRunner, pairing: Matchup, number: int, seed: int) -> bool:
        settings, colour = self._specs.settings, number % 2
        players = (pairing.second, pairing.first) if colour else (pairing.first, pairing.second)
        outcome = runner.finish(Pairing(players, seed, not pairing.baseline), ())
        name = f"{pairing.first + 1}v{pairing.second + 1}{'-baseline' * pairing.baseline}"
        name += f"-{number + 1:05}"
        if outcome.verdict is None:
            voided = Voided(fresh_id(), outcome.moves, str(outcome.failure), *outcome.names)
            self._ledger.save_game(f"{name}-void-{voided.id[:8]}", record_text(settings, voided))
        else:
            result, scored_by, notes = outcome.verdict
            game = Played(
                name,
                outcome.moves,
                result,
                *outcome.names,
                colour,
                outcome.book_moves,
                scored_by,
                notes,
            )
            self._ledger.save_game(name, record_text(settings, game))
            identity = content_id(colour, settings.canonical(game.moves))
            score = game.share(colour) or 0.0
            used, seconds = len(outcome.book_moves), round(outcome.opening_seconds, 5)
            self._ledger.add(Result(pairing.key, number, score, identity, used, seconds))
        self._failures.note(players, outcome.failure)
        return outcome.verdict is not None

    def _results(self, *pairings: Matchup) -> list[Result]:
        keys = {pairing.key for pairing in pairings}
        return [
            r for r in self._ledger.results if r.pairing in keys and r.number < self._terms.games
        ]

    def _of_first(self, *, baseline: bool) -> list[Result]:
        return self._results(*(p for p in self._pairings if not p.first and p.baseline == baseline))

    def _sprt(self) -> dict[str, Any]:
        assert self._terms.sprt
        low, high = self._terms.sprt
        baseline = _sample(self._of_first(baseline=True)) if self._terms.baseline else None
        ratio = log_likelihood_ratio(_sample(self._of_first(baseline=False)), baseline, low, high)
        decision = None if abs(ratio) < SPRT_BOUND else "H1" if ratio > 0 else "H0"
        return {"elo0": low, "elo1": high, "llr": ratio, "bound": SPRT_BOUND, "decision": decision}

    def score(self) -> Sample:
        return _sample(self._of_first(baseline=False))

    def report(self, names: list[str]) -> dict[str, Any]:
        """The first player's figures, against all the others together."""
        report = {"players": names, **_summary(self._of_first(baseline=False))}
        report |= {"voided": self.voided, "folder": str(self._ledger.folder)}
        if self._terms.baseline:
            results = self._of_first(baseline=True)
            booked, bare = self.score(), _sample(results)
            report["baseline"] = _summary(results)
            gain = difference(booked.interval(), bare.interval())
            elo = difference(booked.elo(), bare.elo())
            report["difference"] = _estimates(gain, elo)
        if self._terms.sprt:
            report["sprt"] = self._decided or self._sprt()
        if len(names) > 2:
            pairings = [pairing for pairing in self._pairings if not pairing.baseline]
            report["pairings"] = [
                {"players": [p.first, p.second], **_summary(self._results(p))} for p in pairings
            ]
            report["standings"] = [self._standing(player, pairings) for player in range(len(names))]
        return report

    def _standing(self, player: int, pairings: list[Matchup]) -> dict[str, Any]:
        results = [
            result if pairing.first == player else result._replace(score=1 - result.score)
            for pairing in pairings
            if player in pairing[:2]
            for result in self._results(pairing)
        ]
        return {"player": player, **_figures(results)}


def _sample(results: list[Result]) -> Sample:
    return Sample.of([((result.pairing, result.identity), result.score) for result in results])


def _estimates(score: tuple[float, ...], elo: tuple[float, ...]) -> dict[str, Any]:
    return {"score": score[0], "interval": [*score[1:]], "elo": elo[0], "elo_interval": [*elo[1:]]}


def _figures(results: list[Result]) -> dict[str, Any]:
    sample = _sample(results)
    counts = {"games": sample.games, "distinct_games": sample.distinct}
    return counts | _estimates(sample.interval(), sample.elo())


def _summary(results: list[Result]) -> dict[str, Any]:
    games = len(results) or 1
    return {
        **_figures(results),
        "as_black": _figures([result for result in results if result.number % 2 == BLACK]),
        "as_white": _figures([result for result in results if result.number % 2 == WHITE]),
        "book_moves": sum(result.book_moves for result in results) / games,
        "seconds_saved": sum(r.book_moves * r.opening_seconds for r in results) / games,
    }
