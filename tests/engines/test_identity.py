"""What makes two engines the same, and what of an engine may reach a shared file."""

import shutil
import sys
from pathlib import Path

import pytest

from autobook.book.analysis import Analysis
from autobook.book.records import Decision, Role, Source
from autobook.book.sources import Action
from autobook.engines import spec as specs
from autobook.engines.spec import EngineSpec
from autobook.play.lineup import Pairing
from autobook.store.writer import Writer
from autobook.text import printable, scrubbed
from tests.play.support import runner_of
from tests.support import NINE, command_of, fake, run, run_json, valuer

BOT = """
import os, sys
import search
held = open(os.path.join(os.path.dirname(__file__), "tab" + "les"))
for line in sys.stdin:
    with open(sys.argv[2], "a") as file:
        print(line, file=file)
    print("= bot\\n" if line == "name\\n" else "= \\n", flush=True)
    if line == "quit\\n":
        break
"""
ECHO = 'import sys\nfor line in sys.stdin: print("= \\n", flush=True)\n'
FILES = {
    "bot": f'#!/bin/sh\nd=${{0%/*}}\nexec {sys.executable} -S "$d/bot.py" "$d/gtp.cfg" diary\n',
    "bot.py": BOT,
    "search.py": "width = 1\n",
    "gtp.cfg": "maxVisits = 1\nnetwork = weights\nlogFile = searches\n",
    "weights": "\0" * 300_000,
    "tables": "1",
}


def install(folder):
    Path(folder).mkdir()
    for name, text in FILES.items():
        Path(folder, name).write_text(text)
    Path(folder, "bot").chmod(0o755)


def identity(engine):
    with runner_of(engine) as runner:
        return runner.start().players[0]


@pytest.mark.skipif(sys.platform == "win32", reason="the wrapper is a shell script")
def test_an_engine_is_its_files_wherever_they_are_and_whatever_it_writes():
    install("old")
    first = identity("old/bot")
    Path("old/searches").write_text("written in a game")
    shutil.copytree("old", "new")
    assert identity("old/bot") == identity("new/bot") == first
    seen = [first]
    for name in FILES:
        with Path("new", name).open("a") as file:
            file.write("\n")
        seen.append(identity("new/bot"))
    seen += map(identity, ["new/bot 1/2", "new/bot 3/2", "env A=1 new/bot"])
    seen.append(identity(EngineSpec("new/bot", setup=("level 2",))))
    assert len({each.label for each in seen}) == len({each.fingerprint for each in seen})
    assert len({each.label for each in seen}) == len(seen)
    labelled = identity(EngineSpec("old/bot", "mine"))
    assert (labelled.label, labelled.fingerprint) == ("mine", first.fingerprint)


@pytest.mark.parametrize(
    ("words", "name", "start"),
    [
        ("log net", "net", b"\0"),
        ("--no-log net", "net", b""),
        ("--model runs/ckpt", "runs/ckpt.index", b""),
        ("", "lib/search.py", b"width = "),
    ],
    ids=["binary after a word about logs", "text after its negation", "checkpoint", "module"],
)
def test_a_file_that_is_named_in_a_roundabout_way_counts(words, name, start):
    for folder in ("runs", "lib"):
        Path(folder).mkdir()
    Path("lib/search.py").touch()
    Path("bot.py").write_text(f"from lib import search\n{ECHO}")
    labels = set()
    for end in (b"1", b"2"):
        Path(name).write_bytes(start + end)
        labels.add(identity(command_of(sys.executable, "-B", "bot.py", *words.split())).label)
    assert len(labels) == 2


def test_files_that_merely_have_a_like_name_do_not_count():
    Path("models").mkdir()
    Path("bot.py").write_text(f"from collections import abc as models\n{ECHO}")
    labels = set()
    for text in ("a = 1", "a = 2"):
        for name in ("models/train.py", "b10.fbook"):
            Path(name).write_text(text)
        labels.add(identity(command_of(sys.executable, "bot.py", "--model", "b10")).label)
    assert len(labels) == 1


def test_playouts_and_seconds_of_pachi_are_told_apart():
    Path("bot.py").write_text(ECHO)
    commands = (command_of(sys.executable, "bot.py", "-t", limit) for limit in ("=10", "10"))
    assert len({identity(each).label for each in commands}) == 2


def test_a_source_from_before_fingerprints_is_kept_until_its_files_change(book):
    Path("settings").write_text("1")
    engine = fake("--answer", "x=settings")
    old = Source.of(Role.ENGINE, identity(engine)._replace(label=EngineSpec(engine).digest))
    with Writer(book, NINE) as writer:
        writer.add([old, Decision("1", old.id, Action.APPOINT.value, 1)])
    said = [run("build", engine, fake(), book, "--games", n).stderr for n in (1, 2)]
    assert ["by its command alone" in each for each in said] == [True, False]
    assert [s["id"] for s in run_json("sources", book) if s["role"] == "engine"] == [old.id]
    Path("settings").write_text("2")
    assert "a file that it uses" in run("build", engine, fake(), book, "--games", 3).stderr


def test_openings_knows_an_advisor_from_before_fingerprints(book):
    advisor = valuer()
    old = Source.of(Role.OPENINGS, identity(advisor)._replace(label=EngineSpec(advisor).digest))
    with Writer(book, NINE) as writer:
        writer.add([old])
    run("openings", book, "--advisor", advisor, "--count", 1, "--length", 1, "--margin", 50)
    assert [source["id"] for source in run_json("sources", book)] == [old.id]


def test_a_windows_command_is_read_as_typed(monkeypatch):
    monkeypatch.setattr(specs, "WINDOWS", True)
    spec = EngineSpec(r'env A=b "C:\Program Files\KataGo\katago.exe" gtp -model C:\nets\b18.bin.gz')
    program = r"C:\Program Files\KataGo\katago.exe"
    assert spec.words == [program, "gtp", "-model", r"C:\nets\b18.bin.gz"]
    assert spec.environment == (("A", "b"),)
    assert spec.public == "env A=*** katago.exe gtp -model b18.bin.gz"


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        (r"1.0 built in C:\Users\Jo Doe\src\bot.exe", "1.0 built in bot.exe"),
        (r"\\server\share\jo\net.gz and C:/go/a.cfg", "net.gz and a.cfg"),
        ('File "/home/jo doe/my bots/bot.py", line 3', 'File "bot.py", line 3'),
        ("cannot write to /home/jo: denied", "cannot write to ~: denied"),
        ("-model /a/b/n.gz -config ~/c/d.cfg a=/x/y,b=3/4", "-model n.gz -config d.cfg a=y,b=3/4"),
        ("TOKEN=x --api-key y https://jo:pw@host/a", "TOKEN=*** --api-key *** https://***@host/a"),
        pytest.param("/" * 200_000, "/" * 200_000, id="a long rule"),
        ("\x1b[31mred\x1b[0m\x07 at 1200 visits/s", "red at 1200 visits/s"),
    ],
)
def test_shared_text_has_no_folder_secret_or_escape(text, shared):
    assert scrubbed(text) == shared
    assert printable(text).isprintable()


def test_what_an_engine_says_is_scrubbed_of_its_environment(monkeypatch):
    monkeypatch.setenv("INHERITED", "something broke")
    command = fake("--name", "bot hunter2 /opt/go/net", "--fault", "die")
    with runner_of(EngineSpec(command, environment=(("A", "hunter2"), ("B", "engine")))) as runner:
        assert runner.start().players[0].name == "bot *** net"
        failure = runner.finish(Pairing((0, 0), 1), ()).failure
    assert failure.public == "bot *** net exited with status 3 during 'genmove b'"
    assert failure.public_stderr == "fake ***: ***"
    assert failure.stderr == "fake engine: something broke"


def test_senseless_figures_are_dropped():
    sound = Analysis({1: 0.5}, 0.25, -88.5, 800)
    assert sound.checked(81) == sound
    for score in (-1.7e308, -9999, float("nan")):
        wild = Analysis({1: 0.5, 2: 1.7e308, 3: float("nan")}, 70, score, 2**70)
        assert wild.checked(81) == Analysis({1: 0.5})
