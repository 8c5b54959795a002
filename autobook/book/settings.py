"""What all games of one book have in common."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from autobook.errors import AutobookError
from autobook.go.game import Game
from autobook.go.grid import (
    MAX_SIZE,
    MIN_SIZE,
    Grid,
    Line,
    Symmetry,
    canonical_line,
    grid_of,
    handicap_points,
)
from autobook.go.position import Key, Position
from autobook.go.rules import RULES, Rules

MAX_DEPTH = 100
MAX_KOMI = 400


@dataclass(frozen=True)
class Settings:
    size: int = 9
    komi: float = 7.5
    rules: str = "chinese"
    handicap: int = 0
    #: How many moves of each game the tree counts.
    depth: int = 30

    def __post_init__(self) -> None:
        ranges = ("size", MIN_SIZE, MAX_SIZE), ("depth", 1, MAX_DEPTH), ("handicap", 0, 9)
        for name, low, high in ranges:
            value = getattr(self, name)
            if type(value) is not int or not low <= value <= high:
                raise AutobookError(
                    f"{name} must be a whole number from {low} to {high}, not {value!r}"
                )
        if type(self.komi) not in (int, float) or not abs(self.komi) <= MAX_KOMI:
            raise AutobookError(f"komi must be from -{MAX_KOMI} to {MAX_KOMI}, not {self.komi!r}")
        if self.rules not in RULES:
            raise AutobookError(f"rules must be one of {', '.join(RULES)}, not {self.rules!r}")
        handicap_points(self.size, self.handicap)

    @classmethod
    def choose(cls, **wanted: Any) -> "Settings":
        """Settings from what the user gave; None takes the default that suits the rest."""
        given = {name: value for name, value in wanted.items() if value is not None}
        # The default komi depends on the rest, so the rest is checked first.
        plain = cls(**{name: value for name, value in given.items() if name != "komi"})
        usual = plain.ruleset.default_komi(plain.size, plain.handicap)
        settings = replace(plain, komi=given.get("komi", usual))
        points = settings.size**2
        # The default komi is itself larger than a 2x2 board.
        if abs(settings.komi) > points and settings.komi not in (usual, cls.komi):
            raise AutobookError(
                f"komi {settings.komi:g} is larger than the board, which has {points} points"
            )
        return settings

    def as_dict(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def require(self, ours: str, theirs: str, /, **wanted: Any) -> None:
        """Refuse any wanted value that differs, naming both sides."""
        for name, value in wanted.items():
            if value is not None and value != getattr(self, name):
                text = f"{ours} has {name} {getattr(self, name)}, but {theirs} has {name} {value}"
                asked = RULES.get(wanted.get("rules") or self.rules)
                if name in ("komi", "rules") and self.ruleset.counted and asked and asked.counted:
                    text += "; `autobook carry` copies a book to another komi or rule set"
                raise AutobookError(text)

    def describe(self) -> str:
        parts = [f"{self.size}x{self.size}", f"{self.rules} rules"]
        if self.ruleset.counted:
            parts.append(f"komi {self.komi:g}")
        if self.handicap:
            parts.append(f"handicap {self.handicap}")
        return ", ".join(parts)

    @cached_property
    def grid(self) -> Grid:
        return grid_of(self.size)

    @cached_property
    def ruleset(self) -> Rules:
        return RULES[self.rules]

    @cached_property
    def stones(self) -> Line:
        return handicap_points(self.size, self.handicap)

    @cached_property
    def start(self) -> Position:
        return self.ruleset.start(self.grid, self.stones)

    @cached_property
    def symmetries(self) -> list[Symmetry]:
        """Those that leave the handicap stones in place."""
        stones = set(self.stones)
        return [s for s in self.grid.symmetries if {s[stone] for stone in stones} == stones]

    def mover(self, ply: int) -> int:
        """Who plays move number `ply`, counted from 0."""
        return (self.start.to_move + ply) % 2

    def canonical(self, line: Line) -> Line:
        return canonical_line(self.symmetries, line)

    def game(self, line: Line = ()) -> Game:
        return Game(self.ruleset, self.start, line)

    def position(self, line: Line) -> Position:
        position = self.start
        for move in line:
            position = self.ruleset.play(position, move)
        return position

    def identify(self, line: Line) -> tuple[Key, int]:
        """Its last move, the same in every orientation and order of the moves before it."""
        return self.position(line[:-1]).identify(line[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        # Cached tables are far larger than the five values that they come from.
        return Settings, tuple(self.as_dict().values())
