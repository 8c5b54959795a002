"""Programs other than GNU Go run when a variable names them: see docs/development.md."""

import re
import shlex
import subprocess
import tarfile
from pathlib import Path

import pytest

from autobook.store.folder import Folder
from tests.programs import katago
from tests.support import (
    AUTOBOOK,
    NINE,
    ROOT,
    assert_sound,
    fake,
    gnugo,
    named_by,
    repertoire_of,
    run,
    run_json,
    talk,
    third_party,
)  # fmt: skip


def suggestions(book, source):
    records = Folder.open(book).contents().records.values()
    return next(r.weights for r in records if getattr(r, "kind", "") == source and not r.moves)


def test_gnu_go_builds_with_its_own_candidates(book):
    run(
        "build",
        gnugo(),
        gnugo(),
        book,
        "--games",
        24,
        "--size",
        7,
        "--referee",
        gnugo(),
        "--workers",
        2,
    )
    status = run_json("status", book)
    assert (assert_sound(book), status["voided"]) == (24, 0)
    assert status["distinct"] > 8
    assert run("export", book).stdout


@pytest.mark.parametrize("variable", ["AUTOBOOK_PACHI", "AUTOBOOK_KATAGO"])
def test_an_engine_plays_and_advises(book, variable):
    engine = named_by(variable)
    run("build", engine, gnugo(), book, "--games", 2)
    run("build", fake(), fake(), book, "--games", 30, "--advisor", engine)
    assert assert_sound(book) == 32
    # More than genmove's one move, though mirror images may have pooled into one entry.
    weights = suggestions(book, "advisor")
    assert len(weights) > 1 or sum(weights.values()) > 1


def test_katago_prepares_a_book_for_a_network(book):
    network, advisor = katago("g103"), katago("g170", "analysis")
    options = "--opponent", network, "--positions", 40, "--trust"
    assert run_json("extend", advisor, book, *options)["replies"] > 0
    shown = run_json("show", book)
    assert shown["pick"] in ("E5", "E4", "D4", "D3", "E3")
    assert abs(shown["advice"]["score"]) < 4
    assert run_json("build", network, network, book, "--games", 2)["played"] == assert_sound(book)


def in_every_orientation(entries):
    for entry in entries:
        for symmetry in NINE.symmetries:
            moves = tuple(symmetry[move] for move in entry.line)
            plays = [f"play {'bw'[ply % 2]} {NINE.grid.names[m]}" for ply, m in enumerate(moves)]
            wanted = {NINE.position(moves).identify(symmetry[move]) for move in entry.replies}
            yield ["clear_board", *plays, f"genmove {'bw'[len(moves) % 2]}"], moves, wanted


@pytest.mark.parametrize("kind", ["pachi", "fuego"])
def test_the_real_loader_finds_every_line_in_all_eight_orientations(kind):
    command = shlex.split(named_by(f"AUTOBOOK_{kind.upper()}"))
    run("export", ROOT / "books" / "pachi-9x9", "--format", kind, "-o", kind)
    cases = list(in_every_orientation(repertoire_of(kind)))
    setup = ["boardsize 9", "book_load fuego" if kind == "fuego" else "komi 7.5"]
    options = ["-f", str(Path("pachi").resolve()), "-d", "2", "-D"] if kind == "pachi" else []
    replies, log = talk([*command, *options], *setup, *(c for case in cases for c in case[0]))
    answers = [reply for reply in replies if reply != "="]
    for answer, (_, moves, wanted) in zip(answers, cases, strict=True):
        assert NINE.position(moves).identify(NINE.grid.parse(answer[2:])) in wanted
    assert kind == "fuego" or log.count("fbook match") == len(cases)


def test_gogui_twogtp_plays_a_build_and_drives_the_front(book):
    twogtp = named_by("AUTOBOOK_TWOGTP")
    run("build", gnugo(), gnugo(), book, "--games", 2, "--twogtp", twogtp, "--line", "A1 J9")
    run("build", fake(), fake(), book, "--games", 2, "--twogtp", twogtp, "--line", "A1 J9")
    assert (assert_sound(book), run_json("status", book)["voided"]) == (4, 0)
    Path("book.fbook").write_text("9 | A1\n")
    front = " ".join([*AUTOBOOK, "gtp", "book.fbook", f'"{fake()}"'])
    Path("front.sh").write_text(f"exec {front}\n")
    options = "-auto -size 9 -komi 7.5 -games 1 -sgffile out"
    subprocess.run(
        [twogtp, "-black", "sh front.sh", "-white", fake(), *options.split()], check=True
    )
    assert re.search(r";B\[[ai][ai]\];W", Path("out-0.sgf").read_text())


def test_a_stand_in_for_gogui_twogtp_with_its_recorded_output(book):
    recorded = ROOT / "tests" / "data" / "transcripts" / "twogtp"
    script = Path("twogtp")
    script.write_text(f'#!/bin/sh\nfor last; do :; done\ncp "{recorded}"/* "$(dirname "$last")"\n')
    script.chmod(0o755)
    run("build", gnugo(), gnugo(), book, "--games", 1, "--twogtp", script.resolve())
    moves = re.compile(r";[BW]\[\w*\]")
    assert moves.findall(run("games", book).stdout) == moves.findall(
        (recorded / "game-0.sgf").read_text()
    )
    assert run_json("status", book)["scored_by"] == {"engines": 1}
    script.write_text("#!/bin/sh\necho no Java >&2; exit 1\n")
    error = run("build", fake(), fake(), book, "--twogtp", script.resolve(), status=1).stderr
    assert error.endswith("no Java\n")


def patterns(text):
    found = {}
    for diagram, value in re.findall(r"((?:\|.*\|\n)+)\+-+\+\s+:8,-,value\((\d+)\)", text):
        found[min(NINE.grid.images(re.sub(r"[|\n]", "", diagram).encode()))] = int(value)
    return found


def test_gnu_gos_own_tools_agree_with_our_patterns(book):
    tools = Path(named_by("AUTOBOOK_FUSEKI_TOOLS"))
    with tarfile.open(third_party("games/cwi-9x9.tar.gz")) as archive:
        archive.extractall(filter="data")
    games = sorted(Path("cwi-9x9").rglob("*.sgf"))
    Path("list").write_text("".join(f"{path}\n" for path in games))
    arguments = ["list", "9", "20", "0", "30", "0", "4", "1.0", "2"]
    theirs = subprocess.run(
        [tools / "extract_fuseki", *arguments], capture_output=True, text=True
    ).stdout
    run("import", *games, book, "--any-komi")
    run("export", book, "--format", "gnugo", "--depth", 20, "-o", "ours.db")
    ours = patterns(Path("ours.db").read_text())
    assert len(ours) == 316
    assert ours == patterns(theirs)
    compressed = subprocess.run(
        [tools / "compress_fuseki", "ours.db"], capture_output=True, check=True
    )
    assert compressed.stdout.count(b"\n") == len(ours)
