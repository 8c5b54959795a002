"""A match's folder: what was played, one line and one SGF file a game."""

import json
import os
import threading
from pathlib import Path
from typing import Any, NamedTuple

from autobook.errors import AutobookError
from autobook.store.files import is_stray, write_durably
from autobook.store.locks import Lock


class Result(NamedTuple):
    pairing: int
    number: int
    #: For the pairing's first player, who is Black in even-numbered games.
    score: float
    #: The same for mirror images of one game.
    identity: str
    book_moves: int
    opening_seconds: float


class Ledger:
    def __init__(self, folder: Path, setup: dict[str, Any]) -> None:
        """Resumes the folder's match, which must have the same `setup`."""
        self.folder = folder
        setup_file = folder / "match.json"
        folder.mkdir(parents=True, exist_ok=True)
        others = [p for p in folder.iterdir() if not is_stray(p.name) and p.name != "match.lock"]
        if others and not setup_file.exists():
            raise AutobookError(f"{folder} holds something other than a match")
        self._lock = Lock(folder / "match.lock")
        if not self._lock.try_acquire():
            raise AutobookError(f"another match is running in {folder}")
        try:
            self._agree(setup_file, setup)
            self.results = self._read()
        except BaseException:
            self.close()
            raise
        self._writing = threading.Lock()

    def _agree(self, file: Path, setup: dict[str, Any]) -> None:
        if not file.exists():
            write_durably(file, json.dumps(setup, indent=1).encode())
        try:
            stored = dict(json.loads(file.read_bytes()))
        except (ValueError, TypeError):
            raise AutobookError(f"{file} is damaged; choose another --out") from None
        for key, value in setup.items():
            if stored.get(key) != value:
                raise AutobookError(
                    f"the match in {self.folder} has {key} {stored.get(key)}, not {value}; "
                    "choose another --out"
                )

    def _read(self) -> list[Result]:
        file = self.folder / "results.jsonl"
        results = {}
        for line in file.read_bytes().splitlines() if file.exists() else []:
            try:
                result = Result(**json.loads(line))
            except (ValueError, TypeError):
                continue  # Torn by a crash: that game is played again.
            results[result.pairing, result.number] = result
        return list(results.values())

    def save_game(self, name: str, sgf: str) -> None:
        (self.folder / f"{name}.sgf").write_text(sgf, encoding="utf-8")

    def add(self, result: Result) -> None:
        with self._writing, (self.folder / "results.jsonl").open("a+b") as file:
            torn = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            file.write(b"\n" * torn + json.dumps(result._asdict()).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
            self.results.append(result)

    def close(self) -> None:
        self._lock.release()
