import json
import logging
from pathlib import Path

import autobook
from tests.runs.support import write_config
from tests.support import assert_sound, fake, games_of, run, run_json, start, valuer, wait_for


def test_a_killed_run_resumes_and_reports_the_gain():
    more = f"[[test_opponents]]\ncommand = {json.dumps(valuer('--name', 'new', '--choices', 20))}"
    write_config(valuer("--choices", 20), valuer("--choices", 20), "size = 5", more)
    book, state = Path("book"), Path("book-run/run.json")
    with start("run", "--time", 120) as first:
        wait_for(lambda: games_of(book) and json.loads(state.read_text())["built"])
        first.kill()
    spent = json.loads(state.read_text())["spent"]
    # A busy machine needs the longer limits to play enough games.
    for seconds in (14, 40, 120):
        done = run("run", "--time", spent + seconds, "--json")
        result = json.loads(done.stdout)
        assert "resuming after" in done.stderr or seconds > 14
        if result["verdict"] == "gain":
            break
    assert 0 < spent < result["seconds"]
    assert result["gain"]["elo_interval"][0] > 0
    assert [each["met"] for each in result["opponents"]] == [True, False]
    assert assert_sound(book) == result["games"]
    assert list(run_json("status", book)["opponents"]) == ["valuer 1"]
    assert not [path for path in book.rglob("*.json*") if b"valuer.py" in path.read_bytes()]
    assert Path(result["fbook"]).read_text() == run("export", book).stdout
    assert all(Path(result[name]).stat().st_size for name in ("report", "explorer"))


def test_a_wrong_start_is_named_and_leaves_nothing():
    assert "`autobook init` writes one" in run("run", status=1).stderr
    write_config(valuer(), "no-such-engine")
    assert "cannot start 'no-such-engine'" in run("run", status=1).stderr
    assert [path.name for path in Path().iterdir()] == ["autobook.toml"]


def test_a_dry_run_from_python_keeps_nothing_and_says_each_warning_once(caplog):
    refusing = fake("--answer", "autobook-rules=?no")
    write_config(refusing, fake(), "size = 5")
    with caplog.at_level(logging.INFO, "autobook"):
        tryout = autobook.run(dry_run=True, seconds="1h").as_json()
    assert tryout["opponents"][0]["baseline"]["games"] == 20
    warnings = [each.message for each in caplog.records if each.levelno == logging.WARNING]
    assert warnings == ["fake refused chinese rules, and plays by its own: no"]
    assert [path.name for path in Path().iterdir()] == ["autobook.toml"]
