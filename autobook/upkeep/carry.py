"""`carry`: a new book for another komi or rule set, with an old one's evidence as its prior.

The engines and advisors become former ones, under new source ids. Every other id is kept or
derived from an old one, so that books which were carried from one book merge without doubles.
"""

import contextlib
import re
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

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
from autobook.errors import AutobookError, IllegalMoveError
from autobook.go.counting import result_text
from autobook.go.grid import BLACK
from autobook.go.rules import RULES, Ko, Scoring
from autobook.importing.accounts import engine_source
from autobook.model.overview import Overview
from autobook.model.stats import POINTS_PER_LOG_ODDS, chance, log_odds
from autobook.progress import logger
from autobook.store.files import move, sync_folder, unlimited
from autobook.store.folder import Folder
from autobook.store.state import log_warnings
from autobook.store.writer import intake
from autobook.upkeep.options import CarryOptions

#: Carried decisions go this far back, so that those made under the new conditions come later.
SERIAL_OFFSET = 1_000_000
_MARGIN = re.compile(r"([BW])\+(\d+(?:\.\d+)?)")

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


def carry_book(old: Path, new: Path, options: CarryOptions) -> "Carrier":
    """`old` is only read. `new` appears whole, or not at all."""
    folder = Folder.open(old)
    settings = _new_settings(folder, options.komi, options.rules)
    target = new.resolve()
    if target.is_relative_to(old.resolve()):
        raise AutobookError(f"the new book must be outside {old}, which stays as it is")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AutobookError(
            f"{new} exists already; to add to a book, carry to a new folder and `autobook merge` it"
        )
    contents = folder.contents()
    for problem in log_warnings(folder, contents.damage):
        logger.warning(problem)
    carrier = Carrier(folder.settings, settings, contents.records.values())
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".carry-", dir=unlimited(target.parent)) as scratch:
        draft = target.parent / Path(scratch).name / "book"  # SQLite takes no `unlimited` path.
        with intake(draft, settings) as book:
            for record in carrier.records():
                book.unite(record)
        # Windows moves no folder over another, even an empty one.
        with contextlib.suppress(FileNotFoundError):
            target.rmdir()
        move(draft, target)
    sync_folder(target.parent)
    return carrier


def _new_settings(folder: Folder, komi: float | None, rules: str | None) -> Settings:
    """Other rules bring their own komi, as they do in every command."""
    old = folder.settings
    if not old.ruleset.counted or (rules in RULES and not RULES[rules].counted):
        raise AutobookError(
            "only a Go book can be carried, and only to Go: NoGo has no komi and one rule set, "
            "and what wins in one game says nothing about the other"
        )
    rules = rules or old.rules
    if komi is None and rules == old.rules:
        komi = old.komi
    new = Settings.choose(**{**old.as_dict(), "komi": komi, "rules": rules})
    if new == old:
        raise AutobookError(
            f"{folder.path} is for {old.describe()} already; give another --komi or --rules"
        )
    return new


class Carrier:
    def __init__(self, old: Settings, new: Settings, records: Collection[Record]) -> None:
        self.settings, self._records = new, records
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
        engine = engine_source(overview, Sources(overview.sources, overview.decisions.values()))
        if engine.id in overview.sources:
            first = content_id("carried", engine.id)
            yield engine
            yield from [each for each in appointments if each.source == engine.id] or [
                Decision(first, engine.id, Action.APPOINT.value, -SERIAL_OFFSET)
            ]
        for calibration in overview.calibrations.values():
            yield replace(calibration, source=self._id(calibration.source))
            if calibration.source in self._former:
                # When the advisor is asked afresh, it starts from the same fit.
                yield replace(
                    calibration, id=content_id("carried", calibration.id), serial=0, games=0
                )

    def _legal_part(self, record: _Evidence) -> _Evidence | None:
        if not self._is_stricter:
            return record
        try:
            game = self.settings.game(record.moves)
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


def _area_komi(settings: Settings) -> float:
    """What Black's lead in area must exceed. Under territory scoring it is an average."""
    rules, handicap = settings.ruleset, settings.handicap
    komi = settings.komi + rules.compensation * handicap
    if rules.scoring is Scoring.TERRITORY:
        # Territory gives nothing for the stones that Black has played more than White: the
        # handicap, and one for or against in the games that end with the first player's move.
        komi += handicap + (0.5 if settings.start.to_move == BLACK else -0.5)
    return komi


class Rescoring:
    def __init__(self, old: Settings, new: Settings) -> None:
        self._old, self._new = old, new
        #: The points that Black gains.
        self.shift = _area_komi(old) - _area_komi(new)

    def game(self, game: Played) -> Played:
        """Without a margin, as after a resignation, the winner stays."""
        old_komi, new_komi = (("KM", f"{each.komi:g}") for each in (self._old, self._new))
        if any(pair[0] == "KM" and pair != old_komi for pair in game.details):
            return game  # It was imported whatever its komi, so it is no further off now.
        details = tuple(new_komi if pair == old_komi else pair for pair in game.details)
        return replace(game, result=self._result(game), details=details)

    def _result(self, game: Played) -> str:
        if margin := _MARGIN.fullmatch(game.result):
            lead = float(margin[2]) if margin[1] == "B" else -float(margin[2])
        elif game.result == "0" and not self._is_cycle(game):
            lead = 0.0
        else:
            return game.result
        result = result_text(round(lead + self.shift, 6))
        if self._old.ruleset.scoring is self._new.ruleset.scoring:
            return result
        # The new margin is known only to half a point, so just the winner is given.
        return (game.result if result == "0" else result)[:2]

    def _is_cycle(self, game: Played) -> bool:
        """Such a draw has nothing to do with the score."""
        if self._old.ruleset.ko is Ko.SIMPLE:
            with contextlib.suppress(IllegalMoveError):
                return self._old.game(game.moves).cycled
        return False

    def opinion(self, opinion: Opinion) -> Opinion:
        """A win rate goes where there is a score, and is otherwise shifted as a lead."""
        if not self.shift:
            return opinion
        gain = self.shift if self._old.mover(len(opinion.moves)) == BLACK else -self.shift
        rates = {move: _shifted(rate, gain) for move, rate in opinion.rates.items()}
        opinion = replace(opinion, rates=rates)
        if opinion.score is not None:
            return replace(opinion, score=round(opinion.score + gain, 2), win_rate=None, error=None)
        if opinion.win_rate is not None:
            return replace(opinion, win_rate=_shifted(opinion.win_rate, gain))
        return opinion


def _shifted(win_rate: float, points: float) -> float:
    return round(chance(log_odds(win_rate, 0.01) + points / POINTS_PER_LOG_ODDS), 4)
