"""The page as people use it, on a desktop and on a phone."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sgfmill import sgf

from autobook.book.records import Played, Steer
from autobook.book.settings import Settings
from autobook.exploring import viewing
from tests.exploring.support import ADVISOR, page_of, valued
from tests.support import DATA, NINE, games_after, line, write_book

NAME = '</script><img src=x onerror=alert(1)> "q" &amp; {{data}} {3} \\'
PLAYERS = {"black": NAME, "white": "\x1b[2Jother"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    records = games_after("C4 G6 F3", 14, 6, **PLAYERS) + games_after("E5", 3, 9, **PLAYERS)
    records += games_after("C4 E5", 12, 0, engine=1, black="\x1b[2Jother", white=NAME)
    records += [Played(str(n), line("A1 B1 E5 A2 pass pass"), "W+1") for n in range(6)]
    for name in ("B1", "C1", "D1", "E1", "B2", "C2", "D2", "E2", "C3", "E3", "D4", "E4"):
        records += games_after(name, 1, 0, engine=None)
    # Two games that meet, though each is alone on its way.
    records += [Played(text, line(text), "B+R") for text in ("A1 C7 H2 D5 E9", "A1 D5 H2 C7 E9")]
    records += [Steer(text, line(text), "pin", 1) for text in ("C4", "C4 E5", "C4 G6 F3")]
    return write_book(tmp_path_factory.mktemp("page") / "book", NINE, records)


@pytest.fixture(scope="module")
def url(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(viewing, "PAGE_POSITIONS", 1000)
        return page_of(folder)


def test_any_legal_point_plays(desktop, url):
    assert desktop.open(url, "#C4-G6")["verdict"].startswith("The book plays F3")
    seen = desktop.click("#board [data-move=J9]")
    assert (seen["address"], seen["moves"]) == ("#C4-G6-J9", [])
    assert "at most one game came this way" in seen["verdict"]
    assert "serve" in seen["coverage"]
    desktop.open(url, "#J9-H9-E5")
    seen = desktop.click("#board [data-move=J8]")
    assert (seen["stones"], seen["moves"]) == ([1, 2], ["pass"])
    seen = desktop.click("#board [data-move=J9]")
    assert (seen["address"], seen["notice"]) == (
        "#J9-H9-E5-J8",
        "Move 5 is illegal: J9 is suicide.",
    )
    desktop.click("#play-pass")
    assert desktop.click("#play-pass")["turn"] == "The game is over"


def test_transpositions_are_one_position(desktop, url):
    desktop.open(url, "#start")
    played, other, met = desktop.tour(["#C4-G6-F3", "#F3-G6-C4", "#H2-C7-A1-D5"])
    assert other["turn"] == "White to play · 20 games"
    assert other | {"address": ""} == played | {"address": ""}
    assert (met["turn"], met["moves"]) == ("Black to play · 2 games", ["E9"])


def test_part_of_a_book_says_so(desktop, folder):
    assert desktop.open(page_of(folder, "line", line="F3 G6 C4"))["turn"].endswith("20 games")
    unknown, bare, early = desktop.tour(["#J5-J4", "#J9-H9-E5", "#F3"])
    assert "This file ends here. The export has no move" in unknown["verdict"]
    assert bare["verdict"].startswith("The book plays J8. Its figures are left out")
    assert early["turn"].endswith("32 games")
    desktop.open(page_of(folder, "depth", depth=1))
    assert desktop.tour(["#C4-G6-F3"])[0]["verdict"].startswith("This file ends here, but")
    desktop.page.fill("#typed", "C4 E5 A1 B1")
    assert desktop.press("Enter")["review"][1].startswith("For White, this file ends at move 4")


def test_bad_addresses_are_refused(desktop, url):
    desktop.open(url, "#start")
    seen = desktop.tour(["#E5-E5", "#garbage", "#e5%20z3", "#pass-pass-E5", "#c4"])
    assert [(each["address"], each["notice"]) for each in seen] == [
        ("#E5", "Move 2 is illegal: E5 is occupied."),
        ("#start", "“garbage” is not a move on a 9x9 board."),
        ("#E5", "“z3” is not a move on a 9x9 board."),
        ("#pass-pass", "Move 3 is illegal: the game is over."),
        ("#C4", ""),
    ]


def test_a_move_shows_its_value_its_interval_and_its_evidence(phone, url):
    seen, page = phone.open(url, "#start"), phone.page
    assert seen["headings"][:4] == ["Move", "Plays", "Value", "Interval"]
    value, low, high = map(float, re.findall(r"[\d.]+", " ".join(seen["cells"][0][1:3])))
    track, band, dot = (
        page.locator(f"tbody {part}").first.bounding_box() for part in (".range", ".band", ".dot")
    )
    drawn = band["x"], dot["x"] + dot["width"] / 2, band["x"] + band["width"]
    assert [100 * (x - track["x"]) / track["width"] for x in drawn] == pytest.approx(
        [low, value, high], abs=1
    )
    expect(page.locator(".rest").first).to_contain_text("Black wins 70% of 20")
    expect(page.locator(".candidate.played:not(.mirror) text")).to_have_text([f"{value:.0f}", "20"])
    assert set(seen["headings"][1:]) <= set(page.locator("#column-key dt").all_text_contents())
    for figure in ("#move-charts", "#progress"):
        charts = page.locator(f"{figure} svg")
        assert charts.count() == page.locator(f"{figure} polyline").count() > 1
        assert {"0%", "100%", "0"} <= set(charts.first.locator("text").all_text_contents())


def test_handling(user, url):
    page = user.page
    user.open(url, "#C4")
    for control in ("#back", "#to-start"):
        user.open(url, "#C4")
        assert user.click(control)["address"] == "#start"
        assert page.evaluate("scrollY") == 0
    user.open(url, "#C4-G6-F3")
    user.click("#back")
    assert user.press("Enter")["address"] == "#C4-G6-F3"
    second = user.press("Home")["moves"][1]
    user.press("ArrowDown")
    assert user.press("ArrowRight")["address"] == f"#{second}"
    page.go_back()
    assert user.click("tr[data-move=D3] td:nth-child(2)", times=2)["address"] == "#D3"


def test_the_table_hides_nothing_silently(user, url):
    page = user.page
    assert len(user.open(url, "#start")["moves"]) == 10
    expect(page.locator("#more-rows")).to_have_text("Show 5 more moves")
    seen = user.click("#more-rows")
    assert len(seen["moves"]) == 15
    expect(page.locator("#moves tbody")).to_contain_text("70% of 20")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    for descending in (True, False):
        values = [float(cells[1][:-1]) for cells in user.click("th button:text('Value')")["cells"]]
        assert values == sorted(values, reverse=descending)
    assert user.click("th button:text('Value')")["moves"] == seen["moves"]


def test_large_counts_sort_by_their_size(desktop, book):
    efforts = {"E5": 12_000, "C3": 900, "D4": 1_500_000}
    after = [valued(move, 0, "A1", effort=effort) for move, effort in efforts.items()]
    desktop.open(page_of(write_book(book, NINE, [*ADVISOR, valued("", 0, *efforts), *after])))
    assert desktop.click("th button:text('Visits')")["moves"] == ["D4", "E5", "C3"]


def test_names_stay_text_and_name_the_download(desktop, url):
    page = desktop.page
    desktop.open(url, "#G6-C4")
    assert page.title() == f"G6 C4 · {NAME}: opening book"
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename.startswith("script-img-src-x")
    assert download.value.suggested_filename.endswith("-G6-C4.sgf")
    game = sgf.Sgf_game.from_bytes(Path(download.value.path()).read_bytes())
    assert [n.get_move()[1] for n in game.get_main_sequence()[1:4]] == [(5, 6), (3, 2), (6, 3)]
    assert game.get_player_name("b") == NAME
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_a_pasted_game_shows_where_it_leaves_the_book(phone, url):
    phone.open(url, "#start")
    phone.page.fill("#typed", "1. c4, 2. e5 3. J9 4. J1 5. J1")
    seen = phone.press("Enter")
    assert seen["review"] == [
        "Black leaves the book at move 3, where the book has no move.",
        "White leaves the book at move 4, where the book has no move.",
    ]
    assert (seen["address"], seen["notice"]) == ("#C4-E5", "Move 5 is illegal: J1 is occupied.")
    assert [phone.click("#forward")["address"] for _ in range(2)] == ["#C4-E5-J9", "#C4-E5-J9-J1"]
    assert phone.click("#close-game")["review"] == []


def test_the_keyboard_keeps_its_focus(desktop, url):
    page = desktop.page
    desktop.open(url, "#start")
    page.focus("th button:text('Value')")
    assert [desktop.press("Enter")["focus"] for _ in range(3)] == ["Value"] * 3
    page.focus("#more-rows")
    assert desktop.press("Enter")["focus"] == "D3"
    seen = desktop.press("Tab")
    assert seen["focus"] == seen["moves"][1]
    assert desktop.press("ArrowUp")["focus"] == "D3"
    seen = desktop.press("Enter")
    assert (seen["address"], seen["focus"]) == ("#D3", seen["moves"][0])
    page.focus("#back")
    assert desktop.press("Enter")["focus"] == "← Back"


def test_a_games_colours_komi_and_rules_are_not_ignored(desktop, url):
    def paste(text):
        desktop.page.fill("#typed", text)
        return desktop.press("Enter")

    desktop.open(url, "#start")
    assert paste("W E5 B C3")["notice"] == "Move 1 is given to White, but it is Black's turn."
    assert paste("(;SZ[9]KM[7,50]RU[chinese];B[ee])")["review"][2:] == []
    assert paste("(;SZ[9]KM[0.5]RU[Japanese];B[ee])")["review"][2:] == [
        "The record has komi 0.5, but the book's moves and figures are for komi 7.5.",
        "The record has Japanese rules, but the book is for Chinese rules.",
    ]
    desktop.click("#close-game")


def test_a_downloaded_game_reopens_on_screen_though_it_repeats_a_position(phone, book):
    # Black gives up two stones and takes one back. Later the game resumes after two passes.
    moves = "A2 B2 J9 C2 J8 D1 B1 pass C1 A1 B1 pass pass E5"
    write_book(book, NINE, [Played("imported", line(moves), "B+R")])
    phone.open(page_of(book))
    with phone.page.expect_download() as download:
        phone.page.click("#download")
    phone.page.locator("#choose-file").scroll_into_view_if_needed()
    phone.page.evaluate("scrollBy(0, 1000)")
    phone.page.set_input_files("#file", download.value.path())
    expect(phone.page.locator("#line a")).to_have_count(15)
    assert phone.read()["notice"] == ""
    assert phone.is_on_screen("#board")
    assert phone.is_on_screen("#review")
    assert phone.click("#line a:last-child")["address"].count("-") == 13
    assert phone.click("#close-game")["notice"].endswith("repeats a position.")


DROP = """async (files) => {
  const seen = [], notice = document.querySelector("#notice span");
  for (const bytes of files) {
    notice.textContent = "waiting";
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "game.sgf"));
    dispatchEvent(new DragEvent("drop", { dataTransfer }));
    while (notice.textContent === "waiting") await new Promise((resolve) => setTimeout(resolve));
    const links = [...document.querySelectorAll("#line a")];
    seen.push([links.at(-1).hash.slice(1).split("-"), notice.textContent]);
  }
  return seen;
}"""


def test_dropped_records_read_as_the_importer_reads_them(desktop, url):
    desktop.open(url, "#start")
    dialects = DATA / "sgf-dialects"
    expected = {
        name: games[0]
        for name, games in json.loads((dialects / "expected.json").read_text()).items()
    }
    files = [list((dialects / name).read_bytes()) for name in expected]
    for (name, game), (moves, notice) in zip(
        expected.items(), desktop.page.evaluate(DROP, files), strict=True
    ):
        if "skipped" in game or game["handicap"]:
            assert ("handicap stones" if "moves" in game else "not an SGF record") in notice, name
        else:
            assert moves == game["moves"], name
    records = b"(;SZ[19];B[dd])", b"(;SZ[9];B[ee];B[cc])", b"(;SZ[9]C[;B[aa\\])](;B[ee])(;B[cc]))"
    assert desktop.page.evaluate(DROP, [list(record) for record in records])[1:] == [
        [["E5"], "Move 2 is given to Black, but it is White's turn."],
        [["E5"], ""],
    ]
    assert desktop.read()["review"][0] == "Black leaves the book at move 1, with E5 instead of D3."
    desktop.click("#close-game")


def test_19x19_is_readable_and_a_point_stays_where_it_was_tapped(phone, desktop, book):
    large = Settings(size=19)
    write_book(book, large, games_after("Q16 D4", 5, 2, engine=1, settings=large))
    url = page_of(book)

    def centre(user, name):
        box = user.page.locator(f"#board [data-move={name}]").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    phone.open(url)
    sizes = """() => [...document.querySelectorAll("#board text")].map(
      (text) => text.getAttribute("font-size") * text.getScreenCTM().a)"""
    assert min(phone.page.evaluate(sizes)) > 9.9
    assert phone.page.evaluate("document.documentElement.scrollWidth") <= 375
    missed, meant = centre(phone, "R16"), centre(phone, "Q16")
    for point, address in [(missed, ""), (meant, ""), (meant, "#Q16")]:
        phone.page.touchscreen.tap(*point)
        assert phone.read()["address"] == address
    phone.page.touchscreen.tap(*centre(phone, "D4"))
    assert phone.click("button:text('Play D4')")["address"] == "#Q16-D4"

    desktop.open(url)
    point = centre(desktop, "Q16")
    for _ in range(2):
        desktop.page.mouse.click(*point)
        seen = desktop.read()
        assert (seen["address"], seen["notice"]) == ("#Q16", "")
