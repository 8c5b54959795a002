import threading
from random import Random

import pytest

from autobook.book.paths import Oriented
from autobook.book.records import Played
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.building.cursor import Cursor
from autobook.building.episodes import Episodes, Plan
from autobook.building.policy import Shell, Thompson, Turn
from autobook.go.grid import BLACK, WHITE
from autobook.model.playing import Chooser
from autobook.play.enrolment import Participants
from autobook.play.runner import Outcome
from autobook.play.scoring import Verdict
from autobook.store.writer import Writer
from tests.memory import MemoryStore
from tests.support import FIVE, NINE, appointed, assert_sound, games_after, line, random_line
from tools import simulate
from tools.simulated import SETTINGS, Style, World

THREE = Settings(size=3, depth=6)


class Planted:
    """Random players, but for one move that wins 90% of games where others win 35%."""

    def __init__(self, ply, vertex):
        self.ply, self.rng = ply, Random(1)
        self.images = {s[FIVE.grid.parse(vertex)] for s in FIVE.symmetries}

    def reply(self, pairing, moves):
        return random_line(FIVE, self.rng, len(moves) + 1, moves)[-1] if moves else 12

    def evaluate(self, pairing, moves, source):
        here = Oriented.of(FIVE.position(moves))
        legal = filter(FIVE.game(moves).allows, FIVE.grid.points)
        return {here.actual(here.canonical(move)): 0.5 for move in legal}

    def finish(self, pairing, moves, resigned=False):
        if not moves:
            moves = (12,)
        moves = random_line(FIVE, self.rng, max(7, len(moves)), moves)
        won = self.rng.random() < (0.9 if moves[self.ply] in self.images else 0.35)
        return Outcome(moves, ("a", "b"), Verdict("BW"[(self.ply + (not won)) % 2] + "+R", "rules"))


def finds_planted_move(book, policy, colour):
    with Writer(book, FIVE) as writer:
        players = Participants([appointed("engine")[0]] * 2)
        plan = Plan(policy, players, games=400, seed=1, prefix=(12,) * colour)
        episodes, runner = Episodes(plan, writer, threading.Event(), print), Planted(colour, "B2")
        while episodes.play_one(runner):
            pass
        here = Oriented.of(FIVE.position((12,) * colour))
        stats, chosen = writer.book.find(here.position), Chooser(writer.book).at(here.position)
    assert assert_sound(book) == 400
    most_played = here.actual(max(stats.edges, key=lambda move: stats.tally(move).games[colour]))
    return [move in runner.images for move in (most_played, *chosen.moves[:1])]


@pytest.mark.parametrize("colour", [BLACK, WHITE])
@pytest.mark.parametrize("policy", [Thompson(), Shell()], ids=["thompson", "shell"])
def test_a_planted_best_move_is_found(book, policy, colour):
    assert finds_planted_move(book, policy, colour) == [True, True]


@pytest.mark.parametrize("colour", [BLACK, WHITE])
def test_it_is_not_found_when_the_backup_has_the_wrong_sign(book, colour, monkeypatch):
    share = Played.share
    monkeypatch.setattr(Played, "share", lambda game, side: 1 - share(game, side))
    assert not any(finds_planted_move(book, Thompson(), colour))


def choices(records, reservations, settings=NINE, draws=100):
    store, rng = MemoryStore(settings, records), Random(0)
    store.root.reservations = reservations
    cursor = Cursor(store.book, store, rng)
    turn = Turn(cursor, BLACK, False, lambda _: None)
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


def test_a_simulated_book_gains_and_an_empty_one_does_not():
    style = Style(spread=0.12, opponent_temperature=0.3)
    assert World(0, style).true_score(Repertoire(SETTINGS)) == pytest.approx(0.5)
    ((first, second),) = simulate.scores(Thompson(), range(2), style, [300])
    assert first + second > 1.15


@pytest.mark.parametrize(("skill", "trusted"), [(1.0, True), (-0.5, False)])
def test_only_an_advisor_that_wins_games_is_trusted(skill, trusted):
    world = World(0, Style(spread=0.12, advisor_skill=skill))
    (store,) = simulate.grow_books(world, Thompson(), [400], True)
    assert bool(store.book.weighting.trusted) == trusted
    assert world.true_score(store.export()) > 0.5
