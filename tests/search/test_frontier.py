from random import Random

import pytest

from autobook.book.pool import Pool
from autobook.book.records import Advice, Steer
from autobook.book.settings import Settings
from autobook.search.frontier import Frontier
from autobook.search.lines import repertoire
from autobook.search.picking import Picker
from tests.support import NINE, games_after, line, trusting_games

TRUSTING = trusting_games()


def advisor(game):
    """Likes the first three legal points, the first far the most."""
    legal = filter(game.allows, game.position.grid.points)
    return dict(zip(legal, (0.9, 0.09, 0.01), strict=False))


def extend(records, most, settings=NINE):
    frontier, found, asked = Frontier(Picker(Pool(settings, records))), [], []
    while len(found) < most and (question := frontier.pop()):
        asked.append(question)
        found += filter(None, [frontier.answer(question, advisor(settings.game(question.line)))])
    return found, asked


def export(records, settings=NINE, **options):
    return repertoire(Picker(Pool(settings, records), **options))


@pytest.mark.parametrize("settings", [NINE, Settings(handicap=3), Settings(rules="nogo", komi=0)])
def test_every_piece_of_advice_is_exported_and_nothing_else_changes(settings):
    records = trusting_games(settings)
    advice, _ = extend(records, 150, settings)
    before, after = export(records, settings), export(records + advice, settings)
    assert len(after) >= len(before) + len(advice) == len(before) + 150
    for moves in [record.moves for record in advice] + [(*e.line, e.replies[0]) for e in before]:
        game = settings.game(moves[:-1])
        reply = after.reply(game, Random(0))
        assert game.position.identify(reply) == game.position.identify(moves[-1])


def test_likelier_positions_come_first():
    _, asked = extend(TRUSTING, 200)
    chances = [q.chance for q in asked if NINE.mover(len(q.line)) == q.side]
    assert min(chances[:20]) > 2 * max(chances[-20:])


def test_a_second_run_adds_only_new_positions():
    first, _ = extend(TRUSTING, 60)
    second, _ = extend(TRUSTING + first, 60)
    assert len({NINE.position(r.moves[:-1]).canonical()[0] for r in first + second}) == 120


def test_it_ends_at_the_depth_of_the_book():
    settings = Settings(depth=4)
    advice, _ = extend(trusting_games(settings), 10_000, settings)
    assert len(advice) < 10_000
    assert max(len(record.moves) for record in advice) == 4


def test_advice_yields_to_games_bans_distrust_and_min_games():
    advice = [Advice("a", line("A1 E5")), Advice("b", line("D4"))]

    def reply(opening, records, **options):
        move = export(records + advice, **options).reply(NINE.game(line(opening)), Random(0))
        return move and NINE.grid.names[move]

    assert reply("A1", TRUSTING) == "E5"
    assert reply("", TRUSTING) == "E5"
    assert reply("A1", TRUSTING, min_games=1) is None
    assert reply("A1", [*TRUSTING, Steer("c", line("J9 E5"), "ban", 1)]) is None
    assert reply("A1", TRUSTING + games_after("E5", 0, 60, notes=("advised",))) is None


def test_a_banned_move_gives_way_to_the_next():
    (first,), _ = extend(TRUSTING, 1)
    (second,), _ = extend([*TRUSTING, first, Steer("c", first.moves, "ban", 1)], 1)
    assert second.moves[:-1] == first.moves[:-1]
    assert second.moves != first.moves
