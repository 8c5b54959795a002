import shutil
import signal

import pytest

from autobook.book import records as kinds
from autobook.book.records import Opinion, Played, Replies, Steer
from autobook.book.settings import Settings
from autobook.book.sources import Action
from autobook.errors import StoppedError
from autobook.go.counting import black_lead
from autobook.model.estimate import game_evidence
from autobook.progress import on_tick
from autobook.store.folder import Folder
from autobook.upkeep.carry import Carrier, Rescoring
from tests.learning.support import saved, sgf
from tests.memory import MemoryStore
from tests.support import (
    DATA,
    NINE,
    appointed,
    assert_sound,
    every_kind_of_record,
    games_after,
    in_process,
    line,
    random_opinions,
    run,
    run_json,
    snapshot,
    valuer,
    write_book,
)

SEVEN, JAPANESE = Settings(komi=7), Settings.choose(rules="japanese")
#: On 2x2, the last move brings back the position after the first.
CYCLE = "A1 B2 B1 A2 A1 B1 A1"


def carried(old, new, records):
    return list(Carrier(old, new, records).records())


def logged(book):
    return Folder.open(book).contents().records


@pytest.mark.parametrize(
    ("old", "new", "results"),
    [
        (NINE, SEVEN, {"W+0.5": "0", "B+1.5": "B+2", "W+R": "W+R", "W+": "W+", "?": "?"}),
        (SEVEN, NINE, {"0": "W+0.5", "B+2": "B+1.5", "B+T": "B+T"}),
        (NINE, Settings(komi=0.5, rules="cgos"), {"W+6.5": "B+0.5", "W+8.5": "W+1.5"}),
        (NINE, JAPANESE, {"W+0.5": "W+", "B+1.5": "B+", "W+R": "W+R"}),
        (SEVEN, JAPANESE, {"0": "0"}),
        (JAPANESE, Settings(komi=5.5), {"W+0.5": "B+", "W+2.5": "W+"}),
        (Settings(komi=0.5, handicap=2), Settings(9, 0.5, "cgos", 2), {"W+1.5": "B+0.5"}),
    ],
)
def test_results_with_a_margin_are_rescored(old, new, results):
    rescoring = Rescoring(old, new)
    assert {each: rescoring.game(Played("", (), each)).result for each in results} == results


@pytest.mark.parametrize("handicap", [0, 2, 4])
def test_the_shift_between_area_and_territory_is_the_mean_of_the_two_endings(handicap):
    area, territory = Settings(13, 3.5, "chinese", handicap), Settings(13, 1, "japanese", handicap)
    white, black = ([f"{column}{row}" for row in range(1, 14)] for column in "BC")
    pairs = zip(white, black, strict=True) if handicap else zip(black, white, strict=True)
    moves = line(" ".join(move for pair in pairs for move in pair), area)
    gains = [
        black_lead(territory.game(each), 1, handicap) - black_lead(area.game(each), 3.5, handicap)
        for each in (moves, moves[:-1])
    ]
    assert Rescoring(area, territory).shift == sum(gains) / 2


def test_a_draw_by_a_cycle_and_a_game_of_another_komi_keep_their_results():
    old, new = Settings(2, 0, "japanese"), Settings(2, 1, "japanese")
    moves = line(CYCLE + CYCLE[2:], old)
    assert Rescoring(old, new).game(Played("", moves, "0")).result == "0"
    assert Rescoring(old, new).game(Played("", moves[:4], "0")).result == "W+1"
    imported = [Played("", (), "W+0.5", details=(("KM", komi),)) for komi in ("7.5", "6.5", "")]
    games = list(map(Rescoring(NINE, SEVEN).game, imported))
    assert games == [Played("", (), "0", details=(("KM", "7"),)), *imported[1:]]


def test_values_move_for_the_player_to_move():
    def shifted(moves, settings=NINE, **values):
        rescoring = Rescoring(settings, Settings(komi=2.5, handicap=settings.handicap))
        opinion = rescoring.opinion(Opinion("", line(moves), "advisor", {}, **values))
        return opinion.score, opinion.win_rate

    assert shifted("", score=-1, win_rate=0.4) == (4, None)
    assert shifted("E5", score=1, win_rate=0.6) == (-4, None)
    assert shifted("", Settings(handicap=2), score=1) == (-4, None)
    assert shifted("E5", win_rate=0.5) == (None, 0.2689)
    assert shifted("E5") == (None, None)


@pytest.mark.parametrize("named", [True, False])
def test_old_games_are_a_prior_before_any_build(named):
    """Without a named engine the book is as in format 1."""
    engine = appointed("engine") if named else []
    author = {"source": engine[0].id} if named else {"black": "ours"}
    old, new = games_after("E5", 200, 0, **author), games_after("e5", 0, 16, **author)

    def weight_and_points(settings, records):
        return game_evidence(MemoryStore(settings, records).find().tally(*line("E5")))

    assert weight_and_points(NINE, [*engine, *old, *new]) == pytest.approx((216, 200), abs=0.01)
    prior = carried(NINE, SEVEN, [*engine, *old])
    weight, points = weight_and_points(SEVEN, prior)
    assert 0 < weight == points < 100
    assert weight_and_points(SEVEN, [*prior, *new]) == pytest.approx((weight + 16, points))


def test_what_the_new_rules_forbid_is_left_out():
    old, new = Settings(2, 0, "japanese"), Settings(2, 0, "chinese")
    cycle, weights = line(CYCLE, old), {0: 0.9, -1: 0.1}
    records = [
        Played("legal", cycle[:-1], "B+R"), Played("illegal", cycle, "B+R"),
        Steer("ban", cycle[:2], "ban", 1), Steer("pin", cycle, "pin", 2),
        Opinion("before", cycle[:-1], "advisor", weights), Opinion("after", cycle, "advisor", {}),
        Replies("some", cycle[:-1], (0, -1, 0), "x"), Replies("all", cycle[:-1], (0,), "x"),
        kinds.Proof("proof", (), 0), Opinion("rates", (), kinds.WIN_RATES, {0: 0.6}),
    ]  # fmt: skip
    carrier = Carrier(old, new, records)
    kept = {each.id: each for each in carrier.records() if not isinstance(each, kinds.Source)}
    assert list(kept) == ["legal", "ban", "before", "some"]
    assert (kept["before"].weights, kept["some"].answers) == ({-1: 0.1}, (-1,))
    assert (carrier.counts.illegal, carrier.counts.illegal_orders) == (4, 1)
    suicide = [Played("suicide", line("A1 A2 C3 B2 pass C1 B1", Settings(3)), "W+R")]
    tromp_taylor = Settings(3, rules="tromp-taylor")
    assert suicide[0] in carried(tromp_taylor, Settings(3, 7, "tromp-taylor"), suicide)
    assert suicide[0] not in carried(tromp_taylor, Settings(3), suicide)


def test_a_carried_book_is_sound_plays_at_once_and_leaves_the_old_one_alone(book, tmp_path):
    write_book(book, NINE, [*every_kind_of_record(), *random_opinions(NINE, 30)])
    run("pin", book, "E5", "C3")
    before, new = snapshot(book), tmp_path / "deeper" / "new"
    found = run_json("carry", book, new, "--rules", "cgos")
    assert (found["komi"], found["shift"], found["games"], found["values"]) == (7, 0.5, 7, 31)
    assert snapshot(book) == before
    assert [path.name for path in new.parent.iterdir()] == ["new"]
    assert assert_sound(new) == 7
    counts = run_json("diff", book, new)["counts"]
    assert counts["unchanged"] == sum(counts.values()) > 5
    assert run("ban", new, "--list").stdout == run("ban", book, "--list").stdout != ""
    standings = [(s["role"], s["games"], s["standing"]) for s in run_json("sources", new)]
    assert standings[:2] == [("engine", 1, "prior"), ("engine", 0, "current")]


def test_a_build_asks_afresh_and_books_carried_twice_merge_without_doubles(book, tmp_path):
    engine, opponent = valuer(), valuer("--name", "other")
    run("build", engine, opponent, book, "--games", 4, "--seed", 1)
    first, second, by_way, via = (tmp_path / name for name in ("first", "second", "way", "via"))
    for new in (first, second):
        run("carry", book, new, "--komi", 7)
    assert logged(first) == logged(second)
    run("carry", book, by_way, "--komi", 5.5)
    run("carry", by_way, via, "--komi", 7)
    assert logged(via).keys() == logged(first).keys()

    said = run("build", engine, opponent, first, "--games", 2, "--seed", 1).stderr
    assert "different engine" not in said
    run("extend", engine, second, "--positions", 2)
    run("merge", second, via, first)
    assert assert_sound(first) == 6
    sources = {(s["role"], "komi 7.5" in s["label"]): s for s in run_json("sources", first)}
    assert [sources["engine", old]["games"] for old in (True, False)] == [4, 2]
    assert sources["engine", True]["standing"] == "prior"
    for fresh in (first, second):
        assert run_json("show", fresh)["advice"]["source"] == sources["advisor", False]["id"]


def test_a_retired_source_stays_retired():
    engine, advisor = appointed("engine"), appointed("advisor", serial=2)
    retire = kinds.Decision("retire", advisor[0].id, "retire", 3)
    records = carried(NINE, SEVEN, [*engine, *advisor, retire, *random_opinions(NINE, 20)])
    book = MemoryStore(SEVEN, records).book
    assert not book.find(SEVEN.start).advice
    assert book.weighting.sources.decide((Action.RESTORE, advisor[0].id))[0].serial == 1


def test_a_format_1_book_is_carried_without_being_upgraded(book, tmp_path):
    shutil.copytree(next(DATA.glob("format-1/**/book.json")).parent, book)
    before = snapshot(book)
    run("carry", book, tmp_path / "new", "--rules", "japanese")
    assert assert_sound(tmp_path / "new") == run_json("check", book)["games"] > 0
    assert snapshot(book) == before


def test_refusals_and_an_interruption_leave_nothing_behind(book, tmp_path):
    write_book(book, NINE, games_after("E5", 3, 3))
    nogo, new = write_book(tmp_path / "nogo", Settings.choose(rules="nogo"), []), tmp_path / "new"
    before = snapshot(tmp_path)
    for *arguments, message in [
        (book, new, "--rules", "nogo", "only a Go book"),
        (nogo, new, "--rules", "chinese", "only a Go book"),
        (book, new, "--komi", 7.5, "give another --komi"),
        (book, new, "--komi", 99, "larger than the board"),
        (book, new, "--komi", "nan", "komi must be"),
        (book, nogo, "--komi", 7, "exists already"),
        (book, book / "new", "--komi", 7, "must be outside"),
        (new, tmp_path / "other", "--komi", 7, "there is no book"),
    ]:
        assert message in run("carry", *arguments, status=1).stderr

    def stop_once_written():
        is_written = any(log.stat().st_size for log in tmp_path.glob(".carry-*/book/games/*"))
        # After one signal the command restores the default handler, so a second would kill.
        if is_written and signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(StoppedError), on_tick(stop_once_written):
        in_process("carry", book, new, "--komi", 7)
    assert snapshot(tmp_path) == before


def test_the_error_for_another_komi_names_carry(book):
    write_book(book, NINE, [])
    for option, value, named in [
        ("--komi", 7, True), ("--rules", "cgos", True), ("--rules", "nogo", False),
        ("--size", 5, False),
    ]:  # fmt: skip
        said = run("build", "builtin", "builtin", book, option, value, status=1).stderr
        assert ("`autobook carry`" in said) == named


def test_real_games_after_a_carry_belong_to_the_first_engine_that_builds(book, tmp_path):
    new = tmp_path / "new"
    run("import", saved(tmp_path / "1.sgf", sgf("E5 C3", "W+R")), book, "--as-engine", "us")
    run("carry", book, new, "--komi", 7)
    later = saved(tmp_path / "2.sgf", *[sgf("E4 C3", "W+R", settings=SEVEN)] * 2)
    run("import", later, new, "--as-engine", "us")
    said = run("build", valuer(), valuer(), new, "--games", 3, "--prepare", 0).stderr
    assert "different engine" not in said
    engines = [s for s in run_json("sources", new) if s["role"] == "engine"]
    standings = [(s["games"], s["standing"]) for s in engines]
    assert standings == [(3, "current"), (2, "current"), (1, "prior")]
