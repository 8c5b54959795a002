"""A match's folder: its setup, each game's result and SGF file, and which of them count."""

import contextlib
import json
import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

import msgspec

from autobook.errors import AutobookError
from autobook.matches.schedule import Matchup, Schedule
from autobook.progress import logger
from autobook.rating.scores import Sample, Trial, standard_difference
from autobook.store.files import move, naming_errors, write_durably
from autobook.store.locks import claim_folder

SETUP_FILE, RESULTS_FILE = "match.json", "results.jsonl"
FORMAT = 3
#: Scores that are further apart, in standard errors, are not one engine's. 1 in 1,000 by chance.
MOST_DIFFERENCE = 3.5
_ENCODER = msgspec.json.Encoder()


class GameResult(msgspec.Struct, frozen=True, omit_defaults=True):
    #: The matchup's key.
    pairing: int
    number: int
    #: For the matchup's first player.
    score: float
    #: The same for mirror images of one game.
    identity: str
    book_moves: int
    opening_seconds: float
    adjudicated: bool = False
    #: With a clock: the first player's thinking time, and the second's.
    seconds: tuple[float, float] | None = None
    #: The part of the first player's that went on book moves.
    charged_seconds: float = 0.0
    #: Whether the loser ran out of time.
    on_time: bool = False
    #: Greater for each later time that the match was run.
    sitting: int = 0
    #: The same for games that were played by the same engine processes.
    process: str | None = None
    #: Whether it has no sure winner. Its score is then a half.
    undecided: bool = False

    @property
    def matchup(self) -> Matchup:
        return Matchup.from_key(self.pairing)

    @property
    def name(self) -> str:
        return self.matchup.game_name(self.number)


def sample_of(results: Iterable[GameResult]) -> Sample:
    """Without regard to openings."""
    return Sample.of(
        [
            Trial(
                (r.pairing, r.identity), r.score, (r.pairing, r.number % 2), r.process, r.undecided
            )
            for r in sorted(results, key=lambda r: (r.sitting, r.number))
        ]
    )


def unmatched(schedule: Schedule, results: Iterable[GameResult]) -> list[GameResult]:
    """The games that lack a counterpart, with the book or in a baseline, from their own sitting.

    Without them, an engine that changes unseen has the same share of both sides of a gain.
    """
    wanted = Counter(matchup.players for matchup in schedule.matchups)
    sets = defaultdict(list)
    for result in results:
        if schedule.includes(result.pairing, result.number):
            sets[result.matchup.players, result.number, result.sitting].append(result)
    return [
        r for (players, *_), games in sets.items() if len(games) < wanted[players] for r in games
    ]


def contradicted(results: Sequence[GameResult]) -> list[GameResult]:
    """The games before the last sitting since which some pairing has plainly scored otherwise."""
    for sitting in sorted({result.sitting for result in results})[:0:-1]:
        for pairing in {result.pairing for result in results}:
            games = [result for result in results if result.pairing == pairing]
            earlier = sample_of(r for r in games if r.sitting < sitting)
            later = sample_of(r for r in games if r.sitting >= sitting)
            if standard_difference(earlier, later) > MOST_DIFFERENCE:
                return [result for result in results if result.sitting < sitting]
    return []


def holds_match(path: Path) -> bool:
    return (path / SETUP_FILE).exists()


class MatchFolder:
    def __init__(self, path: Path, setup: Mapping[str, object], engines: Mapping[str, str]) -> None:
        """Starts a match, or resumes one that has the same `setup`.

        `engines` identifies each engine, by its role. If one differs, the games are set aside.
        """
        self.path = path
        self._writing = threading.Lock()
        #: How many games were set aside since it was opened.
        self.moved = 0
        self._lock = claim_folder(path, "match")
        try:
            self.results = self._read_results()
            if change := self._change_since_last_sitting(setup, engines):
                self.set_aside(self.results, change)
            description = {"format": FORMAT, **setup, "engines": engines}
            write_durably(path / SETUP_FILE, json.dumps(description, indent=1).encode())
        except BaseException:
            self.close()
            raise
        self.sitting = 1 + max((result.sitting for result in self.results), default=0)

    def _change_since_last_sitting(
        self, setup: Mapping[str, object], engines: Mapping[str, str]
    ) -> str | None:
        if not (file := self.path / SETUP_FILE).exists():
            return None
        try:
            stored = dict(json.loads(file.read_bytes()))
            if stored.get("format") != FORMAT:
                return "another version of autobook played here, so the engines cannot be checked"
            earlier = dict(stored["engines"])
        except (ValueError, TypeError, KeyError):
            raise AutobookError(f"{file} is damaged; choose another --out") from None
        for key, value in setup.items():
            if stored.get(key) != value:
                raise AutobookError(
                    f"the match in {self.path} has {key} {stored.get(key)}, not {value}; "
                    "choose another --out"
                )
        changed = (role for role, engine in engines.items() if earlier.get(role) != engine)
        return next((f"{role} has changed" for role in changed), None)

    def _read_results(self) -> list[GameResult]:
        results = {}
        file = self.path / RESULTS_FILE
        for line in file.read_bytes().splitlines() if file.exists() else []:
            # A line that a crash cut short is skipped, and its game is played again.
            with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
                result = msgspec.json.decode(line, type=GameResult)
                results[result.pairing, result.number] = result
        return list(results.values())

    def set_aside(self, results: Sequence[GameResult], reason: str) -> None:
        """Moves the games, and their voided attempts, to a match folder inside this one.

        No game may be running. They stop counting at the last step, so after a crash the next
        sitting does it again.
        """
        if not results:
            return
        folders = (self.path / f"earlier-{number}" for number in count(1))
        (aside := next(folder for folder in folders if not folder.exists())).mkdir()
        write_durably(aside / SETUP_FILE, (self.path / SETUP_FILE).read_bytes())
        write_durably(aside / RESULTS_FILE, _ENCODER.encode_lines(results))
        names = {result.name for result in results}
        for path in list(self.path.glob("*.sgf")):
            if path.stem.partition("-void-")[0] in names:
                move(path, aside / path.name)
        moved = set(results)
        self.results = [result for result in self.results if result not in moved]
        write_durably(self.path / RESULTS_FILE, _ENCODER.encode_lines(self.results))
        self.moved += len(moved)
        logger.info(f"{reason}: {len(moved):,} earlier games no longer count, and are in {aside}")

    def save_game(self, sgf: str, result: GameResult) -> None:
        """The game counts once this returns."""
        with naming_errors(self.path / f"{result.name}.sgf") as path:
            path.write_bytes(sgf.encode())
        line, results = _ENCODER.encode_lines([result]), self.path / RESULTS_FILE
        with self._writing, naming_errors(results), results.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            if file.read(1) not in (b"", b"\n"):
                line = b"\n" + line
            file.seek(0, os.SEEK_END)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
            self.results.append(result)

    def save_voided(self, name: str, attempt: str, sgf: str) -> None:
        with naming_errors(self.path / f"{name}-void-{attempt}.sgf") as path:
            path.write_bytes(sgf.encode())

    def count_voided(self) -> int:
        return len(list(self.path.glob("*-void-*.sgf")))

    def close(self) -> None:
        self._lock.release()
