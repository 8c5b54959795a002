import threading
from pathlib import Path

from autobook.book.repertoire import Entry, Repertoire
from autobook.model.playing import Chooser
from autobook.options.groups import PlayingOptions
from autobook.play.lineup import EngineSpecs
from autobook.reading.books import reading
from autobook.runs import rival
from autobook.runs.state import Stopwatch
from tests.support import NINE, line, run, valuer


def test_an_engine_that_gives_values_prepares_its_own_rival(monkeypatch):
    prepare = rival.prepare_counter_book

    def briefly(path, specs, options, target, most_positions, **keywords):
        return prepare(path, specs, options, target, most_positions or 20, **keywords)

    monkeypatch.setattr(rival, "prepare_counter_book", briefly)
    monkeypatch.setattr(rival, "MOST_RIVAL_GAMES", 4)
    control, booked = rival.face_rival(
        Path("rival"), EngineSpecs(NINE, (valuer(),), 60), PlayingOptions(seed=1),
        {0.5: Repertoire(NINE, [Entry((), line("E5"))])}, Stopwatch(threading.Event()), 3600,
        tick=lambda: None,
    )  # fmt: skip
    assert (control.safety, control.performance.book_moves) == (None, 0)
    assert (booked.safety, booked.performance.book_moves) == (0.5, 0.5)
    assert control.positions == booked.positions == 20


def test_varying_costs_something_against_known_opponents():
    run("extend", valuer(), "book", "--trust", "--positions", 40, "--seed", 1)
    with reading(Path("book")) as book:
        boldest, safest = (rival.cost_of_safety(Chooser(book, safety=each)) for each in (0, 1))
    assert 0 == boldest < safest < 0.5
