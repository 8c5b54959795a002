"""A match's folder: its setup, and one line of results and one SGF file for each game."""

import contextlib
import json
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from autobook.errors import AutobookError
from autobook.formats.sgf_read import first_game
from autobook.matches.schedule import Matchup, Schedule
from autobook.store.files import is_stray, write_durably
from autobook.store.locks import Lock

SETUP_FILE = "match.json"
#: Beside the setup: the name and version that each engine gave.
_ENGINES = "engines"
_VOIDED_NAME = re.compile(r"(.+)-(\d+)-void-\w+\.sgf")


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


def holds_match(path: Path) -> bool:
    return (path / SETUP_FILE).exists()


class MatchFolder:
    def __init__(self, path: Path, setup: Mapping[str, object], names: Sequence[str]) -> None:
        """Starts a match, or resumes one that has the same `setup` and engine `names`."""
        self.path = path
        self._results_file = path / "results.jsonl"
        self._writing = threading.Lock()
        path.mkdir(parents=True, exist_ok=True)
        others = [p for p in path.iterdir() if not is_stray(p.name) and p.name != "match.lock"]
        if others and not holds_match(path):
            raise AutobookError(f"{path} holds something other than a match")
        self._lock = Lock(path / "match.lock")
        if not self._lock.try_acquire():
            raise AutobookError(f"another match is running in {path}")
        try:
            self.results = self._read_results()
            self._check_and_save_setup(setup, list(names))
        except BaseException:
            self.close()
            raise

    def _check_and_save_setup(self, setup: Mapping[str, object], names: list[str]) -> None:
        file = self.path / SETUP_FILE
        if file.exists():
            try:
                stored = dict(json.loads(file.read_bytes()))
                earlier = list(stored.pop(_ENGINES, ()))
            except (ValueError, TypeError):
                raise AutobookError(f"{file} is damaged; choose another --out") from None
            for key in {**setup, **stored}:
                if stored.get(key) != setup.get(key):
                    raise AutobookError(
                        f"the match in {self.path} has {key} {stored.get(key)}, "
                        f"not {setup.get(key)}; choose another --out"
                    )
            if earlier == names:
                return
            if self.results:
                known = dict(enumerate(earlier)) or self._names_in_games(stored["players"])
                self._check_names(known, names)
        write_durably(file, json.dumps({**setup, _ENGINES: names}, indent=1).encode())

    def _check_names(self, earlier: Mapping[int, str], names: Sequence[str]) -> None:
        for player, name in enumerate(names):
            if earlier.get(player, name) != name:
                raise AutobookError(
                    f"the match in {self.path} was played by {earlier[player]!r}, but engine "
                    f"{player + 1} is now {name!r}; choose another --out"
                )

    def _names_in_games(self, commands: Sequence[str]) -> dict[int, str]:
        """A folder from version 0.1 has the names only in its SGF files."""
        names: dict[int, str] = {}
        for result in {result.pairing: result for result in self.results}.values():
            matchup = Matchup.from_key(result.pairing)
            path = self.path / f"{matchup.game_name(result.number)}.sgf"
            with contextlib.suppress(FileNotFoundError, AutobookError), path.open("rb") as file:
                game = first_game(file)
                black, white = matchup.by_colour(result.number)
                names |= {black: game.text("PB"), white: game.text("PW")}
        # It kept paths in names, and gave a nameless engine its command for a name.
        return {
            player: name
            for player, name in names.items()
            if "/" not in name and name not in commands
        }

    def _read_results(self) -> list[GameResult]:
        results = {}
        file = self._results_file
        for line in file.read_bytes().splitlines() if file.exists() else []:
            # A line that a crash cut short is skipped, and its game is played again.
            with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
                result = msgspec.json.decode(line, type=GameResult)
                results[result.pairing, result.number] = result
        return list(results.values())

    def save_game(self, name: str, sgf: str, result: GameResult) -> None:
        """The game counts once this returns."""
        with _naming_errors(self.path / f"{name}.sgf") as path:
            path.write_text(sgf, encoding="utf-8")
        line = msgspec.json.encode(result) + b"\n"
        with self._writing, _naming_errors(self._results_file) as path, path.open("a+b") as file:
            if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                line = b"\n" + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
            self.results.append(result)

    def save_voided(self, name: str, attempt: str, sgf: str) -> None:
        with _naming_errors(self.path / f"{name}-void-{attempt}.sgf") as path:
            path.write_text(sgf, encoding="utf-8")

    def count_voided(self, schedule: Schedule) -> int:
        """The voided attempts at the schedule's games, in this run and earlier ones."""
        matchups = {matchup.name for matchup in schedule.matchups}
        names = (_VOIDED_NAME.fullmatch(path.name) for path in self.path.iterdir())
        return sum(name[1] in matchups and int(name[2]) <= schedule.games for name in names if name)

    def close(self) -> None:
        self._lock.release()


@contextlib.contextmanager
def _naming_errors(path: Path) -> Iterator[Path]:
    """A failed write does not say which file it was to."""
    try:
        yield path
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
