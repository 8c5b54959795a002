import tarfile

from autobook.store.writer import Writer
from tests.store.interruptions import each_kill
from tests.support import NINE, assert_sound, fake, run, run_json, snapshot, third_party

#: Ten games, four won by White. C3 and G7 are mirror images; A1 and B2 hold only priors.
STATS = {
    "": "16\n34\n",
    "A1": ".480\n24\n",
    "B2": "10.320\n24\n",
    "E5": "15\n30\n",
    "E5/C3": "12\n27\n",
    "E5/A1": "11.5\n24\n",
    "C3": "11\n26\n",
    "G7": "10\n26\n",
}


def make(book):
    for name, text in STATS.items():
        (book / name).mkdir(parents=True, exist_ok=True)
        (book / name / "stats").write_text(text)
    (book / "C3" / "stats.new").write_text("left by an interrupt")
    return book


def test_priors_are_not_games_and_reading_changes_nothing(book):
    before = snapshot(make(book))
    moves = run_json("show", book)["moves"]
    assert [(m["move"], m["games"], m["wins"]) for m in moves] == [("E5", 6, 5), ("C3", 4, 1)]
    assert run_json("status", book)["games"] == 10
    exported = run("export", book, "--format", "fuego", "--min-games", 3).stdout
    assert exported == "9 | E5\n9 E5 | C3\n"
    run("check", book)
    assert "size 9" in run("build", fake(), fake(), book, "--size", 7, status=1).stderr
    assert snapshot(book) == before


def test_conversion_keeps_the_original_wherever_it_is_interrupted(book, tmp_path):
    original, copy = snapshot(make(book)), tmp_path / "copy"
    for step in each_kill(book, copy, lambda path: Writer(path, NINE).close()):
        Writer(copy, NINE).close()
        assert assert_sound(copy) == 10
        with tarfile.open(copy / "shell-original.tar.gz") as archive:
            archive.extractall(tmp_path / str(step), filter="data")
        assert snapshot(tmp_path / str(step) / "shell-original") == original


def test_the_real_shell_book(tmp_path):
    with tarfile.open(third_party("shell-book.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    book = tmp_path / "shell-book"
    assert run_json("status", book)["games"] == 77
    assert run("export", book).stdout.startswith("9 | E4\n")
    run("merge", book, book, tmp_path / "merged")
    assert (tmp_path / "merged" / "stats").read_text().split()[:2] == ["40", "77"]
    run("build", fake(), fake(), book, "--games", 20)
    assert run_json("status", book)["games"] == assert_sound(book) == 97
