"""Whole runs on a simulated clock, with builds and matches that only let its time pass."""

import contextlib
import json
import shutil
import threading
from collections import defaultdict
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

import autobook
from autobook.book.analysis import Identity
from autobook.book.records import Steer
from autobook.book.repertoire import Entry, Repertoire
from autobook.errors import AutobookError, StoppedError
from autobook.matches.running import MatchProgress
from autobook.model import DEFAULT_SAFETY
from autobook.play.lineup import Roster
from autobook.runs import exports
from autobook.runs.budget import ENOUGH_GAMES
from autobook.runs.result import RunVerdict
from autobook.runs.state import RunFolder
from autobook.runs.text import result_text, tryout_text
from tests.runs.support import match_result
from tests.support import NINE, games_after, line, listening, program, run, write_book

HOUR, START_SECONDS = 3600, 8
NAME = '</title><img src=x onerror=alert(1)> "q" &amp; {x}' + "long" * 20


class Night:
    def __init__(self, monkeypatch):
        self.now = self.building = 0.0
        self.game_seconds, self.with_book, self.without, self.distinct = 10.0, 0.7, 0.5, 10**9
        self.learns, self.stop_at, self.slow_from = True, None, None
        self.folders, self.rng, self.said = defaultdict(list), Random(1), []
        self.configure('command = "a"')
        self.fingerprint, self.recompiled_at, self.stronger_from = "first", None, None
        monkeypatch.setattr("autobook.runs.state.time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr("autobook.runs.run.Sitting._start_engines", self._start_engines)
        monkeypatch.setattr("autobook.runs.run.run_match", self._match)
        monkeypatch.setattr("autobook.runs.run.run_build", self._build)
        monkeypatch.setattr("autobook.runs.rival.prepare_counter_book", self._counter_book)
        monkeypatch.setattr("autobook.runs.rival.play_rival", self._rival_games)
        #: The scores against the counter-books, in their order. None is a run with no values.
        self.against_rival = None

    def configure(self, engine, book="book"):
        opponents = '[[opponents]]\ncommand = "b"\n[[test_opponents]]\ncommand = "c"'
        Path("autobook.toml").write_text(f"book = '{book}'\n[engine]\n{engine}\n{opponents}\n")

    def _start_engines(self, _):
        if self.recompiled_at is not None and self.now > self.recompiled_at:
            self.fingerprint = "second"
        players = [Identity(NAME, "1", label, fingerprint=self.fingerprint) for label in "abc"]
        return Roster(players, Identity("advisor", "1", "", bool(self.against_rival)), []), 1

    def _pass(self, seconds):
        self.now += seconds
        if self.stop_at is not None and self.now > self.stop_at:
            self.stop_at = None
            self.stop.set()
            raise StoppedError("stopped")

    def _match(self, players, options, *, book, on_progress, stop, **_):
        self._pass(START_SECONDS)
        games = self.folders[options.out]
        planned = options.games * (1 + options.baseline)
        on_progress(MatchProgress(options.out, NINE, len(games), planned, None))
        while len(games) < planned and not stop.is_set():
            slow = self.slow_from is not None and self.now > self.slow_from
            self._pass(self.game_seconds * (1.5 if slow else 1))
            if self.now >= self.deadline:
                assert stop.wait(30)
                break
            if self.stronger_from is not None and self.now > self.stronger_from:
                self.with_book = self.without = 0.9
            chance = self.with_book if book and len(games) % 2 == 0 else self.without
            won = self.rng.random() < chance
            games.append((self.rng.randrange(self.distinct), float(won)))
            on_progress(MatchProgress(options.out, NINE, len(games), planned, None))
        return match_result(games, options.games, options.baseline)

    def _build(self, players, path, options, *, on_progress, **_):
        assert [each.command for each in players[1:]] == ["b"]
        if self.learns and not path.exists():
            pin = Steer("pin", line("E5"), "pin", 1)
            write_book(path, NINE, [pin, *games_after("E5", 4, 1, forced=(0,))])
        result = SimpleNamespace(played=0, games=0, book_moves=None, proven=None)
        for _ in range(10):
            self._pass(options.seconds / 10)
            self.building += options.seconds / 10
            on_progress(result)
        return result

    def _counter_book(self, path, specs, options, target, most_positions, **_):
        self._pass(600)
        return most_positions or 1000

    def _rival_games(self, *_, **__):
        self._pass(300)
        if isinstance(score := self.against_rival.pop(0), Exception):
            raise score
        return match_result([(n, float(n < 200 * score)) for n in range(200)]).performance

    def run(self, hours, *, late=0, **options):
        self.stop, self.deadline = threading.Event(), self.now + (hours + late) * HOUR - 30
        with listening(self.said.append):
            return autobook.run(seconds=hours * HOUR, stop=self.stop, **options)


@pytest.fixture
def night(monkeypatch):
    return Night(monkeypatch)


@pytest.mark.parametrize(("game_seconds", "least_building"), [(2, 0.7), (15, 0.55), (200, 0.5)])
def test_most_of_a_night_builds_and_it_ends_in_time(night, game_seconds, least_building):
    night.game_seconds = game_seconds
    result = night.run(8)
    assert 0.95 * 8 * HOUR < night.now <= 8 * HOUR
    assert night.building > least_building * 8 * HOUR
    assert (result.final.gain.after.games >= ENOUGH_GAMES) == (game_seconds < 200)
    assert ("may miss" in tryout_text(result.tryout)) == (game_seconds == 200)


def test_each_measurement_has_as_many_games_without_the_book(night):
    result = night.run(8)
    assert (result.verdict, len(result.measurements)) == (RunVerdict.GAIN, 4)
    assert all(each.gain.after.games == each.gain.before.games for each in result.measurements)


def test_a_machine_that_slows_down_still_measures_every_opponent_in_time(night):
    night.slow_from = 6.3 * HOUR
    result = night.run(8)
    assert night.now <= 8 * HOUR
    assert min(each.gain.after.games for each in result.opponents) > 50


@pytest.mark.parametrize("hour", [0.01, 0.85, 4, 7.7])
def test_it_resumes_from_any_point_and_counts_the_time_spent(night, hour):
    night.stop_at = hour * HOUR
    with pytest.raises(StoppedError):
        night.run(8)
    night.now += 100 * HOUR
    result = night.run(8)
    assert 7.6 * HOUR < night.now - 100 * HOUR <= 8 * HOUR
    assert (result.verdict, len(result.measurements)) == (RunVerdict.GAIN, 4)


def test_a_finished_run_plays_on_only_with_more_time_or_other_engines(night):
    first, ended = night.run(4), night.now
    assert (night.run(4).final, night.now) == (first.final, ended)
    longer = night.run(8)
    assert 7.6 * HOUR < night.now <= 8 * HOUR
    assert first.final.built in [each.built for each in longer.measurements[:-1]]
    night.configure('command = "a"\nsetup = ["level 2"]')
    assert night.run(1).seconds <= HOUR
    assert any("new run" in each for each in night.said)


@pytest.mark.parametrize("earlier", ["finished", "interrupted"])
def test_a_change_that_no_fingerprint_shows_is_not_taken_for_a_gain(night, earlier):
    night.with_book = night.without = 0.1
    night.stop_at = 3 * HOUR if earlier == "interrupted" else None
    with pytest.raises(StoppedError) if night.stop_at else contextlib.nullcontext():
        night.run(4)
    night.with_book = night.without = 0.9
    result = night.run(6)
    assert result.final.gain.before.score.value == pytest.approx(0.9, abs=0.05)
    assert all(each.gain.elo.low < 50 for each in result.measurements)


@pytest.mark.parametrize("hour", [5, 7])
def test_a_hidden_change_during_a_run_is_not_taken_for_a_gain(night, hour):
    night.with_book, night.without, night.stronger_from = 0.1, 0.1, hour * HOUR
    assert abs(night.run(8).final.gain.score.value) < 0.1


def test_nothing_outlives_a_new_fingerprint(night):
    night.run(4)
    night.fingerprint, night.with_book, night.stop_at = "second", 0.3, night.now + HOUR
    with pytest.raises(StoppedError):
        night.run(4)
    assert not Path("book-run/report.html").exists()
    assert {each.gain.verdict for each in night.run(4).measurements} <= {"loss", "unclear"}


def test_an_engine_that_is_recompiled_during_a_run_gets_no_verdict(night):
    night.recompiled_at = 2 * HOUR
    with pytest.raises(AutobookError, match="an engine changed during the run"):
        night.run(4)
    night.recompiled_at, night.fingerprint = None, "first"
    night.run(4)
    assert any("new run" in each for each in night.said)


def test_slow_exports_do_not_take_the_time_of_the_final_games(night, monkeypatch):
    def slowly(*arguments):
        night.now += 2 * HOUR
        return exports.write_exports(*arguments)

    monkeypatch.setattr("autobook.runs.run.write_exports", slowly)
    result = night.run(8, late=2)
    assert result.final.gain.after.games >= 0.8 * 2 * result.tryout.budget.final_games
    assert any("to keep its final games" in each for each in night.said)


def test_a_finished_run_exports_the_book_as_it_is_now(night):
    first = night.run(4)
    assert "E5" in first.exports.fbook.read_text()
    run("ban", "book", "E5")
    again = night.run(4)
    assert again.final == first.final
    assert not any("| E5" in path.read_text() for path in Path("book-run").glob("*.fbook"))
    assert "book has changed since these games" in again.report.read_text()


def test_shared_files_hold_no_environment_value_or_home_folder(night, monkeypatch):
    home = Path.cwd()
    monkeypatch.setenv("HOME", str(home))
    engine = f"""
        command = 'env TOKEN=hunter22 {home}/bot --net {home}/net'
        label = "red\\u001b[31m"
        folder = '{home}/engines'
        environment.MODE = "swordfish"
        setup = ['load {home}/weights swordfish']
    """
    night.configure(engine, home / "book")
    result = night.run(1)
    state = Path("book-run/run.json").read_text()
    shared = result.report.read_text() + state + json.dumps(result.as_json())
    assert [word for word in ("hunter22", "swordfish", str(home), "\x1b") if word in shared] == []
    assert Path(result.as_json()["fbook"]).exists()
    assert "TOKEN=hunter22" in result_text(result)


def test_a_stopped_extension_does_not_cost_a_finished_run_its_report(night):
    report = night.run(1).report
    before, night.stop_at = report.read_text(), 3 * HOUR
    with pytest.raises(StoppedError):
        night.run(8)
    with pytest.raises(AutobookError, match="stopped during a longer --time"):
        night.run(1)
    assert report.read_text() == before
    assert night.run(8).verdict is RunVerdict.GAIN


def test_a_short_extension_resumes_from_late_in_its_building(night):
    night.run(4)
    night.stop_at = 4.3 * HOUR
    with pytest.raises(StoppedError):
        night.run(4.8)
    assert night.run(4.8).seconds > 4.6 * HOUR


def test_a_moved_project_resumes_and_another_safety_or_seed_starts_anew(night, monkeypatch):
    first, ended = night.run(1), night.now
    monkeypatch.chdir(shutil.copytree(".", "../moved"))
    assert (night.run(1).final, night.now) == (first.final, ended)
    for options in ({"safety": 1}, {"safety": 1, "seed": 2}):
        night.said.clear()
        night.run(1, **options)
        assert any("new run" in each for each in night.said)


def test_a_limit_that_is_already_spent_exports_and_claims_nothing(night):
    night.stop_at = 5 * HOUR
    with pytest.raises(StoppedError):
        night.run(8)
    stopped, result = night.now, night.run(1)
    assert (night.now, result.verdict, result.exports.fbook.exists()) == (
        stopped,
        RunVerdict.UNCLEAR,
        True,
    )
    assert "time ran out" in result_text(result)


@pytest.mark.parametrize(
    ("changes", "phrases"),
    [
        ({"with_book": 0.5}, ["add an [advisor]", "--time 32h"]),
        ({"with_book": 0.3}, ["the book loses"]),
        ({"learns": False}, ["no moves to play"]),
        ({"with_book": 1, "without": 1}, ["scores 100%; choose a stronger opponent"]),
        ({"distinct": 2}, ["too repetitive"]),
    ],
)
def test_with_no_gain_it_says_so_first_and_what_to_try(night, changes, phrases):
    vars(night).update(changes)
    result = night.run(8)
    page = result.report.read_text()
    assert "<h1>No gain was shown" in page
    assert result_text(result).startswith("No gain was shown")
    for phrase in ["what to try", *phrases]:
        assert phrase in page.lower()


@pytest.mark.parametrize(("safest", "advised"), [(0.12, DEFAULT_SAFETY), (0.4, 1)])
def test_the_rival_decides_a_servers_safety_only_beyond_doubt(night, monkeypatch, safest, advised):
    def entries(chooser):
        return Repertoire(NINE, [Entry((), line("E5 D4")[: 1 + int(chooser.safety)])])

    monkeypatch.setattr("autobook.runs.run.exported", entries)
    night.game_seconds, night.against_rival = 2, [0.2, 0.1, safest, None]
    result = night.run(8)
    assert 0.95 * 8 * HOUR < night.now <= 8 * HOUR
    assert result.final.gain.after.games >= ENOUGH_GAMES
    report = result.as_json()
    assert [each["gain"]["score"] for each in report["rival"]] == pytest.approx(
        [-0.1, safest - 0.2]
    )
    assert report["safety"]["public_server"] == advised
    assert f"public server, use --safety {advised}" in result.report.read_text()
    assert night.run(8).rival == result.rival


@pytest.mark.parametrize(("hours", "scores"), [(1, [None]), (8, [AutobookError("it broke"), None])])
def test_a_rival_that_cannot_be_measured_costs_no_verdict_and_gets_no_figure(night, hours, scores):
    night.against_rival, night.with_book = scores, 0.9
    result = night.run(hours)
    assert (result.rival, result.verdict) == ((), RunVerdict.GAIN)
    assert "general advice" in result_text(result)


def test_a_dry_run_leaves_nothing(night):
    assert night.run(8, dry_run=True).opponents[0].game_seconds == pytest.approx(10)
    assert [path.name for path in Path().iterdir()] == ["autobook.toml"]


def test_it_refuses_a_folder_that_is_foreign_busy_or_damaged(night):
    Path("book-run").mkdir()
    Path("book-run/report.html").write_text("mine")
    with pytest.raises(AutobookError, match="something other than a run"):
        night.run(1)
    Path("book-run/report.html").unlink()
    other = RunFolder(Path("book-run"))
    with pytest.raises(AutobookError, match="another run"):
        night.run(1)
    other.close()
    Path("book-run/run.json").write_text("{")
    with pytest.raises(AutobookError, match="damaged; delete it"):
        night.run(1)


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_report_fits_a_phone_and_keeps_names_as_text(night):
    report = night.run(8).report.resolve().as_uri()
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page, requests = browser.new_page(viewport={"width": 360, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report)
        assert (requests, page.locator("img, script").count()) == ([report], 0)
        assert NAME in page.title()
        assert page.locator("tbody th").last.inner_text() == f"{NAME} 1 [c]\nnever met"
        assert page.locator(".plot circle").count() == 4
        assert page.locator(".board").first.get_attribute("aria-label").startswith("E5")
        stone, number = (page.locator(f".board {tag}").first for tag in ("circle", "text"))
        assert middle(number) == pytest.approx(middle(stone), abs=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        browser.close()
