"""Preparation, against an advisor and an opponent that are plain functions."""

import threading
from collections import Counter
from random import Random
from types import SimpleNamespace

import pytest

from autobook.book.analysis import Analysis
from autobook.book.records import ADVISOR, Calibration, Opinion, Steer
from autobook.book.settings import Settings
from autobook.building.calibration import fit_replies
from autobook.building.focus import Focus, starts_after
from autobook.building.preparation import Preparation
from autobook.go.grid import BLACK, WHITE
from autobook.model.results import fit_results
from autobook.model.stats import chance
from autobook.store.writer import Writer
from tests.memory import APPOINTMENT, SOURCE, advised_book, valued
from tests.support import NINE, appointed, line

OPPONENT = appointed("opponent")[0]


def first_points(game):
    """Likes the first three legal points, the first far the most, and sees a level game."""
    legal = filter(game.allows, game.position.grid.points)
    return Analysis(dict(zip(legal, (0.9, 0.09, 0.01), strict=False)), score=0.0)


def key(moves):
    return NINE.position(line(moves)).key


class Run:
    """A preparation of a book in memory, which notes what it asks."""

    def __init__(self, store, advisor=first_points, opponent=None, *, safety=0.3, **options):
        self.store, self.asked = store, []
        source, visits = options.get("source", SOURCE), options.get("visits", 1)
        starts, game = options.get("starts") or starts_after(store.settings), store.settings.game

        def analyse(requests):
            self.asked += requests
            return [advisor(game(moves))._replace(effort=visits * n) for moves, n in requests]

        self.runner = SimpleNamespace(
            replies=lambda requests, _: [opponent(game(moves)) for _, moves in requests]
        )
        opponents = {1: OPPONENT} if opponent else {}
        self.preparation = Preparation(
            options.get("writer") or self._writer(), source, analyse, opponents, lambda: starts,
            safety=safety, seed=0,
        )  # fmt: skip

    def _writer(self):
        store = self.store
        store.book.consult = lambda plan: plan(store.book)
        store.reserve_questions = lambda plan: ("", plan(store.book, ()))
        return store

    def until(self, analyses):
        """The lines that the advisor has been asked about."""
        preparation = self.preparation
        for _ in range(100 + 10 * analyses):
            if preparation.analyses >= analyses or preparation.is_exhausted:
                return [moves for moves, _ in self.asked]
            if not preparation.ask_opponents(self.runner):
                preparation.ask_advisor()
        pytest.fail("the preparation is stuck")

    def keys(self, analyses):
        return [self.store.settings.position(moves).key for moves in self.until(analyses)]


@pytest.mark.parametrize("settings", [NINE, Settings(handicap=3), Settings(rules="nogo", komi=0)])
def test_a_second_run_goes_on_and_no_question_is_asked_twice(settings):
    store = advised_book(settings=settings)
    runs = [Run(store), Run(store)]
    for run in runs:
        run.until(60)
    # A run's first question only finds out the advisor's usual effort.
    asked = [(settings.position(moves).key, n) for moves, n in runs[0].asked + runs[1].asked[1:]]
    assert len(asked) == len(set(asked))
    analysed = {key for key, _ in asked}
    assert sum(run.preparation.positions for run in runs) == len(analysed) > 90
    assert sum(run.preparation.analyses for run in runs) == len(asked) + 1
    assert len(store.export()) > 20


def test_a_small_book_gets_longer_looks_and_most_where_most_depends_on_them():
    store = advised_book(settings=Settings(depth=4))
    run = Run(store)
    efforts = {
        moves: store.book.weighting.advice(store.find(moves)).effort for moves in run.until(90)
    }
    assert run.preparation.positions < 50
    assert max(len(entry.line) for entry in store.export()) == 3
    assert efforts[()] == max(efforts.values()) > min(efforts.values())
    run.until(1000)
    assert run.preparation.is_exhausted


def test_a_book_is_complete_before_its_longest_looks():
    run = Run(advised_book(settings=Settings(depth=4)))
    while not (run.preparation.planner.is_complete or run.preparation.is_exhausted):
        run.until(run.preparation.analyses + 1)
    assert len(run.asked) < 4 * run.preparation.positions


@pytest.mark.parametrize("visits", [1, 1000])
def test_a_new_or_longer_thinking_advisor_rechecks_the_likeliest_lines_first(visits):
    store = advised_book()
    first = list(dict.fromkeys(Run(store).keys(200)))
    source, appointment = appointed("advisor", "2", serial=2)
    store.add([source, appointment])
    ranks = sorted(map(first.index, Run(store, source=source, visits=visits).keys(12)))
    assert ranks[0] == 0
    assert ranks[len(ranks) // 2] < len(first) / 8
    advice = store.book.weighting.advice(store.find())
    assert advice.effort >= visits


@pytest.mark.parametrize("is_new", [False, True], ids=["same", "another"])
def test_a_cheap_look_never_replaces_a_longer_one(is_new):
    store = advised_book()
    lines = Run(store, visits=1000).until(30)

    def efforts():
        return [store.book.weighting.advice(store.find(moves)).effort for moves in lines]

    before = efforts()
    source, appointment = appointed("advisor", "2", serial=2) if is_new else (SOURCE, APPOINTMENT)
    store.add([source, appointment])
    assert () in Run(store, source=source).until(30)
    assert efforts() == before


def test_real_replies_make_a_deep_book_and_strangers_a_wide_one():
    def last_point(game):
        return max(filter(game.allows, NINE.grid.points), key=game.position.identify)

    def lasts(store):
        game = NINE.game()
        while moves := store.choice(tuple(game.moves), safety=0).moves:
            game.play(moves[0])
            game.play(last_point(game))
        return len(game.moves)

    deep, wide = advised_book(), advised_book()
    Run(deep, opponent=last_point, safety=0).until(120)
    Run(wide).until(120)
    assert lasts(deep) >= 8 > 4 >= lasts(wide)


#: After D4 the opponent always blunders with B8, though G7 wins. After E5 it never finds C6.
TRAP = {
    "": (0, {"E5": 0.5, "D4": 0.5}),
    "D4": (0, {"B8": 0.6, "G7": 0.4}),
    "D4 B8": (12, None),
    "D4 G7": (-8, None),
    "E5": (3, {"B8": 0.6, "C6": 0.4}),
    "E5 C6": (2, None),
}
_TRAP = {key(moves): (moves, *rest) for moves, rest in TRAP.items()}


def trap_advisor(game):
    """Black's lead stays what it was in the last of those positions."""
    along = [NINE.position(game.moves[:ply]).key for ply in range(len(game.moves) + 1)]
    moves, lead, weights = next(_TRAP[each] for each in reversed(along) if each in _TRAP)
    analysis = first_points(game)._replace(score=-lead if len(game.moves) % 2 else lead)
    if weights and key(moves) == along[-1]:
        named = {NINE.position(line(moves)).identify(*line(m)): w for m, w in weights.items()}
        points = {game.position.identify(p): p for p in filter(game.allows, NINE.grid.points)}
        return analysis._replace(weights={points[name]: w for name, w in named.items()})
    return analysis


def trap_opponent(game):
    weights = trap_advisor(game).weights
    return max(weights, key=weights.get)


def test_one_book_serves_every_safety_and_at_1_prepares_the_best_reply():
    books, waited = {0: advised_book(), 1: advised_book()}, {}
    for safety, store in books.items():
        asked = Run(store, trap_advisor, trap_opponent, safety=safety).keys(100)
        waited[safety] = [*asked, key("E5 C6")].index(key("E5 C6"))
    assert waited[1] < waited[0]
    assert books[1].plays("E5 C6", safety=1)
    assert books[0].plays(safety=0) == "D4"
    store = books[0]
    Run(store, trap_advisor, trap_opponent, safety=1).until(100)
    assert store.choice(safety=0).moves == line("D4")
    assert store.plays(safety=1) == "E5"
    trap = store.estimate(line("D4"))
    assert trap.best_play < 0.5 < trap.value


def test_exploring_finds_a_better_move_than_the_advisors_first():
    def advisor(game):
        lead = 5.0 if game.moves and NINE.position(game.moves[:1]).key == key("B1") else 0.0
        return first_points(game)._replace(score=-lead if len(game.moves) % 2 else lead)

    store = advised_book(settings=Settings(depth=6))
    Run(store, advisor, lambda game: next(iter(first_points(game).weights))).until(150)
    assert key(store.plays()) == key("B1")


def test_a_banned_move_gives_way_to_the_next():
    store = advised_book([Steer("c", line("E5"), "ban", 1)])
    black = [start for start in starts_after(NINE) if start.side == BLACK]
    asked = Run(store, trap_advisor, starts=black).keys(20)
    assert key("D4") in asked
    assert key("E5") not in asked


def test_a_focus_sends_questions_to_a_reply_that_the_advisor_never_expected():
    for is_focused in (False, True):
        store = advised_book([valued("", 0, E5=1), valued("E5", 0, G7=1)])
        focus = Focus([(line("E5 B2"), BLACK, 0.0)], 0.3)
        focus.update(store.book)
        asked = Run(store, starts=focus.starts if is_focused else None).keys(30)
        assert (key("E5 B2") in asked) == is_focused


def test_an_analysis_that_does_not_count_holds_nothing_up():
    store = advised_book([Opinion("stray", (), ADVISOR, {0: 1.0}, "never appointed")])
    assert len(Run(store).until(5)) >= 5


def test_a_limited_export_keeps_the_likeliest_positions_and_has_no_gaps():
    store = advised_book()
    Run(store).until(200)
    whole, cut = list(store.export(safety=0)), list(store.export(most=12, safety=0))
    assert len(cut) == 12 < len(whole)
    assert max(len(entry.line) for entry in cut) > len(whole[11].line)
    keys = {NINE.position(entry.line).key for entry in cut}
    assert all(NINE.position(entry.line[:-2]).key in keys for entry in cut if entry.line[1:])


@pytest.mark.parametrize(("power", "least", "most"), [(0.3, 0, 0.55), (1.4, 0.9, 2)])
def test_calibration_recovers_how_closely_opponents_follow_the_advisor(power, least, most):
    rng, store = Random(0), advised_book()

    def opponent(game):
        weights = first_points(game).weights
        return rng.choices(list(weights), [weight**power for weight in weights.values()])[0]

    Run(store, opponent=opponent).until(300)
    assert least < store.book.weighting.calibration.power < most


@pytest.mark.parametrize("bonus", [0, -0.3])
def test_calibration_recovers_what_a_point_and_an_advised_move_are_worth(bonus):
    exits = {
        (side, lead, moves): (500, 500 * chance(lead / 3 + offset + bonus * moves))
        for side, offset in ((BLACK, 0.5), (WHITE, -0.2))
        for lead in range(-6, 7)
        for moves in (0, 3)
    }
    fit = fit_results(exits, Calibration(""))
    assert (fit.scale, *fit.offsets, fit.bonus) == pytest.approx((3, 0.5, -0.2, bonus), abs=0.06)


def test_idle_threads_do_not_keep_waking_each_other(book, monkeypatch):
    """Replies are due and no worker takes them, so the advisor's threads have nothing to do."""
    monkeypatch.setattr("autobook.building.preparation.IDLE_SECONDS", 0.5)
    steps, stop = Counter(), threading.Event()
    with Writer(book, NINE) as writer:
        writer.add([SOURCE, APPOINTMENT])
        preparation = Run(advised_book(), opponent=bool, writer=writer).preparation
        while preparation.ask_advisor():
            pass
        assert preparation.planner.replies

        def step():
            steps[threading.get_ident()] += 1
            return preparation.ask_advisor()

        with preparation.in_background(2, step, stop):
            stop.wait(0.2)
    assert steps.total() < 20


def test_a_decided_game_gets_less_effort_than_a_close_one():
    def advisor(game):
        """White's two replies to E5 are equally likely, and C5 loses the game."""
        moves = game.moves
        lead = 15.0 * (NINE.position(moves[:2]).key == key("E5 C5"))
        weights = [dict.fromkeys(line("E5"), 1.0), dict.fromkeys(line("C3 C5"), 0.5)]
        analysis = Analysis(weights[len(moves)]) if len(moves) < 2 else first_points(game)
        return analysis._replace(score=-lead if len(moves) % 2 else lead)

    asked = Run(advised_book(), advisor, starts=starts_after(NINE)[:1]).until(200)
    after = Counter(NINE.position(moves[:2]).key for moves in asked)
    assert after[key("E5 C3")] > 5 * after[key("E5 C5")] > 0


def test_the_opponents_losses_are_not_measured_where_the_book_has_sought_them(monkeypatch):
    monkeypatch.setattr("autobook.building.calibration.POSITIONS", 20)

    def advisor(game):
        """After D4, which it does not like, each of White's moves loses 2 points."""
        moves = game.moves
        if not moves:
            return Analysis(dict(zip(line("E5 D4"), (0.99, 0.01), strict=True)), score=0.0)
        lead = 2.0 * (len(moves) // 2) * (NINE.position(moves[:1]).key == key("D4"))
        return first_points(game)._replace(score=-lead if len(moves) % 2 else lead)

    store, starts = advised_book(), [starts_after(NINE, line(m))[BLACK] for m in ("", "E5", "D4")]
    Run(store, advisor, lambda game: next(iter(first_points(game).weights)), starts=starts).until(
        300
    )
    assert store.plays(safety=0) == "D4"
    assert fit_replies(store.book, Calibration("", mean_loss=3)).mean_loss < 0.7
