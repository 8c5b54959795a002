"""The advisor's moves beyond the games. Like pins, they belong to positions."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from autobook.book.records import Advice
from autobook.book.settings import Settings
from autobook.go.grid import Line
from autobook.go.position import Key, Position


class Extension:
    def __init__(
        self, settings: Settings, advice: Iterable[Advice], tick: Callable[[], None]
    ) -> None:
        self._choices: defaultdict[Key, set[int]] = defaultdict(set)
        self._replies: defaultdict[Key, set[int]] = defaultdict(set)
        positions: dict[Line, Position] = {(): settings.start}
        followed: set[Line] = set()

        def note(table: defaultdict[Key, set[int]], line: Line) -> None:
            key, move = after(line[:-1]).identify(line[-1])
            table[key].add(move)

        def after(line: Line) -> Position:
            if line not in positions:
                positions[line] = settings.ruleset.play(after(line[:-1]), line[-1])
            return positions[line]

        for record in advice:
            tick()
            note(self._choices, record.moves)
            line = record.moves[:-1]
            while line and line not in followed:
                followed.add(line)
                note(self._replies, line)
                line = line[:-2]

    def choices(self, position: Position) -> Line:
        """What the advisor would play, in the position's own orientation."""
        return position.look_up(self._choices)

    def replies(self, position: Position) -> Line:
        """The opponent's moves that lead on to advice."""
        return position.look_up(self._replies)
