"""Running a match: it plays the games that its folder lacks, and saves each as it ends."""

import contextlib
import datetime
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from autobook.book.records import ON_TIME, Played, Voided, content_id, fresh_id
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.formats.sgf_write import game_text, prop, record_header
from autobook.matches.folder import GameResult, MatchFolder, contradicted, holds_match, unmatched
from autobook.matches.options import MatchOptions
from autobook.matches.result import MatchResult, SequentialTest
from autobook.matches.schedule import Matchup, Schedule
from autobook.matches.setup import (
    choose_settings,
    default_folder,
    describe_engines,
    describe_setup,
    load_books,
    read_suite,
)
from autobook.play.adjudication import ADJUDICATION
from autobook.play.backend import Failures, open_backend, run_workers
from autobook.play.lineup import Outcome, Pairing
from autobook.play.runner import Runner
from autobook.progress import logger


class MatchProgress(NamedTuple):
    folder: Path
    settings: Settings
    #: Games of all pairings, those of earlier sittings included. It falls if they are set aside.
    played: int
    planned: int
    #: The first player's so far; None before its first game.
    score: float | None


def _ignore(*_: object) -> None:
    pass


def run_match(
    players: Sequence[str | EngineSpec],
    options: MatchOptions,
    *,
    book: Repertoire | None = None,
    on_progress: Callable[[MatchProgress], None] = _ignore,
    stop: threading.Event | None = None,
) -> MatchResult:
    """Play the match, or what its folder still lacks of it.

    The options name the books. `book` is one for the first player that is loaded already.
    `on_progress` is called in this thread:
    once before the first game, then a few times a second. Setting `stop` drops the games in hand
    and returns the result so far; while the engines are still starting it raises StoppedError.
    """
    options.check_players(len(players), has_book=book is not None)
    if book is not None and not book:
        raise AutobookError("the book has no moves to play")
    loaded = load_books(options) | ({1: book} if book else {})
    books = tuple(loaded.get(number) for number in range(1, len(players) + 1))
    suite = read_suite(options.openings) if options.openings else []
    settings = choose_settings(options, books, suite)
    openings = [opening.line(settings) for opening in suite]
    games = options.games or (10_000 if options.sprt else 2 * len(openings) or 100)
    schedule = Schedule(
        settings, len(players), games,
        baseline=options.baseline, time_baseline=options.time_baseline, openings=openings,
    )  # fmt: skip
    specs = options.specs(settings, players, books=books, adjudication=options.adjudication)
    setup = describe_setup(specs, options, openings)
    path = options.out or default_folder(specs, setup)
    if not holds_match(path) and settings.komi not in {b.settings.komi for b in books if b}:
        # Only a new komi has to fit the board.
        Settings.choose(size=settings.size, komi=settings.komi)

    stop = stop or threading.Event()
    with contextlib.ExitStack() as stack:
        backend = stack.enter_context(open_backend(specs, stop))
        roster = backend.roster
        folder = MatchFolder(path, setup, describe_engines(roster))
        stack.callback(folder.close)
        reason = "a gain compares only games that were played in one sitting"
        folder.set_aside(unmatched(schedule, folder.results), reason)

        names = [player.title for player in roster.players]

        def report() -> None:
            result = match.so_far()
            scores = [game.score for game in result.of_first()]
            score = fmean(scores) if scores else None
            on_progress(MatchProgress(path, settings, result.played, result.planned, score))

        while True:
            match = _Match(names, settings, schedule, folder, options)
            report()
            if not stop.is_set():
                run_workers(backend, match.play_one, stop, report)
            if earlier := contradicted(folder.results):
                folder.set_aside(earlier, "the score is plainly not what it was")
            elif (result := match.result()).complete or stop.is_set():
                return result


class _Match:
    """Any number of threads may call `play_one`."""

    def __init__(
        self,
        names: Sequence[str],
        settings: Settings,
        schedule: Schedule,
        folder: MatchFolder,
        options: MatchOptions,
    ) -> None:
        self._settings, self._schedule, self._folder = settings, schedule, folder
        self._names, self._options = names, options
        self._failures = Failures()
        done = {(result.matchup, result.number) for result in folder.results}
        self._to_play = (game for game in schedule if game not in done)
        self._processes: dict[Runner, str] = defaultdict(lambda: fresh_id()[:8])
        self._lock = threading.Lock()

    def so_far(self) -> MatchResult:
        folder, schedule = self._folder, self._schedule
        games = [game for game in folder.results[:] if schedule.includes(game.pairing, game.number)]
        return MatchResult(self._names, folder.path, schedule, games, self._options.clock)

    def result(self) -> MatchResult:
        folder, result = self._folder, self.so_far()
        result.voided, result.set_aside = folder.count_voided(), folder.moved
        result.resumed = sum(game.sitting < folder.sitting for game in result.games)
        result.sprt = self._test()
        return result

    def _test(self) -> SequentialTest | None:
        """Of all finished games, so one that was still running can take a decision back."""
        options = self._options
        return self.so_far().sequential_test(options.elo0, options.elo1) if options.sprt else None

    def play_one(self, runner: Runner) -> bool:
        """False if no game is left."""
        with self._lock:
            test = self._test()
            game = None if test and test.decision else next(self._to_play, None)
        if game is None:
            return False
        matchup, number = game
        if number and game == (self._schedule.matchups[0], 2 * len(self._schedule.openings)):
            logger.info("every opening has been played; using them again adds less evidence")
        seed = self._options.seed
        rng = Random(None if seed is None else f"{seed} {matchup.key} {number}")
        while True:
            players = matchup.by_colour(number)
            pairing = Pairing(players, rng.getrandbits(62), not matchup.baseline, matchup.charged)
            outcome = runner.finish(pairing, self._schedule.opening(number))
            self._save(matchup, number, self._processes[runner], outcome)
            if outcome.verdict is None or outcome.verdict.scored_by == ON_TIME:
                # The engine may be started again.
                del self._processes[runner]
            self._failures.note(pairing.players, outcome.failure)
            if outcome.verdict is not None:
                return True

    def _save(self, matchup: Matchup, number: int, process: str, outcome: Outcome) -> None:
        settings, name, colour = self._settings, matchup.game_name(number), number % 2
        black, white = outcome.names
        # As the file's GN, it tells an import whether two files hold one game or two.
        game_id = f"autobook {fresh_id()}"
        if (verdict := outcome.verdict) is None:
            failure = outcome.failure
            reason = f"{failure.public}\n{failure.public_stderr}" if failure else ""
            voided = Voided(game_id, outcome.moves, reason=reason, black=black, white=white)
            self._folder.save_voided(name, game_id[-8:], self._sgf(voided))
            return
        game = Played(
            game_id, outcome.moves, verdict.result, black, white, colour, outcome.book_moves,
            scored_by=verdict.scored_by, notes=verdict.notes,
        )  # fmt: skip
        own, other = (round(outcome.seconds[each], 5) for each in (colour, 1 - colour))
        share = game.share(colour)
        result = GameResult(
            pairing=matchup.key,
            number=number,
            score=0.5 if share is None else share,
            identity=content_id(colour, settings.canonical(game.moves)),
            book_moves=sum(settings.mover(ply) == colour for ply in outcome.book_moves),
            opening_seconds=0.0 if matchup.charged else round(outcome.opening_seconds[colour], 5),
            adjudicated=verdict.scored_by == ADJUDICATION,
            seconds=(own, other) if self._options.clock else None,
            charged_seconds=round(outcome.charged_seconds, 5),
            on_time=verdict.scored_by == ON_TIME,
            sitting=self._folder.sitting,
            process=process,
            undecided=share is None,
        )
        self._folder.save_game(self._sgf(game), result)

    def _sgf(self, game: Played | Voided) -> str:
        root = record_header(self._settings, game)
        root += prop("DT", datetime.date.today().isoformat())
        if clock := self._options.clock:
            root += "".join(prop(*pair) for pair in clock.sgf_properties)
        return game_text(self._settings, game.moves, root)
