"""The process that `Learner` starts. It writes games to the books until its input ends."""

import contextlib
import math
import os
import pickle
import re
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from msgspec.structs import replace

from autobook.book.records import Played, Source, fresh_id
from autobook.book.settings import Settings
from autobook.engines.server import Board
from autobook.errors import AutobookError, RecordError
from autobook.formats.sgf_read import MAX_TEXT, SgfGame, with_handicap
from autobook.formats.sgf_values import read_result
from autobook.formats.sgf_write import record_text
from autobook.front.games import ResultCoverage, SessionGame, chains, joined
from autobook.front.learning import PIECES_FAILURES, Pieces, Update
from autobook.go.counting import black_lead, estimate, result_text
from autobook.go.grid import BLACK, COLOUR_NAMES
from autobook.importing.accounts import (
    engine_source,
    interrupted_part,
    opponent_name,
    resumed,
    with_sources,
)
from autobook.importing.conversion import legal_moves
from autobook.play.scoring import Verdict, by_rules_alone, resignation
from autobook.progress import logger
from autobook.store.codec import Logged
from autobook.store.folder import Folder
from autobook.store.index import GAME
from autobook.store.writer import Writer
from autobook.terminal.messages import show_messages
from autobook.terminal.signals import stop_signals
from autobook.terminal.streams import install_streams

_FAILURES = (AutobookError, OSError)
UNKNOWN = Verdict("?", "nobody")
#: The engine's, until a book takes the game and gives it the name of its own engine.
OUR_NAME = "autobook"
#: A game in pieces is written after this long without a move. It can still be resumed.
IDLE_SECONDS = 600
#: Pieces this old are any session's to write, since their own has probably been killed.
ORPHAN_SECONDS = 7 * 86_400
SWEEP_SECONDS = 60


def to_record(
    game: SessionGame, settings: Settings, time: float, *, any_komi: bool
) -> tuple[Played, int]:
    """Also how many of its moves were given, as an opening or to resume it. It has no sources."""
    if game.size != settings.size:
        raise RecordError("another board size", f"{game.size}, not {settings.size}")
    # Some controllers send handicap stones as moves.
    sgf = with_handicap(SgfGame(game.size, game.handicap_stones, [*game.turns], {}), 0)
    if len(sgf.stones) != settings.handicap:
        raise RecordError("another handicap", f"{len(sgf.stones)}, not {settings.handicap}")
    komi = settings.komi if game.komi is None or not settings.ruleset.counted else game.komi
    if komi != settings.komi and not any_komi:
        raise RecordError("another komi", f"{komi:g}, not {settings.komi:g}")
    moves, stones_played = legal_moves(sgf, settings), len(game.turns) - len(sgf.turns)
    # White's first move follows one of Black's, which was Black's own choice.
    given = game.first_ply - stones_played if game.first_ply - stones_played > 1 else 0
    forced = [*range(given), *(ply - stones_played for ply in game.book_moves)]
    verdict, opponent = _verdict(game, settings, komi), game.opponent[:MAX_TEXT]
    black, white = (OUR_NAME, opponent) if game.engine == BLACK else (opponent, OUR_NAME)
    record = Played(
        game.id, moves, verdict.result, black, white, game.engine,
        tuple(ply for ply in forced if 0 <= ply < len(moves)), verdict.scored_by, time=time,
        details=() if komi == settings.komi else (("KM", f"{komi:g}"),), real=True,
    )  # fmt: skip
    return record, given


def _verdict(game: SessionGame, settings: Settings, komi: float) -> Verdict:
    ending = game.ending
    if ending.server_result is not None:
        # The CGOS client leaves the plus out of a forfeit.
        return _read(re.sub(r"^([BW])(?=Forfeit)", r"\1+", ending.server_result), "server")
    if ending.resigned is not None:
        return resignation(ending.resigned)
    try:
        return _count(game, settings, komi)
    except AutobookError:  # A move that these rules forbid, or a list that is not of vertices.
        return UNKNOWN


def _read(text: str, scored_by: str) -> Verdict:
    try:
        result = read_result(text)
    except RecordError:
        return UNKNOWN
    return UNKNOWN if result == "?" else Verdict(result, scored_by)


def _count(game: SessionGame, settings: Settings, komi: float) -> Verdict:
    """As in a build, the engine is believed only where the rules take dead stones off.

    It cannot be given a test position here, so a sure count of our own must not contradict it.
    """
    rules, ending = settings.ruleset, game.ending
    board = Board(rules, game.size)
    board.clear(game.handicap_stones)
    for turn in game.turns:
        board.play(*turn)
    final = board.game
    if not final.finished:
        return UNKNOWN
    if verdict := by_rules_alone(final):
        return verdict
    if not rules.removes_dead:
        return Verdict(result_text(black_lead(final, komi, settings.handicap)), "rules")
    if (scored := _read(ending.score or "", "engine")) == UNKNOWN:
        if ending.dead_stones is None:
            return UNKNOWN
        dead = set(map(board.grid.parse, ending.dead_stones.split()))
        scored = Verdict(result_text(black_lead(final, komi, settings.handicap, dead)), "engine")
    lead, is_sure = estimate(final, komi, settings.handicap)
    return UNKNOWN if is_sure and result_text(lead)[0] != scored.result[0] else scored


@dataclass
class Lesson:
    game: Played
    #: The number of its moves that the controller gave.
    given: int
    stands_alone: bool
    #: What the session saw of the result, if that counts only along with all the others.
    seen: Verdict = UNKNOWN


class LearningBook:
    """A BOOKDIR, and the games that it has not yet taken. It is opened for the first of them."""

    def __init__(self, path: Path) -> None:
        self.path, self.settings = path, Folder.open(path).settings
        self.waiting: list[Lesson] = []
        #: Those of the written games that have a `seen` result, as they were written.
        self._unreported: list[Lesson] = []
        self._writer: Writer | None = None

    def write_waiting(self, *, results_count: bool) -> None:
        try:
            while self.waiting:
                self._write(self.waiting[0], results_count)
                del self.waiting[0]
            self._revise(results_count)
        except _FAILURES as error:
            logger.info(f"cannot learn into {self.path} for now: {error}")
            self._close_writer(tidy=False)

    def _open_writer(self) -> Writer:
        if self._writer is None:
            Folder.open(self.path)  # A writer would make a new book in place of a removed one.
            self._writer = Writer(self.path, self.settings)
        self._writer.book.refresh()
        return self._writer

    def _write(self, lesson: Lesson, results_count: bool) -> None:
        writer, game, given = self._open_writer(), lesson.game, lesson.given
        book = writer.book
        # An attempt that failed may have reached the log all the same.
        if book.text(game.id) is None:
            sources = book.weighting.sources
            engine = engine_source(book.overview, sources)
            game = replace(game, **{("black", "white")[game.engine or 0]: engine.title})
            game, authors = with_sources(game, engine)
            new = [author for author in authors if author.id not in sources.known]
            if results_count and lesson.seen != UNKNOWN:
                game = _with_verdict(game, lesson.seen)
            if given and (part := interrupted_part(game, given, book.records(GAME))):
                lesson.game = resumed(part, game, given)
                self._supersede([*new, lesson.game])
            elif lesson.stands_alone:
                lesson.game = game
                writer.add([*new, game])
            else:
                return
        if lesson.seen != UNKNOWN:
            self._unreported.append(lesson)
        opponent = opponent_name(game)
        against = f" against {opponent}" if opponent else ""
        result = "no result" if game.result == "?" else game.result
        logger.info(f"learnt into {self.path}: {COLOUR_NAMES[game.engine or 0]}{against}, {result}")

    def _supersede(self, records: list[Source | Played]) -> None:
        self._open_writer().supersede([Logged.of(self.settings.grid, each) for each in records])

    def _revise(self, results_count: bool) -> None:
        """Give the session's earlier games their results, or take them back."""
        due = [each for each in self._unreported if (each.game.result != "?") != results_count]
        if not due:
            return
        ids = {each.game.id for each in due}
        stored = {
            game.id: game for game in self._open_writer().book.records(GAME) if game.id in ids
        }
        revised: list[Source | Played] = []
        for lesson in due:
            verdict, game = lesson.seen if results_count else UNKNOWN, stored.get(lesson.game.id)
            # An imported record of the game may have taken its place, and knows better.
            if isinstance(game, Played) and game.scored_by == lesson.game.scored_by:
                absorbed = (*game.absorbed, fresh_id())
                revised.append(replace(_with_verdict(game, verdict), absorbed=absorbed))
        if revised:
            self._supersede(revised)
            change = "now count" if results_count else "are withdrawn, since other games have none"
            logger.info(f"the results of {len(revised):,} earlier games in {self.path} {change}")
        for lesson in due:
            lesson.game = _with_verdict(lesson.game, lesson.seen if results_count else UNKNOWN)

    def _close_writer(self, *, tidy: bool) -> None:
        """What is in the log is safe, and the next writer does any tidying that fails."""
        writer, self._writer = self._writer, None
        if writer:
            with contextlib.suppress(*_FAILURES):
                writer.close(tidy=tidy)

    def close(self) -> None:
        self._close_writer(tidy=True)
        if not (games := [lesson.game for lesson in self.waiting if lesson.stands_alone]):
            return
        try:
            with tempfile.NamedTemporaryFile(
                "w", encoding="utf-8", newline="\n", prefix="autobook-unlearnt-",
                suffix=".sgf", delete=False
            ) as file:  # fmt: skip
                file.writelines(record_text(self.settings, game) for game in games)
        except OSError as error:
            logger.info(f"{len(games):,} games are not learnt, and cannot be saved: {error}")
        else:
            logger.info(
                f"{len(games):,} games are not learnt; they are in {file.name}, for "
                f"`autobook import --as-engine {OUR_NAME}`"
            )


def _with_verdict(game: Played, verdict: Verdict) -> Played:
    return replace(game, result=verdict.result, scored_by=verdict.scored_by)


class Learning:
    """Takes a session's updates, and gives each game to its book."""

    def __init__(self, paths: Sequence[Path], any_komi: bool) -> None:
        self._paths, self._any_komi = paths, any_komi
        #: By their places on the command line.
        self._books: dict[int, LearningBook] = {}
        for number, path in enumerate(paths):
            try:
                if path.is_dir():
                    self._books[number] = LearningBook(path)
            except _FAILURES as error:
                logger.info(f"cannot learn into {path}: {error}")
        self._coverage = ResultCoverage()
        self._in_hand: Update | None = None
        #: The ids of the pieces that this session has left behind.
        self._own_pieces: set[str] = set()
        self._swept = time.monotonic()

    def take(self, update: Update) -> None:
        self._in_hand = None if update.is_over else update
        if update.is_over or update.game is None:
            self._end_game(update)
        if update.is_over and time.monotonic() - self._swept > SWEEP_SECONDS:
            self._sweep(IDLE_SECONDS)

    def _end_game(self, update: Update) -> None:
        game, is_over, piece = update
        if game and game.is_piece and piece:
            self._own_pieces.add(piece)
            return
        chain = [game] if game else []
        # A book that cannot be written has no pieces.
        with contextlib.suppress(*PIECES_FAILURES), Pieces.locked(self._paths) as pieces:
            if piece:
                pieces.remove(piece)
            if game and game.first_ply > 1:
                games = chains([*(each for each, _ in pieces.read()), game])
                chain = next(each for each in games if any(part is game for part in each))
                chain = chain[: chain.index(game) + 1]
                pieces.remove(*(each.id for each in chain))
        if chain and (lesson := self._assign(joined(chain))):
            assert game
            # Of the games in pieces, only those that the engine resigned are seen to end.
            if len(chain) > 1:
                lesson.seen = UNKNOWN
            # The end of the session cuts a game short whoever is winning it.
            is_cut = not is_over and lesson.seen == UNKNOWN
            if game.ending.server_result is None and lesson.stands_alone and not is_cut:
                self._coverage.games += 1
                self._coverage.gaps += lesson.seen == UNKNOWN

    def _sweep(self, idle_seconds: float) -> None:
        """Learn the games in pieces in which this session moved last, once they have stopped."""
        self._swept = time.monotonic()
        with contextlib.suppress(*PIECES_FAILURES), Pieces.locked(self._paths) as pieces:
            rows = pieces.read()
            ages = {game.id: age for game, age in rows}
            for chain in chains(game for game, _ in rows):
                game = joined(chain)
                # A first move alone stays, so that the second can find it.
                is_due = game.id in self._own_pieces and game.has_two_players
                if (is_due and ages[game.id] >= idle_seconds) or ages[game.id] > ORPHAN_SECONDS:
                    pieces.remove(*(each.id for each in chain))
                    self._assign(game)
            self._own_pieces &= ages.keys()

    def _assign(self, game: SessionGame) -> Lesson | None:
        """To the book that gave its first book move, or else the first that suits it."""
        if not game.has_two_players:
            return None
        served, now = list(game.book_moves.values()), round(time.time(), 3)

        def preference(number: int) -> tuple[int, float]:
            rank = served.index(number) if number in served else len(served)
            komi = self._books[number].settings.komi
            return rank, 0 if game.komi is None else abs(game.komi - komi)

        reasons = []
        for book in (self._books[number] for number in sorted(self._books, key=preference)):
            try:
                record, given = to_record(game, book.settings, now, any_komi=self._any_komi)
            except RecordError as error:
                reasons.append(f"{book.path}: {error}")
                continue
            lesson = Lesson(record, given, game.stands_alone)
            if game.ending.server_result is None and record.result != "?":
                lesson.game = _with_verdict(record, UNKNOWN)
                lesson.seen = Verdict(record.result, record.scored_by)
            book.waiting.append(lesson)
            return lesson
        if game.stands_alone:
            logger.info(f"game not learnt ({'; '.join(reasons)})")
        return None

    def write(self) -> None:
        for book in self._books.values():
            book.write_waiting(results_count=self._coverage.is_whole)

    def close(self) -> None:
        if self._in_hand:
            self._end_game(self._in_hand)
        self._sweep(-math.inf)
        self.write()
        for book in self._books.values():
            book.close()


def _receive(updates: SimpleQueue[Update | None]) -> None:
    """In a thread, so that the session never waits on a full pipe."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            updates.put(pickle.load(sys.stdin.buffer))
    updates.put(None)


def main() -> None:
    install_streams()
    show_messages("autobook: ")
    # A service manager or a console signals all of a job's processes, and a game may be in hand.
    for number in stop_signals():
        signal.signal(number, signal.SIG_IGN)
    paths, any_komi = pickle.load(sys.stdin.buffer)
    updates = SimpleQueue[Update | None]()
    threading.Thread(target=_receive, args=[updates], daemon=True).start()
    learning, unanswered = Learning(paths, any_komi), 0
    while update := updates.get():
        learning.take(update)
        unanswered += update.is_over
        if unanswered and updates.empty():  # Or each game of a queue would wait out a stuck lock.
            learning.write()
            with contextlib.suppress(OSError):
                os.write(1, b"." * unanswered)
            unanswered = 0
    learning.close()


if __name__ == "__main__":
    main()
