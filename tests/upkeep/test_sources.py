import shutil

from autobook.book.records import Opinion
from tests.support import (
    NINE,
    ROOT,
    assert_sound,
    fake,
    run,
    run_json,
    snapshot,
    third_party,
    valuer,
    write_book,
)

OURS, THEIRS = fake("--name", "ours", "--favourite", "C3"), fake("--name", "theirs")


def build(book, engine, opponent=THEIRS, games=6):
    return run("build", engine, opponent, book, "--games", games, "--size", 5).stderr


def sources(book, *options):
    return {(s["role"], s["name"]): s for s in run_json("sources", book, *options)}


def test_every_record_names_its_source_and_none_holds_a_path(book, tmp_path):
    faulty = fake("--name", "theirs", "--fault", "die", "--once", tmp_path / "once")
    run("build", OURS, faulty, book, "--games", 8, "--advisor", valuer("--log", tmp_path / "log"))
    (tmp_path / "archive.sgf").write_text("(;SZ[9]KM[7.5]RE[B+R];B[aa];W[bb])")
    run("import", tmp_path / "archive.sgf", book)
    found = sources(book)
    assert {key: source["games"] for key, source in found.items()} == {
        ("engine", "ours"): 8,
        ("opponent", "theirs"): 8,
        ("advisor", "valuer"): 8,
        ("import", "archive.sgf"): 1,
    }
    assert found["advisor", "valuer"]["values"] == found["advisor", "valuer"]["opinions"] > 0
    text = "".join(log.read_text() for log in book.glob("games/*"))
    assert str(tmp_path) not in text
    assert str(ROOT) not in text
    for record in text.splitlines():
        assert '"source"' in record or "transposition" in record or "milestone" in record


def test_one_engine_at_two_strengths_is_two_sources_and_the_build_says_so(book):
    assert "different engine" not in build(book, OURS) + build(book, OURS)
    assert "different engine" in build(book, f"{OURS} --moves 9")
    engines = [s for s in run_json("sources", book) if s["role"] == "engine"]
    assert [(s["games"], s["standing"]) for s in engines] == [(12, "prior"), (6, "current")]
    assert "could be any of" in run("sources", book, "--retire", "ours", status=1).stderr


def test_swapped_arguments_are_named_and_can_be_taken_back(book, tmp_path):
    build(book, OURS, games=12)
    export = run("export", book).stdout
    said = build(book, THEIRS, OURS, games=30)
    assert "swapped" in said
    other = shutil.copytree(book, tmp_path / "other")
    wrong = said.split("--retire ")[1].split("`")[0]
    assert sources(book, "--retire", wrong)["engine", "theirs"]["retired"]
    assert "which still counts here" in run("merge", book, other).stderr
    assert sources(other)["engine", "theirs"]["standing"] == "current"
    run("merge", book, tmp_path / "new")
    for each in (book, tmp_path / "new"):
        assert run("export", each).stdout == export
        assert (run_json("status", each)["played"], assert_sound(each)) == (12, 42)
    assert "--restore" in run("build", THEIRS, OURS, book, "--games", 1, status=1).stderr
    run("sources", book, "--restore", wrong)
    assert run_json("status", book)["played"] == 42
    assert "not retired" in run("sources", book, "--restore", wrong, status=1).stderr
    assert "no source" in run("sources", book, "--retire", "nobody", status=1).stderr


def test_trust_belongs_to_one_advisor(book):
    run("extend", valuer(), book, "--trust", "--positions", 5)
    before = snapshot(book)
    said = run("extend", "builtin --playouts 1", book, status=1).stderr
    assert "has the advisor valuer" in said
    assert snapshot(book) == before
    run("extend", valuer(), book, "--positions", 5)
    export = run("export", book).stdout
    run("extend", valuer("--name", "fake", "--inverted"), book, "--trust", "--positions", 5)
    assert run("export", book).stdout != export
    run("sources", book, "--retire", "fake")
    assert run("export", book).stdout == export


def test_a_format_1_books_unnamed_advisor_gives_way_to_the_next(book):
    write_book(book, NINE, [Opinion("old", (), "advisor", {0: 1.0})])
    assert run_json("show", book)["advice"]["name"] == "(unnamed)"
    run("extend", valuer(), book, "--positions", 3)
    assert run_json("show", book)["advice"]["name"] == "valuer 1"
    assert "has the advisor valuer" in run("extend", fake(), book, status=1).stderr


def test_a_few_games_leave_an_imported_fbook_whole(book):
    def exported():
        return run("export", book, "--format", "fuego").stdout.count("|")

    run("import", third_party("fuego-book.dat"), book, "--size", 9)
    before = exported()
    run("build", fake(), fake(), book, "--games", 4)
    assert exported() >= before == 1302
