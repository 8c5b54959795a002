"""Driving the page, and books to drive it on."""

import autobook
from autobook.book.records import Opinion, Replies, Steer
from tests.support import appointed, line, random_games, random_line

_SETTLED = """async () => {
  do await new Promise((resolve) => setTimeout(resolve));
  while (document.body.ariaBusy !== "false");
}"""
#: Everything that the tests read, in one round trip.
READ = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const text = (selector) => (all(selector)[0].hidden ? "" : all(selector)[0].textContent);
  const rows = all("#moves tbody tr:not(.rest)");
  return {
    address: location.hash, turn: text("#turn"), verdict: text("#verdict"),
    notice: text("#notice") && text("#notice span"),
    focus: document.activeElement === document.body ? null : document.activeElement.textContent,
    moves: rows.map((row) => row.dataset.move),
    headings: all("#moves th").map((cell) => cell.textContent),
    cells: rows.map((row) => [...row.cells].slice(1).map((cell) => cell.textContent)),
    stones: [all(".stone0").length, all(".stone1").length],
    review: all("#review:not([hidden]) li").map((item) => item.textContent),
    mainLines: rows.map((row) => row.nextElementSibling?.matches(".rest")
      ? row.nextElementSibling.textContent.split("Main line ")[1] ?? "" : ""),
    findings: all("#audit li").map((item) => item.textContent),
    coverage: text("#coverage"),
  };
}"""
_TOUR = f"""async (addresses) => {{
  const seen = [];
  for (const address of addresses) {{
    history.replaceState(null, "", address);
    dispatchEvent(new Event("hashchange"));
    await ({_SETTLED})();
    seen.push(({READ})());
  }}
  return seen;
}}"""


class Visitor:
    def __init__(self, page):
        self.page, self.troubles = page, []
        page.set_default_timeout(20_000)
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda what: self.troubles.append(what))
        page.on("request", self._requested)

    def _requested(self, request):
        if not request.url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:")):
            self.troubles.append(request.url)

    def open(self, url, address=""):
        if self.page.url.partition("#")[0] == url and address:
            self.page.evaluate("scrollTo(0, 0)")
            return self.tour([address])[0]
        self.page.goto(url + address)
        return self.read()

    def read(self):
        return self.page.evaluate(f"async () => {{ await ({_SETTLED})(); return ({READ})(); }}")

    def click(self, selector, times=1):
        self.page.click(selector, click_count=times)
        return self.read()

    def press(self, key):
        self.page.keyboard.press(key)
        return self.read()

    def set_safety(self, tenths):
        self.page.fill("#safety", str(tenths))
        return self.read()

    def is_on_screen(self, selector):
        box = self.page.locator(selector).bounding_box()
        return -1 < box["y"] < self.page.viewport_size["height"] - box["height"] + 1

    def tour(self, addresses):
        """What the page says at each address. Browsers limit how often the address may change."""
        return self.page.evaluate(_TOUR, addresses)


def address(settings, moves):
    return "#" + (settings.grid.spell(moves).replace(" ", "-") or "start")


def assert_agrees(seen, shown):
    """What a visitor read, with what `show --json` gives."""
    rows = {row["move"]: row for row in shown["moves"]}
    verdict = f"plays {shown['pick']}" if shown["pick"] else "ends here"
    if rows and not shown["pick"]:
        verdict = f"has no move for {'Black' if shown['to_move'] == 'B' else 'White'}"
    assert seen["verdict"] == f"The book {verdict}: {shown['explanation']}", shown["line"]
    assert len(seen["moves"]) in (len(rows), 10)
    scores = []
    for move, cells, main_line in zip(seen["moves"], seen["cells"], seen["mainLines"], strict=True):
        row, cell = rows[move], dict(zip(seen["headings"][1:], cells, strict=True))
        assert (cell["Plays"] or "0%") == f"{row['plays']:.0%}", shown["line"]
        assert (main_line or move).split() == row["main_line"], shown["line"]
        if cell.get("Score"):
            scores.append(float(cell["Score"].rstrip("%")) / 100)
            assert abs(scores[-1] - row["score"]) < 0.000502
    assert scores[1:] == sorted(scores[1:], reverse=True)


def exported(book, kind, **options):
    with autobook.open_book(book) as opened:
        return opened.export(kind, **options)


def page_of(book, name="page", **options):
    path = book.parent / f"{name}.html"
    path.write_text(exported(book, "html", **options), encoding="utf-8")
    return path.as_uri()


ADVISOR = appointed("advisor")


def valued(text, score, *moves, **more):
    weights = {line(move)[0]: 0.8**rank for rank, move in enumerate(moves)}
    return Opinion(text, line(text), "advisor", weights, ADVISOR[0].id, score=score, **more)


#: C3 is a trap. Opponents answer it with A1 and lose, but E5 refutes it.
RISKY = [
    *ADVISOR,
    valued("", 0, "E5", "C3", win_rate=0.1),
    valued("E5", -2, "C3"),
    valued("C3", 0, "E5", "A1"),
    valued("C3 A1", 20, "E5"),
    valued("C3 E5", -5, "G7"),
    Replies("replies", line("C3"), line("A1") * 40, "opponent"),
]
AUDIT = {
    "mistakes": [
        {"line": [], "move": "G7", "better": "E5", "loss": 5, "loss_interval": [3.5, 6.5]}
        | {"refutation": ["E5", "C3"], "chance": 0.25}
    ],
    "holes": [{"line": ["G7", "E5", "C3"], "move": "D7", "answer": "F4", "loss": None}],
}


def mixed_records(settings, rng):
    """Games, values, replies, imported lines with gaps, a pin and a ban, all on a few points."""
    records = [*ADVISOR, *random_games(settings, 60, among=5)]
    for number in range(60):
        moves = random_line(settings, rng, rng.randrange(1, 6), among=6)
        legal = list(filter(settings.game(moves).allows, settings.grid.points))[:6]
        weights, source = {move: rng.random() for move in legal}, ADVISOR[0].id
        if number % 5:
            records.append(
                Opinion(f"o{number}", moves, "advisor", weights, source, score=number % 3)
            )
            records.append(Replies(f"r{number}", moves, tuple(legal[:2]), "opponent"))
        else:
            records.append(Opinion(f"f{number}", moves, "fbook", {legal[-1]: 2.0, legal[0]: 1.0}))
    orders = {action: random_line(settings, rng, 3, among=5) for action in ("pin", "ban")}
    return records + [Steer(action, moves, action, 1) for action, moves in orders.items()]
