from random import Random

import pytest

import autobook
from autobook.book.settings import Settings
from autobook.building import walk
from autobook.go.solver import Solver
from autobook.store.check import check, false_proofs
from autobook.store.folder import Folder
from tests.go.test_solver import brute_winner
from tests.support import AUTOBOOK, assert_sound, fake, repertoire_of, run, run_json, talk

THREE = Settings(3, 0.0, "nogo")


def test_3x3_is_proven_and_its_book_never_loses(book, tmp_path):
    assert (
        "Black wins"
        in run("build", "builtin", "builtin", book, "--rules", "nogo", "--size", 3).stderr
    )
    (book / "stats").unlink()
    run("check", book, "--repair")
    run("merge", book, tmp_path / "merged")
    assert run_json("status", tmp_path / "merged")["proven"] == "B"
    moves = run_json("show", book, "B1", "A1")["moves"]
    assert {row["move"] for row in moves if row["proven"] == "B"} == {"C1", "B2", "B3"}
    assert "proven win" in run("export", book, "--format", "dot").stdout
    run("export", book, "-o", tmp_path / "fbook")
    repertoire = repertoire_of(tmp_path / "fbook")

    def black_always_wins(moves):
        game = THREE.game(moves)
        game.play(repertoire.reply(game, Random(0)))
        return all(
            black_always_wins((*game.moves, m)) for m in game.rules.legal_moves(game.position)
        )

    assert black_always_wins(())
    assert (
        "NoGo book"
        in run("gtp", tmp_path / "fbook", "builtin", "--rules", "chinese", status=1).stderr
    )
    replies, _ = talk(
        [*AUTOBOOK, "gtp", str(book), "builtin"],
        "boardsize 3",
        "play b A1",
        "play w C2",
        "genmove b",
    )
    assert replies[-1] in ("= B3", "= C3")


def test_proofs_climb_the_tree_from_small_endings(book, monkeypatch):
    for name in ("QUICK_REACH", "MAX_REACH"):
        monkeypatch.setattr(walk, name, 5)
    engine = fake("--rules", "nogo", "--moves", 99)
    built = autobook.build(engine, engine, book, games=3000, size=3, rules="nogo")
    proofs = check(Folder.open(book)).proofs
    assert built.proven == "B"
    assert {len(proof.moves) for proof in proofs} >= {0, 1, 2, 3}
    assert [p.winner for p in proofs] == [brute_winner(THREE.position(p.moves)) for p in proofs]
    assert not list(false_proofs(THREE, proofs, Solver(THREE.ruleset)))
    assert assert_sound(book) == built.played > 0


def test_4x4_is_whites(book):
    """White wins whatever Black starts with. B2 is the quickest of the three to prove."""
    engine, options = "builtin --playouts 5", ("--rules", "nogo", "--size", 4, "--line", "B2")
    run("build", engine, engine, book, *options)
    assert run_json("show", book)["moves"][0]["proven"] == "W"
    assert run_json("status", book)["proven"] is None


def test_a_resignation_proves_nothing(book):
    engine = fake("--rules", "nogo", "--moves", 1, "--always-wins", "B")
    run("build", engine, engine, book, "--rules", "nogo", "--games", 30)
    assert run_json("status", book)["proven"] is None
    assert not [row for row in run_json("show", book)["moves"] if row["proven"]]


@pytest.mark.parametrize("moves", [4, 999])
def test_engines_with_no_komi_and_one_letter_colours(book, moves):
    engine = fake("--rules", "nogo", "--quirk", "no-komi", "--moves", moves)
    run("build", engine, engine, book, "--rules", "nogo", "--games", 4)
    status = run_json("status", book)
    assert (status["voided"], status["scored_by"]) == (
        0,
        {"rules" if moves > 99 else "resignation": 4},
    )


def test_a_go_engine_cannot_play_nogo(book):
    engine = fake("--moves", 999)
    assert "illegal move" in run("build", engine, engine, book, "--rules", "nogo", status=1).stderr
