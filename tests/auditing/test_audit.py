"""In the valuer's game each stone has a fixed worth, so every move's true loss is known."""

import json
import re
import shutil
import signal
import sys
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from sgfmill import sgf

import autobook
from autobook.auditing.findings import conclude
from autobook.auditing.inquiry import Inquiry
from autobook.auditing.mending import corrected_file
from autobook.auditing.report import as_text
from autobook.auditing.survey import Looks, Subject
from autobook.book.repertoire import Entry, Repertoire
from autobook.formats import fbook
from autobook.go.grid import BLACK
from autobook.model.stats import Advice
from tests.support import (
    NINE,
    ROOT,
    assert_sound,
    command_of,
    fake,
    line,
    posix_only,
    run,
    run_json,
    snapshot,
    start,
    valuer,
    wait_for,
)

WORTH = [Random(min(each)).uniform(0, 3) for each in zip(*NINE.grid.symmetries, strict=True)]
RANKED = sorted(NINE.grid.points, key=lambda point: -WORTH[point])
NAMES = [NINE.grid.names[point] for point in RANKED]
BEST, SECOND, THIRD, WORST = *NAMES[:3], NAMES[-1]
#: It loses a little, but less than the tolerance.
SOUND = next(NINE.grid.names[p] for p in RANKED if 0.3 < WORTH[RANKED[0]] - WORTH[p] < 0.9)
LOSS = WORTH[RANKED[0]] - WORTH[RANKED[-1]]
#: The last row lies beyond a gap.
ROWS = [
    "# by hand",
    "13 | K10",
    f"9 | {SOUND}",
    f"9 {SOUND} {BEST} | {WORST} # doubtful",
    f"9 {BEST} | {SECOND}",
    f"9 E5 E6 E4 | {NAMES[-2]}",
]


def audit(book, *options):
    return run_json("audit", book, "--advisor", valuer(), *options)


def found(report):
    return [(" ".join(each["line"]), each["move"]) for each in report["mistakes"]]


@pytest.fixture
def book():
    Path("old.fbook").write_bytes("\r\n".join(ROWS).encode())
    return Path("old.fbook")


def test_blunders_are_found_and_mended_and_sound_moves_stay(book):
    before = book.read_bytes()
    report = audit(book, "--mend", "new.fbook", "--sgf", "found.sgf")
    assert found(report) == [(f"{SOUND} {BEST}", WORST), ("E5 E6 E4", NAMES[-2])]
    first = report["mistakes"][0]
    assert first["loss"] == pytest.approx(LOSS, abs=0.02)
    assert 1 < first["loss_interval"][0] < LOSS < first["loss_interval"][1]
    assert first["better"] in NAMES[:8]
    assert len(first["refutation"]) == 5
    assert 1 > first["chance"] > report["mistakes"][1]["chance"] > 0
    assert (report["moves"], report["whole_book"], report["coverage"]) == (4, True, 1)
    assert all(WORST not in hole["line"] for hole in report["holes"])
    black, white = report["attacks"]
    assert black["lines"][0]["line"][:3] == [SOUND, BEST, WORST]
    assert black["lead"] < white["lead"] - 2

    assert book.read_bytes() == before
    rows = Path("new.fbook").read_bytes().decode().split("\r\n")
    assert rows[:5] == [*ROWS[:3], f"9 {SOUND} {BEST} | {first['better']} # doubtful", ROWS[4]]
    counts = run_json("diff", book, "new.fbook", "--size", 9)["counts"]
    assert counts == {"changed": 2, "added": len(report["holes"]), "dropped": 0, "unchanged": 2}
    assert counts["added"]
    assert found(audit("new.fbook", "--out", "old.fbook.audit")) == []

    game = sgf.Sgf_game.from_bytes(Path("found.sgf").read_bytes())
    assert f"Mistake 1: {WORST} loses {LOSS:.1f}" in game.get_main_sequence()[3].get("C")
    text = run("audit", book, "--advisor", valuer(), "--limit", 1).stdout
    assert "in points" in text
    assert "Mistakes, the costliest first: 2, the first 1" in text


def test_a_bookdir_changes_only_when_it_is_mended():
    Path("old.fbook").write_text(f"9 | {WORST}\n9 {BEST} | {SECOND}\n")
    run("import", "old.fbook", "book")
    before = snapshot(Path("book"))
    run("export", "book", "--format", "pack", "-o", "book.pack")
    [mistake] = autobook.audit("book.pack", valuer(), mend="copy.fbook").mistakes
    assert found(audit("book")) == [("", mistake.move)]
    assert snapshot(Path("book")) == before
    shutil.copytree("book", "pinned")
    audit("book", "--mend", "book")
    assert_sound(Path("book"))
    for books in (("book.audit/before-mending.fbook", "book"), ("book.pack", "copy.fbook")):
        changed = run_json("diff", *books)["changed"]
        assert [each["new"] in NAMES[:8] for each in changed if not each["line"]] == [True]
    run("pin", "pinned", WORST)
    assert "is pinned" in run("audit", "pinned", "--advisor", valuer(), "--mend", "pinned").stderr


def test_the_rival_is_measured_beside_a_control(book):
    engine = valuer("--name", "weak", "--choices", 81, "--no-values")
    options = "--engine", engine, "--rival-positions", 30, "--games", 6, "--seed", 1
    report = audit(book, *options)
    rival = report["rival"]
    assert (rival["with_book"]["games"], rival["control"]["games"]) == (6, 6)
    assert rival["with_book"]["book_moves"] > 0 == rival["control"]["book_moves"]
    assert rival["control_positions"] == rival["positions"] == 30
    own = [hole for hole in report["holes"] if hole["kind"] == "engine"]
    assert own
    assert all(NAMES.index(hole["move"]) > 30 and hole["loss"] > 1 for hole in own)
    again = audit(book, *options)
    assert again | {"rival": None} == report | {"rival": None}
    assert again["rival"]["positions"] == 30
    text = as_text(
        autobook.audit(book, valuer(), engine=engine, rival_positions=30, games=2, seconds=1), 1
    )
    assert "counter-book of 30 positions" in text
    assert "The book's worth" in text


@posix_only
def test_a_killed_audit_resumes_without_asking_again(book):
    advisor, log = valuer("--log", "asked"), Path("asked")
    process = start("audit", book, "--advisor", advisor)
    wait_for(lambda: log.exists() and len(log.read_text().split()) > 60)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    before = len(log.read_text().split())
    report = json.loads(run("audit", book, "--advisor", advisor, "--json").stdout)
    assert len(found(report)) == 2
    assert len(log.read_text().split()) - before < report["values"] - 20


def test_an_advisor_that_dies_in_one_position_leaves_only_that_unchecked():
    Path("dying.py").write_text(
        "import runpy, sys\n"
        f"sys.stdin = (sys.exit(3) if ' {SOUND}' in each else each for each in sys.stdin)\n"
        f"runpy.run_path({str(ROOT / 'tests/fakes/valuer.py')!r})\n"
    )
    Path("old.fbook").write_text(f"9 | {WORST}\n9 {BEST} | {SOUND}\n")
    report = run_json("audit", "old.fbook", "--advisor", command_of(sys.executable, "dying.py"))
    assert (found(report), report["moves"], report["whole_book"]) == ([("", WORST)], 1, False)


def test_an_engine_that_is_added_to_a_finished_audit_is_asked_for_its_moves(book):
    audit(book)
    times = Path(f"{book}.audit/audit.json")
    times.write_text(re.sub(r"\d+\.\d+(?=[,}\s])", "1e6", times.read_text()))
    engine = "--engine", valuer("--no-values", "--choices", 70), "--rival-positions", 2
    assert any(hole["kind"] == "engine" for hole in audit(book, *engine, "--games", 2)["holes"])


@pytest.mark.parametrize("handicap", [0, 2])
def test_mending_nothing_changes_nothing(handicap):
    run(
        "extend",
        valuer(),
        "made",
        "--trust",
        "--positions",
        60,
        "--handicap",
        handicap,
        "--seed",
        1,
    )
    audit("made", "--tolerance", 50, "--time", 1, "--mend", "mended.fbook")
    counts = run_json("diff", "made", "mended.fbook")["counts"]
    assert (counts["changed"], counts["dropped"], counts["unchanged"] > 5) == (0, 0, True)
    audit("made", "--tolerance", 50, "--time", 1, "--mend", "made")
    before = Path("made.audit/before-mending.fbook").read_text()
    assert f"\n{'9/2' if handicap else '9'} | " in f"\n{before}"
    assert set(before.splitlines()) <= set(Path("mended.fbook").read_text().splitlines())


def test_a_mended_fbook_keeps_its_dialect():
    book = Repertoire(NINE, [Entry(line("C4"), line("A1 F6"))])
    mistake = SimpleNamespace(line=("C4",), move="A1", better="G5")
    hole = SimpleNamespace(position=("B3",), answer="E5")
    result = SimpleNamespace(settings=NINE, mistakes=[mistake], holes=[hole])
    mended = Repertoire(NINE, [Entry(line("C4"), line("G5 F6")), Entry(line("B3"), line("E5"))])
    for dialect in (fbook.for_pachi, fbook.for_fuego):
        text = corrected_file(dialect(book).encode(), book, result).decode()
        assert sorted(text.splitlines()) == sorted(dialect(mended).splitlines())


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ((), 2, "needs --advisor"),
        (("--advisor", "no-such-advisor"), 1, "no-such-advisor"),
        (("--advisor", fake()), 1, "gives no win rates or scores"),
        (("--advisor", valuer(), "--mend", "old.fbook"), 1, "it is the input"),
        (("--advisor", valuer(), "--sgf", "nowhere/found.sgf"), 1, "its folder does not exist"),
        (("--advisor", valuer(), "--out", "."), 1, "holds other files"),
    ],
)
def test_refusals_leave_nothing_behind(book, options, status, message):
    assert message in run("audit", book, *options, status=status).stderr
    assert [each.name for each in Path().iterdir()] == [book.name]


def noisy_audit(entries, budget):
    """A value errs by 1 point at one visit, and by less with the fourth root of the effort."""
    book, looks, rng = Repertoire(NINE, entries), Looks(), Random(1)
    inquiry = Inquiry(Subject(book), looks, 1.0, has_engine=False)
    while budget > 0:
        for place, effort in inquiry.questions(min(budget, 64)):
            position, budget = place.here.position, budget - effort
            lead = 2 * sum(WORTH[m] * (-1) ** ply for ply, m in enumerate(place.line))
            lead = lead if position.to_move == BLACK else 6 - lead
            free = [point for point in RANKED[:20] if point not in place.line]
            weights = place.here.pooled({point: rng.random() for point in free})
            noisy = lead + rng.gauss(0, effort**-0.25)
            looks.add(place.here.key, effort, Advice(weights, None, noisy, effort))
    return conclude(inquiry, "noisy")


def test_noise_is_no_mistake_and_a_short_audit_says_what_it_covered():
    rng, entries = Random(2), {}
    while len(entries) < 150:
        *moves, move = rng.sample(RANKED[:16], rng.randrange(2, 7))
        entries[NINE.position(tuple(moves)).key] = Entry(tuple(moves), (move,))
    entries = list(entries.values())
    entries[:5] = [Entry(entry.line, (RANKED[-1],)) for entry in entries[:5]]
    result = noisy_audit(entries, 12_000)
    assert [each.move for each in result.mistakes] == [WORST] * 5
    short = noisy_audit(entries, 80)
    assert (short.mistakes, short.whole_book) == ((), False)
    assert 0 < short.coverage < 1
