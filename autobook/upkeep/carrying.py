"""A book's records as a prior for another komi or rule set.

The engines and advisors become former ones, under new source ids. Every other id is kept or
derived from an old one, so that books which were carried from one book merge without doubles.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from autobook.book.analysis import Identity
from autobook.book.records import (
    ADVISOR,
    ENGINE,
    FBOOK,
    Counts,
    Decision,
    Declaration,
    Opinion,
    Played,
    Record,
    Replies,
    Role,
    Source,
    Steer,
    Transposition,
    content_id,
)
from autobook.book.settings import Settings
from autobook.book.sources import FORMAT_1_ADVISOR, Action, Sources, author_ids
from autobook.errors import IllegalMoveError
from autobook.go.rules import Ko
from autobook.model.overview import Overview
from autobook.upkeep.rescoring import Rescoring

#: Carried decisions go this far back, so that those made under the new conditions come later.
SERIAL_OFFSET = 1_000_000

_Evidence = Played | Counts | Opinion | Replies | Transposition | Steer


@dataclass
class CarryCounts:
    games: int = 0
    #: Games whose winner changed, or that became or ceased to be a draw.
    changed_results: int = 0
    values: int = 0
    replies: int = 0
    #: Records whose moves the new rules forbid.
    illegal: int = 0
    #: Those of them that are pins or bans.
    illegal_orders: int = 0


class Carrier:
    def __init__(self, old: Settings, new: Settings, records: Collection[Record]) -> None:
        self._new, self._records = new, records
        self.rescoring, self.counts = Rescoring(old, new), CarryCounts()
        before, after = old.ruleset, new.ruleset
        self._is_stricter = (before.suicide and not after.suicide) or (
            before.ko is Ko.SIMPLE and after.ko is Ko.POSITIONAL
        )
        self._overview = Overview()
        for record in records:
            if isinstance(record, Declaration):
                self._overview.declare(record)
            else:
                self._overview.credit(record)
        #: By their ids in the old book.
        self._former = {
            source.id: _former(source, old)
            for source in self._overview.sources.values()
            if source.role in (Role.ENGINE, Role.ADVISOR)
            and source.id in self._overview.contributions
            and not source.carried_from
            and source != FORMAT_1_ADVISOR
        }

    def records(self) -> Iterator[Record]:
        """Declarations come first, so that nothing is counted a second time.

        Voided games, proofs and kinds that this version does not know are left behind.
        """
        yield from self._declarations()
        for record in self._records:
            if not isinstance(record, _Evidence):
                continue
            if (legal := self._legal_part(record)) is None:
                self.counts.illegal += 1
                self.counts.illegal_orders += isinstance(record, Steer)
            elif isinstance(legal, Played):
                yield self._game(legal)
            elif isinstance(legal, Opinion):
                if legal.kind in (ADVISOR, ENGINE, FBOOK):
                    self.counts.values += legal.score is not None or legal.win_rate is not None
                    yield replace(self.rescoring.opinion(legal), source=self._id(legal.source))
            else:
                self.counts.replies += len(legal.answers) if isinstance(legal, Replies) else 0
                self.counts.games += legal.games if isinstance(legal, Counts) else 0
                yield legal

    def _id(self, source_id: str) -> str:
        return self._former[source_id].id if source_id in self._former else source_id

    def _declarations(self) -> Iterator[Record]:
        overview = self._overview
        for source in overview.sources.values():
            if source.role != Role.OPENINGS:
                yield self._former.get(source.id, source)
        # The engine stays the book's engine, which is what makes its old games a former one's.
        appointments = []
        for decision in overview.decisions.values():
            source_id, serial = decision.source, decision.serial - SERIAL_OFFSET
            author = overview.sources.get(source_id)
            if decision.action == Action.APPOINT and author and author.role == Role.ENGINE:
                appointments.append(replace(decision, serial=serial))
            else:
                yield replace(decision, source=self._id(source_id), serial=serial)
        if engine := self._engine():
            first = content_id("carried", engine.id)
            yield engine
            yield from [each for each in appointments if each.source == engine.id] or [
                Decision(first, engine.id, Action.APPOINT.value, -SERIAL_OFFSET)
            ]
        for calibration in overview.calibrations.values():
            yield replace(calibration, source=self._id(calibration.source))
            if calibration.source in self._former:
                # When the advisor is asked afresh, it starts from the same fit.
                yield replace(calibration, id=content_id("carried", calibration.id), serial=0)

    def _engine(self) -> Source | None:
        """Where no build has named one, as in format 1, it is that with the most games."""
        overview = self._overview
        sources = Sources(overview.sources, overview.decisions.values())
        active = (overview.sources[each] for each in self._former if each not in sources.retired)
        return sources.engine or max(
            (source for source in active if source.role == Role.ENGINE),
            key=lambda source: (overview.contribution(source.id).games, source.id),
            default=None,
        )

    def _legal_part(self, record: _Evidence) -> _Evidence | None:
        if not self._is_stricter:
            return record
        try:
            game = self._new.game(record.moves)
        except IllegalMoveError:
            return None
        if isinstance(record, Opinion):
            weights, rates = (
                {move: figures[move] for move in game.allowed_among(figures)}
                for figures in (record.weights, record.rates)
            )
            return replace(record, weights=weights, rates=rates)
        if isinstance(record, Replies):
            answers = tuple(game.allowed_among(record.answers))
            return replace(record, answers=answers) if answers else None
        return record

    def _game(self, game: Played) -> Played:
        rescored = self.rescoring.game(game)
        self.counts.games += 1
        self.counts.changed_results += rescored.result[:1] != game.result[:1]
        if game.engine is None:
            return rescored
        source, advisor = self._id(author_ids(game)[0]), self._id(game.advisor)
        return replace(rescored, source=source, advisor=advisor, forecast=None)


def _former(source: Source, old: Settings) -> Source:
    label = f"{source.label} (komi {old.komi:g}, {old.rules})".strip()
    former = Source.of(Role(source.role), Identity(source.name, source.version, label))
    return replace(former, carried_from=source.id)
