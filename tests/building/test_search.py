import threading
from random import Random

import pytest

from autobook.book.paths import Oriented
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.building.cursor import Cursor
from autobook.building.episodes import Episodes, Plan
from autobook.building.policy import Shell, Situation, Thompson
from autobook.go.grid import BLACK, WHITE
from autobook.play.enrolment import Participants
from autobook.play.lineup import Outcome
from autobook.play.scoring import Verdict
from tests.memory import MemoryStore
from tests.support import FIVE, NINE, appointed, games_after, line, random_line

THREE = Settings(size=3, depth=6)


class Planted:
    """Random players, but for one move that wins 90% of games where others win 35%."""

    def __init__(self, ply, vertex):
        self.ply, self.rng = ply, Random(1)
        self.images = {s[FIVE.grid.parse(vertex)] for s in FIVE.symmetries}

    def reply(self, pairing, moves, times):
        return random_line(FIVE, self.rng, len(moves) + 1, moves)[-1] if moves else 12, 0.0

    def evaluate(self, pairing, moves, source):
        here = Oriented.of(FIVE.position(moves))
        legal = filter(FIVE.game(moves).allows, FIVE.grid.points)
        return {here.actual(here.canonical(move)): 0.5 for move in legal}

    def finish(self, pairing, moves, resigned, times):
        if not moves:
            moves = (12,)
        moves = random_line(FIVE, self.rng, max(7, len(moves)), moves)
        won = self.rng.random() < (0.9 if moves[self.ply] in self.images else 0.35)
        return Outcome(moves, ("a", "b"), Verdict("BW"[(self.ply + (not won)) % 2] + "+R", "rules"))


def finds_planted_move(policy, colour):
    store, players = MemoryStore(FIVE), Participants([appointed("engine")[0]] * 2)
    plan = Plan(policy, players, games=400, seed=1, prefix=(12,) * colour)
    episodes, runner = Episodes(plan, store, threading.Event()), Planted(colour, "B2")
    while episodes.play_one(runner):
        pass
    here, stats = Oriented.of(FIVE.position(plan.prefix)), store.find(plan.prefix)
    most_played = here.actual(max(stats.edges, key=lambda move: stats.tally(move).games[colour]))
    return [move in runner.images for move in (most_played, *store.choice(plan.prefix).moves[:1])]


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("policy", [Thompson(), Shell()], ids=["thompson", "shell"])
def test_a_planted_best_move_is_found(policy, colour):
    assert finds_planted_move(policy, colour) == [True, True]


@pytest.mark.parametrize("colour", [BLACK, WHITE])
def test_it_is_not_found_when_the_backup_has_the_wrong_sign(colour, monkeypatch):
    share = Played.share
    monkeypatch.setattr(Played, "share", lambda game, side: 1 - share(game, side))
    assert not any(finds_planted_move(Thompson(), colour))


def choices(records, reservations, settings=NINE, draws=100):
    store, rng = MemoryStore(settings, records), Random(0)
    store.root.reservations = reservations
    cursor = Cursor(store.book, store, rng)
    turn = Situation(cursor, BLACK, lambda _: None)
    return [cursor.here.actual(Thompson().choose(turn)) for _ in range(draws)]


def test_virtual_loss_sends_other_workers_elsewhere():
    records, (best,) = games_after("E5", 14, 6) + games_after("D4", 10, 10), line("E5")
    assert choices(records, {}).count(best) > 60
    assert choices(records, {str(n): (best,) for n in range(16)}).count(best) < 20


def test_imported_games_guide_the_search():
    own, (popular,) = games_after("E5", 5, 5), line("A1")
    assert popular not in choices(own, {})
    assert popular in choices(own + games_after("A1", 30, 10, engine=None), {})


def test_widening_reaches_every_legal_move():
    chosen = set(choices(games_after("B2", 0, 100, settings=THREE), {}, THREE, 300))
    assert chosen >= set(line("A1 B1 pass", THREE))
