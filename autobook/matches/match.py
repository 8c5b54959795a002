"""Plays a match's games, and saves each as it ends."""

import threading
from collections.abc import Callable, Sequence
from random import Random

from autobook.book.records import ON_TIME, Played, Voided, content_id, fresh_id
from autobook.book.settings import Settings
from autobook.formats.sgf_write import game_text, prop, record_header
from autobook.go.time_control import TimeControl
from autobook.matches.folder import GameResult, MatchFolder
from autobook.matches.result import MatchResult, SequentialTest
from autobook.matches.schedule import Matchup, Schedule
from autobook.matches.summary import Summary
from autobook.play.adjudication import ADJUDICATION
from autobook.play.backend import Failures, GameRunner
from autobook.play.runner import Outcome, Pairing


class Match:
    """Any number of threads may call `play_one`."""

    def __init__(
        self,
        settings: Settings,
        schedule: Schedule,
        folder: MatchFolder,
        *,
        sprt: tuple[float, float] | None,
        seed: int | None,
        clock: TimeControl | None,
        warn: Callable[[str], None],
    ) -> None:
        self._settings, self._schedule, self._folder = settings, schedule, folder
        self._sprt, self._seed, self._clock, self._warn = sprt, seed, clock, warn
        self._failures = Failures(warn)
        done = {(result.pairing, result.number) for result in folder.results}
        self._to_play = (
            (matchup, number) for matchup, number in schedule if (matchup.key, number) not in done
        )
        self._lock = threading.Lock()
        self._test: SequentialTest | None = None

    def summary(self) -> Summary:
        return Summary(self._schedule, self._folder.results[:], self._clock)

    def result(self, names: Sequence[str]) -> MatchResult:
        voided = self._folder.count_voided(self._schedule)
        self._update_test()
        return self.summary().result(names, self._folder.path, voided, self._test)

    def _update_test(self) -> None:
        """The first decision stands, whatever the games that were still running bring."""
        if self._sprt and not (self._test and self._test.decision):
            self._test = self.summary().sequential_test(*self._sprt)

    def play_one(self, runner: GameRunner) -> bool:
        """False if no game is left."""
        with self._lock:
            self._update_test()
            game = None if self._test and self._test.decision else next(self._to_play, None)
        if game is None:
            return False
        matchup, number = game
        if game == self._schedule.first_reuse:
            self._warn("every opening has been played; using them again adds less evidence")
        rng = Random(None if self._seed is None else f"{self._seed} {matchup.key} {number}")
        while True:
            pairing = Pairing(
                matchup.by_colour(number),
                rng.getrandbits(62),
                not matchup.baseline,
                matchup.charged,
            )
            outcome = runner.finish(pairing, self._schedule.opening(number))
            self._save(matchup, number, outcome)
            self._failures.note(pairing.players, outcome.failure)
            if outcome.verdict is not None:
                return True

    def _save(self, matchup: Matchup, number: int, outcome: Outcome) -> None:
        settings, name, colour = self._settings, matchup.game_name(number), number % 2
        black, white = outcome.names
        if (verdict := outcome.verdict) is None:
            reason = str(outcome.failure)
            if outcome.failure and outcome.failure.stderr:
                reason += f"\n{outcome.failure.stderr}"
            voided = Voided(fresh_id(), outcome.moves, reason=reason, black=black, white=white)
            self._folder.save_voided(name, voided.id[:8], self._sgf(voided))
            return
        game = Played(
            name,
            outcome.moves,
            result=verdict.result,
            black=black,
            white=white,
            engine=colour,
            forced=outcome.book_moves,
            scored_by=verdict.scored_by,
            notes=verdict.notes,
        )
        own, other = (round(outcome.seconds[each], 5) for each in (colour, 1 - colour))
        result = GameResult(
            pairing=matchup.key,
            number=number,
            score=game.share(colour) or 0.0,
            identity=content_id(colour, settings.canonical(game.moves)),
            book_moves=sum(settings.mover(ply) == colour for ply in outcome.book_moves),
            opening_seconds=0.0 if matchup.charged else round(outcome.opening_seconds[colour], 5),
            adjudicated=verdict.scored_by == ADJUDICATION,
            seconds=(own, other) if self._clock else None,
            charged_seconds=round(outcome.charged_seconds, 5),
            on_time=verdict.scored_by == ON_TIME,
        )
        self._folder.save_game(name, self._sgf(game), result)

    def _sgf(self, game: Played | Voided) -> str:
        root = record_header(self._settings, game)
        if self._clock:
            root += "".join(prop(*pair) for pair in self._clock.sgf_properties)
        return game_text(self._settings, game.moves, root)
