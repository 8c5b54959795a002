"""The page, `show`, SGF and the export give one answer, whatever the orientation and move order."""

from random import Random

import pytest
from sgfmill import sgf

from autobook.book.records import Played
from autobook.book.settings import Settings
from autobook.errors import IllegalMoveError
from autobook.exploring import viewing
from autobook.go.grid import PASS
from autobook.model.playing import Chooser
from autobook.reading.books import reading
from autobook.reading.report import Explorer
from tests.exploring.support import address, assert_agrees, exported, mixed_records, page_of
from tests.support import FIVE, games_after, random_line, repertoire_of, run, run_json, write_book

#: Follows each row of each position on the page.
EVERY_ROW = """async () => {
  const lines = [[]], seen = new Set(), found = [];
  for (const line of lines) {
    const { path } = rules.replay(line), { key } = rules.identify(path.at(-1));
    if (seen.has(key)) continue;
    seen.add(key);
    const { gap, proof, rows } = (await book.along(line, path)).at(-1);
    found.push({ line, gap, proof, labels: rows.map((row) => row.label) });
    lines.push(...rows.map((row) => [...line, row.move]));
  }
  return found;
}"""


def disguised(settings, line, rng):
    """In a random orientation, and with each colour's moves in a random order if that is legal."""
    symmetry = rng.choice(settings.symmetries)
    line = [symmetry[move] for move in line]
    shuffled = line.copy()
    for first in (0, 1):
        shuffled[first::2] = rng.sample(line[first::2], len(line[first::2]))
    try:
        same = settings.game(shuffled).position.key == settings.position(line).key
    except IllegalMoveError:
        same = False
    return tuple(shuffled if same else line)


def is_legal(settings, line):
    try:
        settings.game(line)
    except IllegalMoveError:
        return False
    return True


def assert_the_page_plays_the_export(visitor, book, rng, most):
    repertoire = repertoire_of(book)
    settings, entries = repertoire.settings, list(repertoire)
    lines = [disguised(settings, e.line, rng) for e in rng.sample(entries, min(most, len(entries)))]
    lines = [line for line in lines if is_legal(settings, line)]
    assert len(lines) > 15
    seen = visitor.tour([address(settings, line) for line in lines])
    for line, each in zip(lines, seen, strict=True):
        game = settings.game(line)
        assert "The book plays" in each["verdict"], line
        shown, played = settings.grid.parse(each["moves"][0]), repertoire.replies(game)[0]
        assert game.position.identify(shown) == game.position.identify(played), line
    return lines, seen


def assert_sgf_holds_the_export(book):
    repertoire = repertoire_of(book)
    settings, held = repertoire.settings, set()
    todo = [(sgf.Sgf_game.from_string(exported(book, "sgf")).get_root(), settings.start)]
    for node, position in todo:
        for child in node:
            point = child.get_move()[1]
            move = PASS if point is None else point[0] * settings.size + point[1]
            held.add(position.identify(move))
            todo.append((child, settings.ruleset.play(position, move)))
    wanted = {settings.position(e.line).identify(m) for e in repertoire for m in e.replies}
    assert wanted <= held


@pytest.mark.parametrize(
    "settings", [FIVE, Settings(7, 0.5, "japanese", 2, 8)], ids=["5", "handicap"]
)
def test_the_page_show_and_the_export_agree(desktop, book, settings):
    rng = Random(1)
    records = mixed_records(settings, rng)
    write_book(book, settings, records)
    assert "It is the whole book" in desktop.open(page_of(book))["coverage"]
    with reading(book) as reader:
        ends = [each["line"] for each in desktop.page.evaluate(EVERY_ROW) if each["gap"]]
        assert ends
        assert all(Explorer(Chooser(reader)).follow(tuple(line)).is_blank for line in ends)
    lines, _ = assert_the_page_plays_the_export(desktop, book, rng, 16)
    others = [random_line(settings, rng, rng.randrange(7), among=6) for _ in range(10)]
    lines = lines[:10] + [disguised(settings, line, rng) for line in others] + [(*lines[0], PASS)]
    for first, tenths in enumerate((0, 4, 10)):
        desktop.set_safety(tenths)
        seen = desktop.tour([address(settings, line) for line in lines[first::3]])
        for line, each in zip(lines[first::3], seen, strict=True):
            moves = settings.grid.named(line)
            assert_agrees(each, run_json("show", book, *moves, "--safety", tenths / 10))


def test_a_page_too_small_for_the_figures_still_has_the_export(desktop, book, monkeypatch):
    monkeypatch.setattr(viewing, "PAGE_POSITIONS", 5)
    # SGF leaves banned moves out, although the export answers them.
    write_book(book, FIVE, mixed_records(FIVE, Random(2))[:-1])
    assert "figures for only part" in desktop.open(page_of(book))["coverage"]
    _, seen = assert_the_page_plays_the_export(desktop, book, Random(2), 20)
    assert any("figures are left out" in each["verdict"] for each in seen)
    assert_sgf_holds_the_export(book)
    # Those bare moves are for the export's safety alone.
    bare = next(each["address"] for each in seen if "left out" in each["verdict"])
    desktop.set_safety(10)
    assert desktop.tour([bare])[0]["verdict"].startswith("This file ends here, but")


def test_every_row_of_a_proof_can_be_followed_to_the_end_of_the_game(desktop, book):
    run("build", "builtin", "builtin", book, "--rules", "nogo", "--size", 3, "--seed", 1)
    settings = Settings(3, 0.0, "nogo")
    assert "It is the whole book" in desktop.open(page_of(book))["coverage"]
    found = desktop.page.evaluate(EVERY_ROW)
    assert found[0]["labels"] == ["win"] * 3
    for each in found:
        assert (each["gap"], each["proof"]) == (None, 0), each
        assert bool(each["labels"]) != settings.game(each["line"]).finished, each
    assert desktop.tour([address(settings, found[-1]["line"])])[0]["turn"] == "The game is over"
    strays = desktop.tour([f"#A1-B1-{move}" for move in ("A2", "B2", "C2", "A3", "B3", "C3")])
    assert any("This file ends here. Off the lines" in each["verdict"] for each in strays)
    assert not any("The book ends" in each["verdict"] for each in strays)
    _, seen = assert_the_page_plays_the_export(desktop, book, Random(3), 20)
    assert all(each["verdict"].endswith("it is a proven win.") for each in seen)
    assert_sgf_holds_the_export(book)
    assert exported(book, "dot").count("->") == 39


@pytest.mark.parametrize("rules", ["chinese", "japanese", "tromp-taylor", "nogo"])
def test_the_page_knows_the_rules_and_the_keys(desktop, book, rules):
    settings, rng = Settings(3, 0.0, rules), Random(4)
    write_book(book, settings, games_after("B2", 1, 0, settings=settings))
    desktop.open(page_of(book, depth=1))
    lines = [random_line(settings, rng, rng.randrange(40)) for _ in range(150)]
    found = desktop.page.evaluate(
        """(lines) => lines.map((line) => [
          rules.identify(rules.replay(line).path.at(-1)).key,
          [0, 1, 2, 3, 4, 5, 6, 7, 8, -1].filter((move) => !rules.replay([...line, move]).fault),
        ])""",
        [list(line) for line in lines],
    )
    for line, answer in zip(lines, found, strict=True):
        game = settings.game(line)
        assert answer == [str(game.position.key), list(filter(game.allows, [*range(9), PASS]))]


def test_endings_that_the_book_has_not_proven_are_not_spelled_out(book):
    settings = Settings(3, 0.0, "nogo")
    write_book(book, settings, [Played("one", moves := (4, 0, 8, 2), "B+R", engine=0)])
    with reading(book) as reader:
        explorer = Explorer(Chooser(reader))
        start = explorer.look(settings.start)
        assert explorer.after(start, start.rows[0]).proof is None
        assert explorer.follow(moves[:1]).proof is not None
