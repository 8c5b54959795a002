from random import Random

from hypothesis import given
from hypothesis import strategies as st

from autobook.book.tree import Node, grow, replay, tree_records
from autobook.store.codec import decode_node, decode_record, encode_node, encode_record
from tests.support import FIVE, NINE, every_kind_of_record, games_after, random_games


@given(st.integers(), st.integers(1, 9))
def test_any_order_and_batching_give_the_same_tree(seed, batch):
    records = random_games(FIVE, 40, seed) + every_kind_of_record()
    expected, nodes = dict(replay(FIVE, records)), {(): Node()}
    Random(seed).shuffle(records)
    for first in range(0, len(records), batch):
        games = list(tree_records(FIVE, records[first : first + batch]))
        nodes.update(list(grow(FIVE, nodes[()], (), games, lambda line, _: nodes[line])))
    assert nodes == expected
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
    games = [game for game in random_games(FIVE, 30) if len(game.forced) <= len(game.moves)]
    records, grid = games + every_kind_of_record(), FIVE.grid
    assert [decode_record(grid, encode_record(grid, r)).record for r in records] == records
    for _, node in replay(FIVE, records):
        assert decode_node(grid, encode_node(grid, node).encode()) == node


def test_games_that_play_alike_share_a_leaf():
    assert len(list(replay(NINE, games_after("E5 C3 G7 C7 G3 D6 F4 B2", 3, 1)))) == 5
