"""Preparation, against an advisor and an opponent that are plain functions."""

from random import Random

import pytest
from autobook.model.calibration import recalibrate
from autobook.model.choice import Reason
from autobook.model.values import chance

from autobook.book.analysis import Analysis
from autobook.book.opinions import opinion_of
from autobook.book.paths import Oriented
from autobook.book.records import (
    ADVISOR,
    Decision,
    Forecast,
    Opinion,
    Replies,
    Steer,
    Transposition,
    fresh_id,
)
from autobook.book.settings import Settings
from autobook.building.planning import Need, plan
from autobook.go.grid import BLACK, WHITE
from autobook.model.backup import Aim
from tests.memory import MemoryStore
from tests.support import NINE, appointed, games_after, line

SOURCE, *APPOINTMENT = appointed("advisor")


def first_points(game):
    """Likes the first three legal points, the first far the most, and sees a level game."""
    legal = filter(game.allows, game.position.grid.points)
    return Analysis(dict(zip(legal, (0.9, 0.09, 0.01), strict=False)), score=0.0)


def prepare(store, most, aim=Aim.BROADEN, advisor=first_points, opponent=None):
    asked = []
    while len(asked) < most and (questions := plan(store.book, aim, min(5, most - len(asked)))):
        asked += questions
        for question in questions:
            game = store.settings.game(question.line)
            if question.need == Need.TRANSPOSITION:
                record = Transposition(fresh_id(), question.line)
            elif question.need == Need.REPLIES:
                answers = tuple(opponent(game) for _ in range(question.replies))
                record = Replies(fresh_id(), question.line, answers, "opponent")
            else:
                record = opinion_of(advisor(game), question.line, question.here, ADVISOR, SOURCE.id)
            store.add([record])
    return asked


def new_book(settings=NINE, records=()):
    return MemoryStore(settings, [SOURCE, *APPOINTMENT, *records])


def valued(moves, lead, **weights):
    """`lead` is for the player to move."""
    named = {NINE.grid.parse(name): weight for name, weight in weights.items()}
    return Opinion(fresh_id(), line(moves), ADVISOR, named, SOURCE.id, score=lead)


def replied(moves, answers):
    return Replies(fresh_id(), line(moves), line(answers), "opponent")


@pytest.mark.parametrize("settings", [NINE, Settings(handicap=3), Settings(rules="nogo", komi=0)])
def test_every_new_position_is_exported_and_none_is_asked_about_twice(settings):
    def advisor(game):
        return Analysis(first_points(game).weights)

    store = new_book(settings, [Decision("vouch", SOURCE.id, "vouch", 2)])
    asked = prepare(store, 100, advisor=advisor) + prepare(store, 100, advisor=advisor)
    analysed = [question.key for question in asked if question.need == Need.ANALYSIS]
    assert len(analysed) == len(set(analysed))
    book = store.export()
    for question in asked:
        if question.extends:
            assert book.replies(settings.game(question.line))


def test_likelier_positions_come_first_and_get_more_effort():
    asked = [q for q in prepare(new_book(), 300) if q.extends]
    assert max(q.cost for q in asked[:10]) + 1 < min(q.cost for q in asked[-10:])
    assert (asked[0].effort, asked[-1].effort) in ((4, 1), (4, 2))


def test_it_ends_at_the_depth_of_the_book():
    store = new_book(Settings(depth=4))
    assert len(prepare(store, 10_000)) < 10_000
    assert max(len(entry.line) for entry in store.export()) == 3


def test_positions_that_others_are_asking_about_are_left_to_them():
    store = new_book()
    prepare(store, 30)
    first = plan(store.book, Aim.BROADEN, 3)
    second = plan(store.book, Aim.BROADEN, 3, {question.key for question in first})
    assert len({question.key for question in first + second}) == 6


def test_real_replies_make_a_deep_book_and_strangers_a_wide_one():
    def last_point(game):
        here = Oriented.of(game.position)
        return here.actual(max(map(here.canonical, filter(game.allows, NINE.grid.points))))

    deep, wide = new_book(), new_book()
    prepare(deep, 120, Aim.DEEPEN, opponent=last_point)
    prepare(wide, 120)
    game = NINE.game()
    while (move := deep.export().reply(game, Random(0))) is not None:
        game.play(move)
        game.play(last_point(game))
    assert len(game.moves) >= 8
    assert not wide.export().replies(NINE.game(game.moves[:4]))


@pytest.mark.parametrize("opening", ["", "A1"], ids=["black", "white"])
def test_a_move_is_worth_the_mean_over_the_replies_that_opponents_really_make(opening):
    """Both moves are level with best play, but the opponent errs after the advisor's second."""
    records = [valued(opening, 0, E5=0.6, D3=0.4)]
    for move in ("E5", "D3"):
        records += [valued(f"{opening} {move}", 0, G7=0.9, B8=0.1)]
        records += [
            valued(f"{opening} {move} G7", 0, F6=1),
            valued(f"{opening} {move} B8", 6, F6=1),
        ]
    store = new_book(records=records)
    assert store.choice(line(opening))[:2] == (line("E5"), Reason.PREPARED)
    store.add([replied(f"{opening} E5", "G7 " * 8), replied(f"{opening} D3", "B8 " * 8)])
    position = NINE.position(line(opening))
    assert position.identify(*store.choice(line(opening)).moves) == position.identify(*line("D3"))


def test_a_trap_that_a_strangers_good_reply_refutes_is_not_chosen():
    records = [valued("", 0, E5=0.6, D4=0.4), valued("E5", 0, G7=1), valued("E5 G7", 0, F6=1)]
    records += [valued("D4", 9, G7=0.9, B8=0.1), valued("D4 G7", -9, F6=1)]
    records += [valued("D4 B8", 1, F6=1), replied("E5", "G7 G7"), replied("D4", "B8 B8 B8 B8")]
    assert new_book(records=records).choice().moves == line("E5")


def test_exploring_finds_a_better_move_than_the_advisors_first():
    def advisor(game):
        lead = 5.0 if tuple(game.moves[:1]) == line("B1") else 0.0
        return first_points(game)._replace(score=-lead if len(game.moves) % 2 else lead)

    store = new_book(Settings(depth=6))
    prepare(store, 150, Aim.EXPLORE, advisor, lambda game: next(iter(first_points(game).weights)))
    assert store.choice().moves == line("B1")


def test_games_overrule_values():
    records = [valued("", 0, E5=0.6, D4=0.4), valued("E5", -1, G7=1), valued("D4", 0, G7=1)]
    store, tested = (
        new_book(records=records),
        {"forecast": Forecast(1, 1.0, 0.56), "forced": (0, 1)},
    )
    store.add(games_after("E5", 1, 3, **tested))
    assert store.choice().moves == line("E5")
    store.add(games_after("E5 A1", 8, 32, **tested))
    assert store.choice().moves == line("D4")


def test_values_keep_an_imported_move_unless_it_is_clearly_worse():
    def choice(lead):
        records = [Opinion("i", (), "fbook", {NINE.grid.parse("C3"): 1}), valued("", 0, E5=1)]
        records += [valued("E5", 0, G7=1), valued("C3", lead, G7=1)]
        return NINE.grid.spell(new_book(records=records).choice().moves)

    assert (choice(0.5), choice(4)) == ("C3", "E5")


def test_a_banned_move_gives_way_to_the_next():
    store = new_book(records=[valued("", 0, E5=0.6, D4=0.4), Steer("c", line("E5"), "ban", 1)])
    assert store.choice().moves == line("D4")
    assert line("D4") in [question.line for question in plan(store.book, Aim.DEEPEN, 9)]


def test_a_limited_export_keeps_the_likeliest_positions_and_has_no_gaps():
    store = new_book()
    prepare(store, 200)
    whole, cut = list(store.export()), list(store.export(most=12))
    assert len(cut) == 12 < len(whole)
    assert max(len(entry.line) for entry in cut) > len(whole[11].line)
    keys = {NINE.position(entry.line).key for entry in cut}
    assert all(NINE.position(entry.line[:-2]).key in keys for entry in cut if entry.line[1:])


def test_calibration_recovers_how_opponents_reply_and_what_a_point_is_worth():
    rng, store = Random(0), new_book()

    def opponent(game):
        weights = first_points(game).weights
        return rng.choices(list(weights), [weight**0.45 for weight in weights.values()])[0]

    prepare(store, 400, Aim.DEEPEN, opponent=opponent)
    forecasts = [
        {2 * lead: (500, 500 * chance(lead / 3 + offset)) for lead in range(-6, 7)}
        for offset in (0.5, -0.2)
    ]
    fitted = recalibrate(store.book, forecasts)
    assert (fitted.power, fitted.scale) == (0.45, pytest.approx(3, abs=0.1))
    assert (fitted.offsets[BLACK], fitted.offsets[WHITE]) == pytest.approx((0.5, -0.2), abs=0.05)
    store.add([fitted])
    assert store.book.weighting.calibration == fitted
    assert recalibrate(store.book, forecasts) is None
