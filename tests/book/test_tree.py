from random import Random

from hypothesis import given
from hypothesis import strategies as st

from autobook.book.pool import Pool
from autobook.book.records import Counts, Evaluation, Played, Steer, Voided
from autobook.book.steering import Steering
from autobook.book.tree import MemoryTree, child_of, replay
from autobook.search.lines import repertoire
from autobook.search.picking import Picker
from autobook.store.codec import decode_node, decode_record, encode_node, encode_record
from tests.support import FIVE, NINE, games_after, line, random_games

EXTRAS = [
    Evaluation("e1", (0,), "engine", {1: 0.5, 2: 0.25}),
    Evaluation("e2", (0,), "engine", {1: 0.1, 3: 0.75}),
    Counts("c", (0, 1), 5, 2),
    Steer("s", (0, 1), "ban", 1),
    Voided("v", (0, 1), "died"),
    Played("i", (0, 1, 2), "?", details=(("DT", "1999"),)),
]


@given(st.integers(), st.integers(1, 9))
def test_any_order_and_batching_give_the_same_tree(seed, batch):
    records = random_games(FIVE, 40, seed) + EXTRAS
    expected = dict(replay(FIVE, records))
    Random(seed).shuffle(records)
    tree = MemoryTree(FIVE)
    for first in range(0, len(records), batch):
        tree.add(records[first : first + batch])
    assert tree.nodes == expected
    assert expected[()].total.nodes == len(expected)


@given(st.integers())
def test_first_lines_count_every_game_through_a_node_for_the_player_who_moved(seed):
    games = random_games(FIVE, 40, seed)
    for here, node in replay(FIVE, games):
        through = [g for g in games if FIVE.canonical(g.moves)[: len(here)] == here]
        mover = "WB"[len(here) % 2]
        wins = sum({mover: 1, "0": 0.5}.get(game.result[0], 0) for game in through)
        assert encode_node(FIVE.grid, node).split()[:2] == [f"{wins:g}", str(len(through))]
        assert len(here) <= FIVE.depth


def test_records_and_nodes_survive_their_text():
    records = random_games(FIVE, 30) + EXTRAS
    assert [decode_record(FIVE.grid, encode_record(FIVE.grid, r)) for r in records] == records
    for here, node in replay(FIVE, records):
        assert decode_node(FIVE, len(here), encode_node(FIVE.grid, node).encode()) == node


def test_games_that_play_alike_share_a_leaf_whose_children_can_still_be_read():
    games = games_after("E5 C3 G7 C7 G3 D6 F4 B2", 3, 1)
    tree = MemoryTree(NINE)
    tree.add(games)
    assert len(tree.nodes) == 5
    node, moves = tree.read(()), NINE.canonical(games[0].moves)
    for depth in range(1, 9):
        node = child_of(tree, node, moves[:depth])
        assert (node.total.all_games, node.total.distinct[0], node.total.value[0]) == (4, 4, 0.75)


def test_repeats_count_as_games_but_not_as_evidence():
    game = Played("", line("E5 C3 G7"), "B+R", engine=0)
    records = [game._replace(id=str(n)) for n in range(9)] + games_after("E5 D3", 0, 1)
    for node in (dict(replay(NINE, records))[()], Pool(NINE, records).root.node):
        assert (node.total.games[0], node.total.distinct[0], node.total.value[0]) == (10, 2, 0.5)


@given(st.integers())
def test_the_pool_counts_each_position_as_plain_replay_does(seed):
    games, counts = random_games(NINE, 40, seed, among=7), {}
    for game in games:
        for ply in range(len(game.moves) + 1):
            key = NINE.position(game.moves[:ply]).canonical()[0]
            counts[key] = counts.get(key, 0) + 1
    exact = Pool(NINE, games, floor=1).places
    assert {key: place.node.total.all_games for key, place in exact.items()} == counts
    shuffled = Random(seed).sample(games, len(games))
    assert [*repertoire(Picker(Pool(NINE, games)))] == [*repertoire(Picker(Pool(NINE, shuffled)))]


def test_single_games_that_transpose_in_different_orientations_are_pooled():
    games = [
        Played("a", line("C3 G7 C6 G3 E5"), "B+R"),
        Played("b", line("G6 G7 G3 C7 E5"), "B+R"),
        Played("c", line("G6 C3 G3 C7 E5"), "W+R"),
    ]
    place, _ = Pool(NINE, games).find(NINE.position(line("C3 G7 C6 G3")))
    assert [(edge.all_games, edge.all_wins) for edge in place.node.edges.values()] == [(2, 1)]


def test_a_game_that_passes_at_once_is_pooled_once():
    games = [Played(str(n), line("pass pass"), "W+7.5") for n in range(3)]
    assert Pool(NINE, games).root.node.total.all_games == 3


def test_the_latest_order_about_a_move_stands():
    def after(*actions):
        orders = [Steer(str(n), line("C4"), action, n) for n, action in enumerate(actions)]
        steering = Steering(NINE, reversed(orders))
        mirror = NINE.grid.parse("G6")
        return steering.is_pinned(NINE.start, mirror), steering.is_banned(NINE.start, mirror)

    assert after("pin") == after("ban", "pin") == (True, False)
    assert after("ban") == after("pin", "ban") == (False, True)
    assert after("pin", "unpin") == after("ban", "unban") == (False, False)
