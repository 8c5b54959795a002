import json
import os
import re
import sys
from pathlib import Path

import pytest

from autobook.book.settings import Settings
from autobook.engines.spec import EngineSpec
from autobook.errors import AutobookError
from autobook.options.config_file import read_config
from autobook.options.kinds import parse_duration, spell_duration
from autobook.runs.exports import usage, whole_command
from tests.runs.support import write_config
from tests.support import fake, in_process, run, run_json, valuer

FULL = """\
book = "books/bök"
time = "1h30m"
move_timeout = 20
workers = 3
size = 7
komi = 9
rules = "Japanese"

[engine]
command = "./mine --fast"
label = "größer"
folder = "engines"
environment = { THREADS = 1, MODE = "a b" }
setup = ["level 1"]

[[opponents]]
command = "one"
[[opponents]]
command = "two"
[[test_opponents]]
command = "three"
[advisor]
command = "wise"
[referee]
command = "fair"
"""


@pytest.fixture
def full():
    Path("project").mkdir()
    Path("project/a.toml").write_text(FULL, encoding="utf-8")
    return Path("project/a.toml")


def test_every_key_is_read_and_paths_start_at_the_file(full):
    config, home = read_config(full), Path("project").resolve()
    variables = ("THREADS", "1"), ("MODE", "a b")
    assert config.engine == EngineSpec(
        "./mine --fast", "größer", home / "engines", variables, ("level 1",)
    )
    assert config.book == Path("project/books/bök")
    assert config.all_opponents == tuple(
        EngineSpec(command, folder=home) for command in ("one", "two", "three")
    )
    assert config.options == {
        "seconds": 5400, "move_timeout": 20, "workers": 3, "size": 7, "komi": 9, "rules": "japanese"
    }  # fmt: skip


def test_a_clusters_folders_stay_as_written():
    path = write_config("a", "b", 'scheduler = "tcp://127.0.0.1:1"', 'folder = "there"')
    assert [read_config(path).engine.folder, read_config(path).opponents[0].folder] == [
        None,
        "there",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows_reads_the_same(full, encoding):
    clean = read_config(full)
    full.write_text(FULL, encoding=encoding, newline="\r\n")
    assert read_config(full) == clean


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_a_path_that_the_locale_cannot_spell_is_named(full):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for command in (("build", "--config", full), ("run", full)):
        said = run(*command, env=os.environ | locale, status=1).stderr
        assert "bök" in said
        assert said.endswith("set PYTHONUTF8=1\n")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("workers", "wokers", "unknown key 'wokers'; did you mean 'workers'?"),
        ("[advisor]", "[adviser]", "did you mean 'advisor'?"),
        ("label", "lable", "'lable' under [engine]; did you mean 'label'?"),
        ("label", "zzz", "the keys are command, label, folder"),
        ("workers = 3", "workers = 2.5", "workers: '2.5' is not a valid integer"),
        ("workers = 3", "workers = 0", "workers: 0 is not in the range"),
        ("workers = 3", "scheduler = [1]", "scheduler: expected one number or word"),
        ("workers = 3", 'tls_key = "absent"', "tls_key: File 'project/absent' does not exist"),
        ('"two"', '["two"]', "got `array` at `opponents[1].command`"),
        ('"fair"', '"fair"\ndepth = 4', "'depth' is under [referee]; move it above"),
        ("[[test_opponents]]", "[test_opponents]", "write test_opponents as [[test_opponents]]"),
        ('book = "books/bök"', "", "missing required field `book`"),
        ('"1h30m"', '"soon"', "time: 'soon' is not a time"),
        ("size = 7", "size = 70", "size must be a whole number from 2 to 19"),
        ("komi = 9", "komi = nan", "komi must be"),
        ("komi = 9", "komi = 6,5", "not valid TOML"),
        ('"level 1"', r'"level 1\u000Aquit"', "`engine.setup[0]`"),
        ('"one"', r'"o\u0000"', "`opponents[0].command`"),
    ],
)
def test_a_mistake_is_named(full, right, wrong, message):
    full.write_text(FULL.replace(right, wrong), encoding="utf-8")
    with pytest.raises(AutobookError, match=f"^project/a.toml.*{re.escape(message)}"):
        read_config(full)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"C:\nets\b18.bin.gz"', r"C:\nets\b18.bin.gz"),
        (r'"C:\Users\go"', r"C:\Users\go"),
        (r'"C:\\go\tools"', r"C:\go\tools"),
        (r'"\\server\go"', r"\\server\go"),
        (r'"C:\go\"', "C:\\go\\"),
        (r'"\"C:\Program Files\go.exe\" gtp"', r'"C:\Program Files\go.exe" gtp'),
        (r""" "C:\Bob's\bot" """, r"C:\Bob's\bot"),
        (r'"""C:\bots"""', r"C:\bots"),
    ],
)
def test_backslashes_in_double_quotes_get_a_spelling_that_works(full, written, meant):
    full.write_text(FULL.replace('"wise"', written), encoding="utf-8")
    with pytest.raises(AutobookError, match=r"line 23: .* backslash") as refusal:
        read_config(full)
    spelling = str(refusal.value).rpartition(" as ")[2]
    full.write_text(FULL.replace('"wise"', spelling + r' # "C:\go"'), encoding="utf-8")
    assert read_config(full).advisor.command == meant


@pytest.fixture
def project():
    """The option for a file in another folder, whose engines can be told apart."""
    others = {
        "[[test_opponents]]": fake("--name", "new"),
        "[advisor]": valuer("--name", "wise"),
        "[referee]": fake("--log", "refereed"),
    }
    more = "".join(f"{table}\ncommand = {json.dumps(each)}\n" for table, each in others.items())
    Path("project").mkdir()
    players = fake("--name", "mine"), fake("--name", "met")
    return "--config", write_config(*players, "size = 7\nkomi = 9", more, "project/a.toml")


def test_build_takes_the_file_and_what_is_typed_wins(project):
    run("build", *project, "--size", 5, "--opponent", fake("--name", "typed"), "--games", 4)
    status = run_json("status", "project/book")
    assert (status["size"], status["komi"], status["advisor"]["name"]) == (5, 9, "wise 1")
    assert (status["engines"], status["opponents"]) == ({"mine": 4}, {"met": 2, "typed": 2})
    assert Path("project/refereed").exists()
    engine, opponent, advisor = fake("--name", "a"), fake("--name", "b"), valuer("--name", "d")
    run("build", *project, engine, opponent, "c", "--advisor", advisor, "--games", 2)
    status = run_json("status", "c")
    assert (status["engines"], status["opponents"]) == ({"a": 2}, {"b": 2})
    assert (status["size"], status["advisor"]["name"]) == (7, "d 1")


def test_extend_and_match_take_the_file(project):
    run("extend", *project, "--trust", "--positions", 20)
    sources = {each["role"]: each["name"] for each in run_json("sources", "project/book")}
    assert sources == {"advisor": "wise", "opponent": "met"}
    report = run_json("match", *project, "--games", 2)
    assert (report["players"], report["book_moves"] > 0) == (["mine", "met", "new"], True)
    assert Path("project/refereed").exists()
    Path("c").write_text("7 A1 B1 | C1\n")
    report = run_json("match", *project, *[fake("--favourite", "D4")] * 2, "--book=c", "--games=2")
    assert (report["players"], report["book_moves"]) == (["fake"] * 2, 0)


@pytest.mark.parametrize(
    ("installed", "engine", "opponents"),
    [
        ([], "builtin", ["builtin"]),
        (["games/pachi", "games/gnugo"], "gnugo", ["gnugo"]),
        (["bin/pachi", "bin/fuego", "bin/gnugo", "bin/katago"], "pachi", ["gnugo", "fuego"]),
    ],
)
def test_init_writes_a_readable_file_and_replaces_none(monkeypatch, installed, engine, opponents):
    programs = {Path(path).name: f"/usr/{path}" for path in installed}
    monkeypatch.setattr("shutil.which", lambda name, path: programs.get(name))
    path = Path("autobook.toml")
    in_process("init")
    config, text = read_config(path), path.read_text()
    assert config.engine.program_name == engine
    assert [each.program_name for each in config.opponents] == opponents
    assert "exists already" in run("init", status=1).stderr
    assert path.read_text() == text
    path.write_text(re.sub(r"(?m)^# (\[|\w+ = )", r"\1", text))
    assert read_config(path).engine.label == "nightly"


@pytest.mark.parametrize("text", ["0.25s", "45s", "2m", "2m5s", "1h", "8h20m"])
def test_times_are_spelled_as_they_are_read(text):
    assert spell_duration(parse_duration(text)) == text


def test_the_command_to_play_keeps_the_engines_folder_and_environment():
    engine = EngineSpec("./pachi -t =500", folder="my engines", environment=(("A", "b"),))
    assert whole_command(engine, Path("book"), 1) == (
        f"cd 'my engines' && autobook gtp --safety 1 {Path.cwd()}/book 'env A=b ./pachi -t =500'"
    )


def test_an_engines_own_loader_is_told_the_books_settings():
    files = Settings(size=7, komi=9, rules="japanese"), Path("book"), Path("x.fbook"), 0
    _, direct, sent = usage(EngineSpec("pachi -t =500"), "pachi", *files)
    assert direct.text == "pachi -f x.fbook -t =500"
    assert sent.text == "boardsize 7\nkomi 9\nkgs-rules japanese"
    commands = usage(EngineSpec("fuego"), "fuego", *files)[1].text.splitlines()
    assert {"komi 9", "go_param_rules japanese_scoring 1", "book_load x.fbook"} < set(commands)
