"""The engine's real games in a book, and which accounts are of one game. No I/O.

A server, a client and `gtp --learn` may each give an account of a game, which `import` and `merge`
must count once. No writer gives two, so equal games count as often as the writer that has the most
accounts of them.
"""

import contextlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from autobook.book.records import Account, Played, Record, Role, Source
from autobook.book.settings import Settings
from autobook.book.sources import FIRST_ENGINE, Sources, unlabelled
from autobook.formats.sgf_write import APPLICATION
from autobook.go.grid import Line
from autobook.importing.conversion import essence
from autobook.model.overview import Overview

#: `scored_by` of a game that was read from an SGF file.
RECORD = "record"
UNNAMED = "(unnamed)"
#: A move on its way when the connection broke, or a move and its reply that were taken back.
MAX_MOVES_LOST = 2

#: Root properties that tell one occasion from another, and that the log keeps.
KEPT_OCCASION = ("DT", "EV", "RO", "PC")
#: Writers, beside the programs that `AP` names. `UNSTATED` is that of a record from format 2.
LEARNT, BUILD, UNSTATED, OLD_MATCH = "(learnt)", "(build)", "(unstated)", "(old match)"
#: Games that agree this far are one game if either merely stops sooner.
DISTINCTIVE_MOVES = 71
#: Between two accounts' dates: the day itself, and time zones.
MAX_SECONDS_APART = 2 * 86_400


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


def _is_learnt(game: Record) -> bool:
    return isinstance(game, Played) and game.real and game.scored_by != RECORD


def name_key(name: str) -> str:
    return name.strip().casefold()


def same_players(first: Played, second: Played) -> bool:
    """The engine may go by several names, and in self-play either colour may be taken for it."""
    if first.engine != second.engine:
        names = first.black, first.white, second.black, second.white
        return len(set(map(name_key, names))) == 1
    return len({name_key(opponent_name(game)) for game in (first, second)} - {""}) < 2


def interrupted_part(game: Played, given: int, known: Iterable[Record]) -> Played | None:
    """The learnt game that this one resumes, after its first `given` moves were replayed."""
    parts = [
        earlier
        for earlier in known
        if isinstance(earlier, Played)
        and _is_learnt(earlier)
        and earlier.result == "?"
        and same_players(earlier, game)
        and abs(len(earlier.moves) - given) <= MAX_MOVES_LOST
        and earlier.moves[:given] == game.moves[: min(given, len(earlier.moves))]
    ]
    return max(parts, key=lambda earlier: earlier.time, default=None)


def resumed(part: Played, game: Played, given: int) -> Played:
    """The whole game in place of its `part`, which knows who chose the first `given` moves."""
    early = [ply for ply in part.forced if ply < given]
    late = [ply for ply in game.forced if ply >= given]
    absorbed = (*part.absorbed, game.id)
    return replace(game, id=part.id, forced=(*early, *late), absorbed=absorbed)


_Writers = tuple[tuple[str, str], ...]


def accounts_of(game: Played) -> tuple[Account, ...]:
    """Other players' games have none, since they go by their moves alone."""
    if game.accounts or game.engine is None:
        return game.accounts
    learnt = Account(game.id, LEARNT if game.real else BUILD)
    if game.scored_by != RECORD:
        return (learnt,)
    kept = {pair[0] for pair in game.details}
    layout = " ".join(name for name in KEPT_OCCASION if name in kept)
    recorded = Account((game.id, *game.absorbed)[-1], UNSTATED, layout)
    return (learnt, recorded) if game.time else (recorded,)


def _writers(game: Played) -> _Writers:
    return tuple(sorted((each.writer, each.layout) for each in accounts_of(game)))


def _may_share_a_game(first: Account, second: Account) -> bool:
    """For two accounts with different ids."""
    if first.writer == second.writer:
        return first.layout != second.layout and len({first.name, second.name} - {""}) < 2
    writers = {first.writer, second.writer}
    if BUILD in writers or LEARNT in writers:
        return BUILD not in writers
    if writers == {UNSTATED, OLD_MATCH}:
        # Format 2 put the folder's name in such a game's id.
        return not (first if first.writer == UNSTATED else second).layout
    if APPLICATION in writers or OLD_MATCH in writers:
        return False  # No server or client sees the games of a match.
    if UNSTATED in writers:
        return bool((set(first.layout.split()) ^ set(second.layout.split())) & set(KEPT_OCCASION))
    return True


def _time(game: Played) -> float:
    """0 if unknown."""
    date = next((pair[1] for pair in game.details if pair[0] == "DT"), "")
    with contextlib.suppress(ValueError):
        return game.time or datetime.strptime(date[:10], "%Y-%m-%d").replace(tzinfo=UTC).timestamp()
    return 0.0


def _joined(held: Played, later: Played) -> Played:
    """A record is believed before a learnt game, and either before other players' games."""

    def standing(game: Played) -> tuple[bool, bool]:
        return game.engine is not None, game.scored_by == RECORD

    best, other = (later, held) if standing(later) > standing(held) else (held, later)
    if best.result == "?":
        best = replace(best, result=other.result)
    if len(other.moves) > len(best.moves) and other.engine is best.engine is None:
        best = replace(best, moves=other.moves)
    if held.engine is None or later.engine is None:
        return best
    if not opponent_name(best):
        best = replace(best, black=other.black, white=other.white, opponent=other.opponent)
    forced = tuple(ply for ply in best.forced or other.forced if ply < len(best.moves))
    return replace(best, forced=forced, time=best.time or other.time, source=held.source)


class Change(NamedTuple):
    #: None if the game is new.
    held: Played | None
    #: To be logged. It is the game that was given, where that can stand as it is.
    game: Played


class KnownGames:
    """A book's games, and those that are on their way into it."""

    def __init__(
        self,
        settings: Settings,
        records: Iterable[Record],
        carried: Container[str] = (),
        offered: Container[str] = (),
    ) -> None:
        """For a merge: the ids of the other book's carried sources, and of all its records."""
        self._settings, self._carried, self._offered = settings, carried, offered
        self._games: dict[str, Played] = {}
        self._lines: dict[str, Line] = {}
        #: The ids of the engine's games, and of every account that was worked into one.
        self._counted: set[str] = set()
        #: Games' ids, by the hashes of `_keys` and then by their writers. Engines that repeat
        #: themselves give thousands of equal games, which a writer's next one skips at once.
        self._near: defaultdict[int, dict[_Writers, set[str]]] = defaultdict(dict)
        for record in records:
            if isinstance(record, Played):
                self._hold(record, essence(settings, record.moves))

    def _keys(self, line: Line) -> set[int]:
        """After a loss on time or by an illegal move, one account may lack the last move."""
        if len(line) > DISTINCTIVE_MOVES:
            return {hash(line[:DISTINCTIVE_MOVES])}
        return {hash(line), hash(essence(self._settings, line[:-1]))}

    def _hold(self, game: Played, line: Line) -> Change:
        if held := self._games.get(game.id):
            for key in self._keys(self._lines[held.id]):
                self._near[key][_writers(held)].remove(held.id)
        self._games[game.id], self._lines[game.id] = game, line
        if game.engine is not None:
            self._counted.update((game.id, *game.absorbed))
        for key in self._keys(line):
            self._near[key].setdefault(_writers(game), set()).add(game.id)
        return Change(held, game)

    def add(self, game: Played) -> list[Change]:
        """What to log: the game itself, corrections of games that are held, or nothing."""
        held, accounts = self._games.get(game.id), accounts_of(game)
        line = essence(self._settings, game.moves)
        if held and self._is_correction(game, held):
            return [self._hold(game, line)]
        if not accounts:
            return self._add_other_players(game, line)
        is_new = not held and self._counted.isdisjoint((game.id, *game.absorbed))
        if is_new and not any(self._match(game, line, each) for each in accounts):
            return [self._hold(game, line)]
        # Another book may have paired equal games' accounts differently, so each goes by itself.
        changes = []
        for account in accounts:
            if account.id in self._counted:
                continue
            if match := self._match(game, line, account):
                changes.append(self._correct(match, game, account))
            else:
                alone = replace(game, id=account.id, absorbed=(), accounts=(account,))
                changes.append(self._hold(alone, line))
        return changes

    def _may_correct(self, game: Played, held: Played) -> bool:
        """A carried game has been rescored, so it never corrects its original."""
        return game.source == held.source or game.source not in self._carried

    def _is_correction(self, game: Played, held: Played) -> bool:
        """Whether another copy of the book has gone on from the record as it is held here."""
        known = len(held.absorbed)
        return (
            len(game.absorbed) > known
            and game.absorbed[:known] == held.absorbed
            and self._counted.isdisjoint(game.absorbed[known:])
            and self._may_correct(game, held)
            and (held.engine is None or (held.engine, held.source) == (game.engine, game.source))
        )

    def _add_other_players(self, game: Played, line: Line) -> list[Change]:
        if game.id in self._counted:
            return []
        copies = (each for each in self._candidates(game, line, None) if self._is_copy(line, each))
        if not (held := self._games.get(game.id) or next(copies, None)):
            return [self._hold(game, line)]
        # The longer copy stands, or a copy that was cut short would match two different endings.
        completes = len(line) > len(self._lines[held.id]) or held.result == "?" != game.result
        return [self._correct(held, game, None)] if completes and held.engine is None else []

    def _candidates(self, game: Played, line: Line, account: Account | None) -> Iterator[Played]:
        """The engine's games come first, then other players'."""
        groups = [each for key in self._keys(line) for each in self._near.get(key, {}).items()]
        for writers, ids in sorted(groups, key=lambda group: group[0], reverse=True):
            if account and (account.writer, account.layout) in writers:
                continue
            for held in map(self._games.__getitem__, ids):
                # Format 2 kept no note of a match between accounts, so its two games stay two.
                is_apart = held.id in self._offered and held.id != game.id
                if not is_apart or held.accounts or game.accounts:
                    yield held

    def _is_copy(self, line: Line, held: Played) -> bool:
        shorter, longer = sorted((line, self._lines[held.id]), key=len)
        return shorter == (longer[: len(shorter)] if len(shorter) >= DISTINCTIVE_MOVES else longer)

    def _match(self, game: Played, line: Line, account: Account) -> Played | None:
        """The held game that fits best."""
        fits = (
            (misfit, held.time, held.id)
            for held in self._candidates(game, line, account)
            if all(_may_share_a_game(account, each) for each in accounts_of(held))
            and (misfit := self._misfit(game, line, held)) is not None
        )
        best = min(fits, default=None)
        return self._games[best[-1]] if best else None

    def _misfit(self, game: Played, line: Line, held: Played) -> tuple[float, ...] | None:
        """None if they are two games. Otherwise less is better."""
        theirs, winners = self._lines[held.id], {game.result[:1], held.result[:1]}
        contradicts = len(winners - {"?"}) > 1
        if held.engine is None:
            is_same = held.id == game.id or self._is_copy(line, held)
            return (True, theirs != line) if is_same else None
        if theirs == line:
            # A learnt game's winner may be the engine's own miscount.
            if contradicts and game.scored_by == held.scored_by == RECORD:
                return None
        else:
            shorter, longer = sorted((line, theirs), key=len)
            lacks_last = shorter == essence(self._settings, longer[:-1])
            if contradicts or not (lacks_last or self._is_copy(line, held)):
                return None
        times = _time(game), _time(held)
        apart = abs(times[0] - times[1]) if all(times) else 0
        if apart >= MAX_SECONDS_APART or not same_players(game, held):
            return None
        return False, theirs != line, contradicts, apart // 86_400, len(winners)

    def _correct(self, held: Played, game: Played, account: Account | None) -> Change:
        whole = _joined(held, game) if self._may_correct(game, held) else held
        record = replace(
            whole,
            id=held.id,
            absorbed=(*held.absorbed, (account or game).id),
            accounts=(*accounts_of(held), *filter(None, [account])),
        )
        return self._hold(record, essence(self._settings, record.moves))
