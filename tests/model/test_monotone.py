"""Evidence is monotone, whatever else the book holds, and its order does not matter."""

from random import Random

import pytest

from autobook.book.records import ADVISOR, ENGINE, FBOOK, Opinion, Played, Replies, fresh_id
from autobook.book.settings import Settings
from autobook.go.grid import BLACK, WHITE
from tests.memory import SOURCE, advised_book, valued
from tests.programs import katago
from tests.support import appointed, line, random_line, run, run_json

SETTINGS = Settings(size=5, depth=6)
FORMER, PRESENT = appointed("engine", "1", serial=2), appointed("engine", "2", serial=3)
KINDS = {
    "sparring": {"source": PRESENT[0].id},
    "real": {"source": PRESENT[0].id, "real": True},
    "former": {"source": FORMER[0].id},
    "imported": {"engine": None},
}
ADVICE, SAFETIES = ("values", "ranking", "none"), (0, 0.3, 1)
#: So few points make lines share their first moves, and transpose.
AMONG = 5
ROUNDING = 1e-9


def game(rng, kind, side, winner):
    moves = random_line(SETTINGS, rng, rng.randrange(2, 8), among=AMONG)
    forced = tuple(range(rng.randrange(3)))
    fields = {"engine": side, "forced": forced} | KINDS[kind]
    return Played(fresh_id(), moves, ("B+R", "W+R", "0", "?")[winner], **fields)


def random_records(rng, advice):
    records = [*FORMER, *PRESENT]
    for _ in range(rng.choice([3, 12, 30])):
        moves = random_line(SETTINGS, rng, rng.randrange(5), among=AMONG)
        legal = [*filter(SETTINGS.game(moves).allows, SETTINGS.grid.points)][:AMONG]
        weights = {move: rng.random() ** 3 + 0.001 for move in rng.sample(legal, 3)}
        if advice != "none":
            lead = rng.gauss(0, 4) if advice == "values" else None
            fields = {"score": lead, "effort": rng.choice([1, 4, 100])}
            records.append(Opinion(fresh_id(), moves, ADVISOR, weights, SOURCE.id, **fields))
            records.append(Replies(fresh_id(), moves, tuple(rng.choices(legal, k=3)), "opponent"))
        if rng.random() < 0.2:
            records.append(Opinion(fresh_id(), moves, rng.choice([ENGINE, FBOOK]), {legal[0]: 1}))
    for _ in range(rng.choice([0, 5, 30])):
        records.append(game(rng, rng.choice([*KINDS]), rng.randrange(2), rng.randrange(4)))
    return records


def standing(store, moves):
    """The last move's two values, and at each safety whether it is played, and played most."""
    found, position = store.estimate(moves), SETTINGS.position(moves[:-1])
    played = []
    for safety in SAFETIES:
        chosen = [*map(position.identify, store.choice(moves[:-1], safety=safety).moves)]
        played += [position.identify(moves[-1]) in each for each in (chosen, chosen[:1])]
    return found.value, found.best_play, played


def changes(kind, advice, *, won):
    """For each move that the engine made in one more game: its standing before, and after."""
    for seed in range(8):
        rng = Random(f"{kind} {advice} {won} {seed}")
        store = advised_book(random_records(rng, advice), SETTINGS)
        for side in (BLACK, WHITE) * 3:
            played = game(rng, kind, side, side if won else 1 - side)
            ends = range(side + 1, min(len(played.moves), SETTINGS.depth) + 1, 2)
            lines = [played.moves[:end] for end in ends]
            before = [standing(store, moves) for moves in lines]
            store.add([played])
            for moves, old in zip(lines, before, strict=True):
                yield old, standing(store, moves), f"seed {seed}: {SETTINGS.grid.spell(moves)}"


@pytest.mark.parametrize("advice", ADVICE)
@pytest.mark.parametrize("kind", KINDS)
def test_a_loss_never_raises_a_move_nor_makes_it_the_books(kind, advice):
    fell = 0
    for before, after, where in changes(kind, advice, won=False):
        assert after[0] <= before[0] + ROUNDING, where
        assert after[1] <= before[1] + ROUNDING, where
        assert all(was or not now for was, now in zip(before[2], after[2], strict=True)), where
        fell += after[0] < before[0]
    assert fell > 30


@pytest.mark.parametrize("advice", ADVICE)
@pytest.mark.parametrize("kind", KINDS)
def test_a_win_never_lowers_a_move(kind, advice):
    rose = 0
    for before, after, where in changes(kind, advice, won=True):
        assert after[0] >= before[0] - ROUNDING, where
        assert after[1] >= before[1] - ROUNDING, where
        rose += after[0] > before[0]
    assert rose > 30


def test_a_lost_game_that_transposes_does_not_promote_its_move():
    store = advised_book([valued("E5 C3", 0, F6=1), valued("G7 C3 E5", -8, F6=1)])
    before = store.estimate(line("E5 C3 G7")).value
    store.add([Played("lost", line("E5 C3 G7 F6"), "W+R", engine=BLACK, real=True)])
    assert store.estimate(line("E5 C3 G7")).value < before
    assert store.plays("E5 C3") == "F6"


def test_a_game_may_come_before_the_declaration_of_its_engine():
    records = [Played("early", line("E5"), "B+R", engine=BLACK, source=FORMER[0].id)]
    store = advised_book(records)
    store.add([*PRESENT])
    store.add([*FORMER])
    assert store.book.rows == advised_book([*records, *PRESENT, *FORMER]).book.rows


@pytest.mark.parametrize("advice", ADVICE)
def test_the_order_of_the_evidence_does_not_matter(advice):
    for seed in range(5):
        rng = Random(seed)
        records = random_records(rng, advice)
        expected, store = advised_book(records, SETTINGS), advised_book(FORMER[:1], SETTINGS)
        for record in rng.sample(records, len(records)):
            store.add([record])
        assert store.book.rows == expected.book.rows
        for safety in SAFETIES:
            assert [*store.export(safety=safety)] == [*expected.export(safety=safety)]


@pytest.mark.parametrize("prepared", [True, False])
@pytest.mark.parametrize("kind", KINDS)
def test_two_losses_with_a1_do_not_make_it_the_books_move(kind, prepared):
    store = advised_book([*FORMER, *PRESENT, *[valued("", -3, E5=0.6, D4=0.4)] * prepared])
    before = store.plays()
    for moves in ("A1 E5 C3", "A1 D4 F6"):
        store.add([Played(moves, line(moves), "W+R", **{"engine": BLACK} | KINDS[kind])])
        assert {store.plays(safety=safety) for safety in SAFETIES} == {before} != {"A1"}


def test_a_real_loss_does_not_promote_d4_in_a_networks_book(book, tmp_path):
    def d4():
        shown = run_json("show", book)
        return shown["pick"] == "D4", next(m["value"] for m in shown["moves"] if m["move"] == "D4")

    run("extend", katago(), book, "--trust", "--rules", "cgos", "--positions", 100, "--seed", 1)
    was_picked, value = d4()
    lost = tmp_path / "lost.sgf"
    lost.write_text("(;SZ[9]KM[7]PB[mybot]PW[rival]RE[W+R];B[df];W[bb];B[fd];W[gf])")
    run("import", lost, book, "--as-engine", "mybot")
    is_picked, lower = d4()
    assert lower < value
    assert was_picked or not is_picked
