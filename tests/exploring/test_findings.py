"""An audit's findings and a build's progress, on the page."""

import json
import math
import re

import pytest

from autobook.book.records import Milestone
from autobook.exploring.charts import preparation_charts
from autobook.reading.books import reading
from tests.exploring.support import AUDIT, RISKY, page_of
from tests.support import NINE, run, valuer, write_book


def test_findings_are_marked_in_any_orientation_and_stepped_through(phone, book, tmp_path):
    # PowerShell saves a command's output as UTF-16.
    (audit := tmp_path / "audit.json").write_text(json.dumps(AUDIT), encoding="utf-16")
    url = page_of(write_book(book, NINE, RISKY), safety=0, audit=audit)
    assert phone.open(url)["verdict"].startswith("The book plays C3")
    assert phone.tour(["#E5"])[0]["findings"] == []
    assert phone.click("#next-finding")["findings"] == [
        "1 of 2: mistake The book's G7 loses 5.0 points (3.5 to 6.5). The audit's advisor prefers "
        "E5. The refutation is E5 C3. It comes up in 25.0% of games."
    ]
    assert phone.page.locator("tr[data-move=C3] .found").text_content() == "mistake"
    assert phone.click("#next-finding")["address"] == "#G7-E5-C3"
    assert phone.page.locator("#board .found").count() == 1
    (turned,) = phone.tour(["#C7-E5-G3"])[0]["findings"]
    # The position has four mirror images of the move.
    assert re.search("no answer to (F7.* D4|C4.* F6|D3.* F6|G6.* D4)", turned)
    assert phone.click("#previous-finding")["address"] == "#start"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mistakes: 3", "is not what `autobook audit --json` prints"),
        ('{"mistakes": []}', "`holes`"),
        (json.dumps(AUDIT | {"settings": {"size": 13}}), "is for size 13, but the book has 9"),
        (json.dumps(AUDIT | {"holes": [{"line": ["E5"], "move": "E5"}]}), "hole 1: move 2 is"),
    ],
)
def test_a_wrong_audit_is_refused(book, tmp_path, text, words):
    (audit := tmp_path / "audit.json").write_text(text)
    write_book(book, NINE, RISKY)
    assert words in run("serve", book, "--port", 0, "--audit", audit, status=1).stderr


def test_build_time_leaves_out_pauses_and_counts_parallel_runs_once():
    times = [(110, 10), (120, 10), (125, 20), (9000, 5), (9001, math.nan)]
    milestones = [Milestone(str(at), at, spent, 1, 0.6, 0.4, 2.0) for at, spent in times]
    value, best_play, reach = preparation_charts(reversed(milestones))
    assert value.points == [(10, 0.6), (20, 0.6), (25, 0.6), (30, 0.6)]
    assert (best_play.points[0], reach.points[0]) == ((10, 0.4), (10, 2.0))


def test_preparing_logs_milestones(book):
    run("extend", valuer(), book, "--positions", 5, "--trust")
    with reading(book) as reader:
        first = min(
            (r for r in reader.records("") if isinstance(r, Milestone)), key=lambda r: r.time
        )
    assert first.values > 0 < first.best_play < first.value < 1
