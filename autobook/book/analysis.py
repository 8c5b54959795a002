"""What an engine says about itself, and about a position."""

from typing import NamedTuple

#: By move. Only the ratios matter, and the weights of mirror images may be added.
Weights = dict[int, float]

#: Days of search at a million playouts a second. A larger count is an engine's mistake.
MAX_VISITS = 10**12
#: Sums of weights stay finite.
MAX_WEIGHT = 1e100
#: The longest look, as a multiple of an advisor's usual effort.
MAX_EFFORT = 1024


class Identity(NamedTuple):
    """How a book names an engine. No part of it is a path."""

    name: str
    version: str
    #: The user's label for the engine, or else the start of its fingerprint.
    label: str
    #: Whether its analysis has a win rate or a score.
    gives_values: bool = False
    #: A digest of what the engine runs and reads, whatever its label.
    fingerprint: str = ""
    #: The label that it has in a book from before fingerprints.
    former_label: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()


class Analysis(NamedTuple):
    """Values are for the player to move."""

    weights: Weights
    win_rate: float | None = None
    #: The lead in points, komi included.
    score: float | None = None
    #: Visits or playouts. An advisor that does not say how many is given 1.
    effort: int = 0

    def checked(self, points: int) -> "Analysis":
        """Without the figures that no board of so many points allows. NaN fails every test."""
        weights, rate, score, effort = self
        return Analysis(
            {move: weight for move, weight in weights.items() if 0 <= weight <= MAX_WEIGHT},
            rate if rate is not None and 0 <= rate <= 1 else None,
            # Komi and prisoners can each add about a board to a lead.
            score if score is not None and abs(score) <= 3 * points else None,
            effort if 0 <= effort <= MAX_VISITS else 0,
        )
