"""The engine's real games in a book: their sources, and which accounts are of one game. No I/O."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from autobook.book.records import Played, Record, Role, Source
from autobook.book.settings import Settings
from autobook.book.sources import FIRST_ENGINE, Sources, unlabelled
from autobook.go.grid import Line
from autobook.importing.conversion import essence
from autobook.importing.players import EngineNames, name_key
from autobook.model.overview import Overview

#: `scored_by` of a game that was read from an SGF file.
RECORD = "record"
UNNAMED = "(unnamed)"
#: Between a record's date and the end of its game: the day itself, and time zones.
MAX_DAYS_APART = 2
#: A move on its way when the connection broke, or a move and its reply that were taken back.
MAX_MOVES_LOST = 2


def engine_source(overview: Overview, sources: Sources) -> Source:
    """The book's engine. Until a build names one: that with the most games, if there is any."""
    if sources.engine:
        return sources.engine
    engines = [
        source
        for source in sources.known.values()
        if source.role == Role.ENGINE and source.id not in sources.retired
    ]
    return max(
        engines, key=lambda s: (overview.contribution(s.id).games, s.id), default=FIRST_ENGINE
    )


def opponent_name(game: Played) -> str:
    assert game.engine is not None
    return (game.white, game.black)[game.engine]


def with_sources(game: Played, engine: Source) -> tuple[Played, list[Source]]:
    """The game, and the sources that it now names."""
    opponent = unlabelled(Role.OPPONENT, opponent_name(game) or UNNAMED)
    return replace(game, source=engine.id, opponent=opponent.id), [engine, opponent]


def correction(earlier: Played, later: Played) -> Played:
    """The later account, as a record that takes the earlier one's place in the book."""
    return replace(later, id=earlier.id, absorbed=(*earlier.absorbed, later.id))


def _is_learnt(game: Record) -> bool:
    return isinstance(game, Played) and game.real and game.scored_by != RECORD


def _same_players(first: Played, second: Played) -> bool:
    if first.engine != second.engine:
        return False
    return len({name_key(opponent_name(game)) for game in (first, second)} - {""}) < 2


def _same_day(learnt: Played, imported: Played) -> bool:
    """True if the record has no date."""
    date = next((pair[1] for pair in imported.details if pair[0] == "DT"), "")
    with contextlib.suppress(ValueError):
        day = datetime.strptime(date[:10], "%Y-%m-%d").replace(tzinfo=UTC)
        return abs(learnt.time - day.timestamp()) < MAX_DAYS_APART * 86_400
    return True


def interrupted_part(game: Played, given: int, known: Iterable[Record]) -> Played | None:
    """The learnt game that this one resumes, after its first `given` moves were replayed."""
    parts = [
        earlier
        for earlier in known
        if isinstance(earlier, Played)
        and _is_learnt(earlier)
        and earlier.result == "?"
        and _same_players(earlier, game)
        and abs(len(earlier.moves) - given) <= MAX_MOVES_LOST
        and earlier.moves[:given] == game.moves[: min(given, len(earlier.moves))]
    ]
    return max(parts, key=lambda earlier: earlier.time, default=None)


def resumed(part: Played, game: Played, given: int) -> Played:
    """The whole game in place of its `part`, which knows who chose the first `given` moves."""
    early = [ply for ply in part.forced if ply < given]
    late = [ply for ply in game.forced if ply >= given]
    return correction(part, replace(game, forced=(*early, *late)))


class KnownGames:
    """The games of a book that an imported game of the engine may be another account of."""

    def __init__(self, settings: Settings, names: EngineNames, records: Iterable[Record]) -> None:
        self._settings = settings
        self._counted: set[str] = set()
        #: These two are by `essence`. Each of their games is matched at most once.
        self._as_others: dict[Line, Played] = {}
        self._learnt: defaultdict[Line, list[Played]] = defaultdict(list)
        self._unmatched: set[str] = set()
        for game in records:
            if not isinstance(game, Played):
                continue
            if game.engine is not None:
                self._counted.update((game.id, *game.absorbed))
            elif names.colours(game.black, game.white):
                self._as_others[essence(settings, game.moves)] = game
            if _is_learnt(game):
                self._unmatched.add(game.id)
                for line in self._near_lines(game):
                    self._learnt[line].append(game)

    def _near_lines(self, game: Played) -> Iterator[Line]:
        """After a loss on time or by an illegal move, one account may lack the last move."""
        line = essence(self._settings, game.moves)
        yield line
        yield essence(self._settings, line[:-1])

    def add(self, game: Played) -> Played | None:
        """What to log: the game, a correction of an earlier account, or nothing."""
        if game.id in self._counted:
            return None
        self._counted.add(game.id)
        if learnt := self._take_learnt(game):
            return _completed(learnt, game)
        if as_others := self._as_others.pop(essence(self._settings, game.moves), None):
            return correction(as_others, game)
        return game

    def _take_learnt(self, game: Played) -> Played | None:
        """Equal moves come first, then an equal winner."""
        moves = essence(self._settings, game.moves)
        ranked = []
        for line in self._near_lines(game):
            for learnt in self._learnt.get(line, ()):
                if learnt.id not in self._unmatched:
                    continue
                theirs = essence(self._settings, learnt.moves)
                winners = {learnt.result[:1], game.result[:1]}
                contradicts = len(winners - {"?"}) > 1
                # Two games that differ in their last move also share a shorter line.
                same_moves = theirs == moves or (len(theirs) != len(moves) and not contradicts)
                if same_moves and _same_players(learnt, game) and _same_day(learnt, game):
                    ranked.append(((theirs != moves, contradicts, len(winners)), learnt))
        if not ranked:
            return None
        _, learnt = min(ranked, key=lambda pair: (pair[0], pair[1].time))
        self._unmatched.remove(learnt.id)
        return learnt


def _completed(learnt: Played, game: Played) -> Played | None:
    """A correction replays the log, so it is made only for a winner or an opponent's name."""
    result = learnt.result if game.result == "?" else game.result
    if result[:1] == learnt.result[:1] and (opponent_name(learnt) or not opponent_name(game)):
        return None
    forced = tuple(ply for ply in learnt.forced if ply < len(game.moves))
    game = replace(game, result=result, forced=forced, time=learnt.time, source=learnt.source)
    return correction(learnt, game)
