"""What the tests share: running the product, engines to run it on, and made-up records."""

import contextlib
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import psutil
import pytest
from click.testing import CliRunner

from autobook.book import records as kinds
from autobook.book.analysis import Identity
from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.cli import cli
from autobook.engines.spec import join_words
from autobook.errors import DamagedError
from autobook.progress import logger
from autobook.reading.books import any_book, exported, reading
from autobook.store.check import check
from autobook.store.files import read_bounded
from autobook.store.folder import MAX_STATS_BYTES, Folder
from autobook.store.writer import Writer
from tests import warm

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
AUTOBOOK = [sys.executable, "-m", "autobook"]
NINE, FIVE = Settings(), Settings(size=5, depth=8)
WINDOWS = sys.platform == "win32"
windows_only = pytest.mark.skipif(not WINDOWS, reason="`python -m tools.wine` runs it")
posix_only = pytest.mark.skipif(WINDOWS, reason="it needs fork, signals or limits")


def command_of(*words):
    return join_words(map(str, words))


def fake(*options):
    return command_of(sys.executable, ROOT / "tests/fakes/engine.py", *options)


def valuer(*options):
    return command_of(sys.executable, ROOT / "tests/fakes/valuer.py", *options)


def _environment():
    return {name: text for name, text in os.environ.items() if not name.startswith("PYTEST_")}


_USUAL_ENVIRONMENT = _environment()


def run(*arguments, status=0, prefix=(), **keywords):
    """Run autobook, which must exit with `status` and never show a traceback."""
    command = [*prefix, *AUTOBOOK, *map(str, arguments)]
    if WINDOWS or prefix or keywords or _environment() != _USUAL_ENVIRONMENT:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=240, **keywords
        )
    else:
        done = subprocess.CompletedProcess(command, *warm.run(command[len(AUTOBOOK) :], 240))
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr + done.stdout
    return done


def run_json(*arguments, **keywords):
    return json.loads(run(*arguments, "--json", **keywords).stdout)


def start(*arguments, **keywords):
    command = [*AUTOBOOK, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **keywords)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def games_of(book):
    try:
        return int(read_bounded(book / "stats", MAX_STATS_BYTES).split()[1])
    except DamagedError:
        return 0


def snapshot(folder):
    """Empty files are not read, since Windows would refuse a lock file that is held."""
    return {
        path.relative_to(folder): path.is_file()
        and (path.read_bytes() if path.stat().st_size else b"")
        for path in folder.rglob("*")
    }


def assert_sound(book):
    """The tree equals a replay of the log, and no virtual loss is left anywhere."""
    report = check(Folder.open(book))
    assert report.problems == []
    stats = [path for path in book.rglob("stats") if "set-aside" not in path.parts]
    assert not [path for path in stats if re.search("reservations|questions", path.read_text())]
    return report.games


def program(name):
    """A program that CI installs: there, its absence is a failure."""
    path = shutil.which(name) or shutil.which(name, path="/usr/games")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def gnugo():
    return f"{program('gnugo')} --mode gtp --chinese-rules --positional-superko --level 1"


def named_by(variable):
    return os.environ.get(variable) or pytest.skip(f"set {variable} to run this")


def third_party(name):
    path = Path(os.environ.get("AUTOBOOK_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    return path if path.exists() else pytest.skip(f"third-party data {name} is absent")


def line(text, settings=NINE):
    return tuple(map(settings.grid.parse, text.split()))


def random_line(settings, rng, length, start=(), among=None):
    """`among` keeps to the first few legal points, so that lines share prefixes and transpose."""
    game = settings.game(start)
    while len(game.moves) < length:
        legal = [point for point in settings.grid.points if game.allows(point)][:among]
        if not legal:
            break
        game.play(rng.choice(legal))
    return tuple(game.moves)


def random_games(settings, count, seed=0, among=4):
    rng = Random(seed)
    return [
        Played(
            f"{seed}-{number}", random_line(settings, rng, rng.randrange(1, 12), among=among),
            rng.choice(["B+R", "W+R", "0"]), "one", "other", number % 2,
            tuple(range(rng.randrange(3))), "resignation", time=number,
        )
        for number in range(count)
    ]  # fmt: skip


def games_after(text, wins, losses, *, engine=0, forced=(), settings=NINE, **fields):
    """Distinct games that open with these moves, which the engine wins and loses so often."""
    rng, opening = Random(text), line(text, settings)
    return [
        Played(
            f"{text} {engine} {forced} {fields} {number}",
            random_line(settings, rng, len(opening) + 6, opening),
            "BW"[(engine or 0) ^ (number >= wins)] + "+R", engine=engine, forced=forced, **fields,
        )
        for number in range(wins + losses)
    ]  # fmt: skip


def appointed(role, version="1", serial=1):
    """A source, and the decision that makes it the book's engine or advisor."""
    source = kinds.Source.of(kinds.Role(role), Identity("made up", version, "label"))
    return [source, kinds.Decision(f"appoint {source.id}", source.id, "appoint", serial)]


def random_opinions(settings, count, seed=0):
    """Values and replies from the advisor of `every_kind_of_record`."""
    rng, source, found = Random(seed), appointed("advisor")[0].id, []
    for number in range(count):
        moves = random_line(settings, rng, rng.randrange(6), among=4)
        legal = list(filter(settings.game(moves).allows, settings.grid.points))[:4]
        weights, name = {move: rng.random() for move in legal}, f"{seed} {number}"
        found.append(
            kinds.Opinion(f"o{name}", moves, "advisor", weights, source, score=rng.random())
        )
        found.append(kinds.Replies(f"r{name}", moves, tuple(legal[:2]), "opponent"))
    return found


def every_kind_of_record():
    """Legal on any board from 3x3."""
    advisor = appointed("advisor")
    forecast = kinds.Forecast(2, 1.5, 0.6)
    return [
        *advisor,
        *appointed("engine"),
        kinds.Calibration("k", advisor[0].id, 1, scale=2.5),
        kinds.Opinion("e1", (0,), "engine", {1: 0.5, 2: 0.25}),
        kinds.Opinion("e2", (0,), "engine", {1: 0.1, 3: 0.75}),
        kinds.Opinion("e3", (0, 1), "advisor", {4: 1.0}, advisor[0].id, 0.5, -1.0, 200, True),
        kinds.Transposition("t", (2, 1, 0)),
        kinds.Counts("c", (0, 1), 5, 2),
        kinds.Steer("s", (0, 1), "ban", 1),
        kinds.Voided("v", (0, 1), "died", stderr="why"),
        Played("i", (0, 1, 2), "?", details=(("DT", "1999"),)),
        Played("f", (0, 2, 4), "B+R", engine=0, advisor=advisor[0].id, forecast=forecast),
    ]


def write_book(path, settings, records):
    with Writer(path, settings) as writer:
        writer.add(records)
    return path


def talk(command, *commands):
    """The replies of a GTP program, and its stderr."""
    text = "".join(f"{each}\n" for each in commands)
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=240)
    return [reply.strip() for reply in done.stdout.split("\n\n")[:-1]], done.stderr


def repertoire_of(path):
    with any_book(Path(path), {}) as book:
        return exported(book)


@contextlib.contextmanager
def listening(hear):
    """Gives `hear` each message of the library."""
    handler = logging.Handler()
    handler.emit = lambda record: hear(record.getMessage())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def counted_games(book):
    with reading(book) as reader:
        return list(reader.games())


def in_process(*arguments):
    """For a test that patches what the command uses. A refusal is raised."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
