from collections import Counter
from random import Random

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from autobook.book.records import Played, Steer
from autobook.book.settings import Settings
from autobook.book.steering import Steering
from autobook.go.position import Position
from tests.memory import MemoryStore
from tests.support import (
    FIVE,
    NINE,
    appointed,
    every_kind_of_record,
    games_after,
    line,
    random_games,
    random_line,
    random_opinions,
)

#: Small enough for captures, kos and lines of different lengths to one position.
THREE = Settings(size=3, depth=12)


@pytest.mark.parametrize("settings", [FIVE, THREE], ids=["5x5", "3x3"])
@hypothesis.settings(max_examples=12)
@given(st.integers(), st.integers(1, 9))
def test_any_order_and_batching_give_the_same_figures(settings, seed, batch):
    records = random_games(settings, 25, seed) + every_kind_of_record()
    records += random_opinions(settings, 15, seed)
    expected, store = MemoryStore(settings, records), MemoryStore(settings)
    Random(seed).shuffle(records)
    for first in range(0, len(records), batch):
        store.add(records[first : first + batch])
    assert store.book.rows == expected.book.rows
    assert store.book.overview == expected.book.overview
    assert [*store.export()] == [*expected.export()]


@given(st.integers())
def test_a_key_is_shared_by_mirror_images_and_nothing_else(seed):
    rng, keys = Random(seed), {}
    for _ in range(30):
        position = THREE.position(random_line(THREE, rng, rng.randrange(14)))
        assert position.hashes == Position.of(THREE.grid, position.board, 0).hashes
        images = zip(THREE.grid.images(position.board), THREE.grid.symmetries, strict=True)
        identity = min((board, s[position.ko], position.to_move) for board, s in images)
        assert keys.setdefault(position.key, identity) == identity
    assert len(set(keys.values())) == len(keys)


@given(st.integers())
def test_each_position_counts_its_games_as_plain_replay_does(seed):
    games = random_games(NINE, 40, seed, among=7)
    lines = [game.moves[:ply] for game in games for ply in range(len(game.moves) + 1)]
    counts, store = Counter(NINE.position(moves).key for moves in lines), MemoryStore(NINE, games)
    for moves in lines:
        assert store.find(moves).total.all_games == counts[NINE.position(moves).key]


def test_repeats_count_as_games_but_not_as_distinct_ones():
    game = Played("", line("E5 C3 G7"), "B+R", engine=0)
    records = [replace(game, id=str(n)) for n in range(9)] + games_after("E5 D3", 0, 1)
    root = MemoryStore(NINE, records).find()
    assert (root.total.games[0], root.summary.distinct[0]) == (10, 2)


def test_single_games_that_transpose_in_different_orientations_are_pooled():
    games = [
        Played("a", line("C3 G7 C6 G3 E5"), "B+R"),
        Played("b", line("G6 G7 G3 C7 E5"), "B+R"),
        Played("c", line("G6 C3 G3 C7 E5"), "W+R"),
    ]
    edges = MemoryStore(NINE, games).find(line("C3 G7 C6 G3")).edges.values()
    assert [(edge.tally.all_games, edge.tally.all_wins) for edge in edges] == [(2, 1)]


def test_a_game_that_passes_at_once_is_pooled_once():
    games = [Played(str(n), line("pass pass"), "W+7.5") for n in range(3)]
    assert MemoryStore(NINE, games).find().total.all_games == 3


def test_a_new_engines_games_outweigh_any_number_that_it_inherits():
    (old, *first), (new, *second) = appointed("engine", "1"), appointed("engine", "2", serial=2)
    store = MemoryStore(NINE, [old, *first, *games_after("E5", 400, 0, source=old.id)])
    assert store.estimate(line("E5")).games == 400
    store.add([new, *second])
    assert store.estimate(line("E5")).value > 0.8
    store.add(games_after("E5", 0, 100, source=new.id))
    assert store.estimate(line("E5")).value < 0.4


def test_the_latest_order_about_a_move_stands():
    def after(*actions):
        orders = [Steer(str(n), line("C4"), action, n) for n, action in enumerate(actions)]
        steering = Steering(NINE, reversed(orders))
        key, mirror = NINE.start.identify(NINE.grid.parse("G6"))
        return steering.pinned(key) == mirror, mirror in steering.banned(key)

    assert after("pin") == after("ban", "pin") == (True, False)
    assert after("ban") == after("pin", "ban") == (False, True)
    assert after("pin", "unpin") == after("ban", "unban") == (False, False)
