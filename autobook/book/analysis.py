"""What an engine says about itself, and about a position."""

from typing import NamedTuple

#: By move. Only the ratios matter, and the weights of mirror images may be added.
Weights = dict[int, float]


class Identity(NamedTuple):
    """How a book names an engine. No part of it is a path."""

    name: str
    version: str
    #: The user's label for the engine, or else a digest of its command.
    label: str
    #: Whether its analysis has a win rate or a score.
    gives_values: bool = False
    #: A digest of what the engine runs and reads, whatever its label.
    fingerprint: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()


class Analysis(NamedTuple):
    """Values are for the player to move."""

    weights: Weights
    win_rate: float | None = None
    #: The lead in points, komi included.
    score: float | None = None
    #: Visits or playouts; 0 if unknown.
    effort: int = 0
