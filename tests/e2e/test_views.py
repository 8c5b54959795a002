import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright
from sgfmill import sgf

from autobook.book.records import Played
from tests.support import NINE, games_after, line, program, run, write_book

NAME = '</script><img src=x onerror=alert(1)> "q" [red]\\N &amp; {{data}} \\'
PLAYERS = {"black": NAME, "white": "\x1b[2Jother"}


@pytest.fixture
def book(book):
    records = games_after("C4 G6 F3", 14, 6, **PLAYERS) + games_after("E5", 3, 9, **PLAYERS)
    records += [Played(str(n), line("A1 B1 E5 A2 pass pass"), "W+1") for n in range(6)]
    return write_book(book, NINE, records)


def test_names_stay_text_in_the_terminal_and_in_sgf(book):
    text = run("status", book).stdout
    assert NAME in text
    assert "\x1b" not in text
    assert NAME in sgf.Sgf_game.from_string(
        run("export", book, "--format", "sgf").stdout
    ).get_root().get("C")


def drawn(book, *options):
    source = run("export", book, "--format", "dot", *options).stdout
    done = subprocess.run([program("dot"), "-Tsvg"], input=source, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    texts = ElementTree.fromstring(done.stdout).findall(".//{*}text")
    return source, [text.text.replace("\xa0", " ") for text in texts]


def test_graphviz_draws_the_tree(book):
    source, texts = drawn(book, "--min-games", 4)
    assert texts[0].startswith(NAME)
    assert {"Black D3 ★", "value 70%   visits 20", "White pass"} <= set(texts)
    assert source.count("doubleoctagon") == 1
    assert min(int(text.split()[-1]) for text in texts if text.startswith("value")) >= 4
    assert drawn(book)[0].count("->") == 39
    assert [
        t for t in drawn(book, "--line", "g6", "--depth", 1)[1] if t[:6] in ("White ", "Black ")
    ] == ["White C4"]


@pytest.fixture
def page(book):
    run("export", book, "--format", "html", "-o", "page.html")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page, troubles = browser.new_page(), []
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda what: troubles.append(what))
        page.on(
            "request",
            lambda request: request.url[:5] in ("file:", "data:") or troubles.append(request),
        )
        page.goto(Path("page.html").resolve().as_uri())
        yield page
        browser.close()
    assert troubles == []


def test_clicking_through_the_page(page):
    moves, turn = page.locator("tbody tr td:first-child a"), page.locator("#turn")
    expect(page.locator("h1")).to_have_text(f"{NAME}: opening book")
    expect(moves).to_have_text(["D3", "E5", "A1"])
    expect(page.locator("#plot polyline")).to_have_count(3)
    page.get_by_role("button", name="Win rate").click()
    page.get_by_role("button", name="Win rate").click()
    expect(moves).to_have_text(["A1", "E5", "D3"])

    page.locator("#board [data-move=G6]").click()
    expect(turn).to_have_text("White to play · 20 games")
    expect(moves).to_have_text(["C4"])
    page.keyboard.press("ArrowRight")
    expect(moves).to_have_text(["D7"])
    assert page.url.endswith("#G6-C4")
    with page.expect_download() as download:
        page.locator("#download").click()
    game = sgf.Sgf_game.from_bytes(Path(download.value.path()).read_bytes())
    assert [node.get_move()[1] for node in game.get_main_sequence()[1:4]] == [
        (5, 6),
        (3, 2),
        (6, 3),
    ]
    assert game.get_player_name("b") == NAME

    page.go_back()
    expect(moves).to_have_text(["C4"])
    page.keyboard.press("Home")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowRight")
    expect(turn).to_have_text("White to play · 12 games")

    page.goto(page.url.partition("#")[0] + "#j9-h9-e5-j8")
    page.reload()
    expect(page.locator(".stone0")).to_have_count(1)
    expect(moves).to_have_text(["pass"])
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
