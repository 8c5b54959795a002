"""Importing a made-up 9x9 book in KataGo's layout, as a .tar.gz of pages in no order.

python -m tools.bench_katago_book [--pages 200000] [--keep FOLDER]
python -m tools.bench_katago_book --agreement HTML_FOLDER

The second form imports real pages, and compares `gtp --safety 1` with their ranking.
"""

import argparse
import hashlib
import io
import tarfile
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from random import Random

from autobook.book.settings import Settings
from autobook.go.grid import PASS, preimage
from autobook.go.position import Position
from autobook.store.folder import Folder
from tests.formats.test_katago_book import browse, read
from tests.support import AUTOBOOK, fake, talk
from tools.measuring import autobook

SETTINGS = Settings(9, 7, "tromp-taylor", depth=100)
#: Pages show the top row first.
FLIP = SETTINGS.grid.symmetries[1]
ROW = "{{{},'p':0.1234,'wl':{:.4f},'ssM':-0.44,'wlRad':0.0612,'sRad':0.73,'v':3611,'av':3465,}},"
PAGE = """
<html>
<header>
<link rel="stylesheet" href="../book.css">
<script>
const nextPla = {player};
const pLink = '../{name}';
const pSym = 0;
const board = [{board}];
const links = {{{links}}};
const linkSyms = {{{symmetries}}};
const moves = [{rows}];

</script>
<script type="text/javascript" src="../book.js"></script>
</header>
<body>
</body>
</html>
"""


def name_of(position: Position) -> str:
    if position == SETTINGS.start:
        return "root/root.html"
    digest = hashlib.sha256(position.board + bytes([position.to_move])).hexdigest().upper()
    return f"{digest[8:10]}/{digest}.html"


def made_up_pages(count: int) -> Iterator[tuple[str, str]]:
    """Half are leaves. Moves come from a few points, so that lines transpose."""
    rng, rules = Random(count), SETTINGS.ruleset
    points = rng.sample(SETTINGS.grid.points, 81)
    todo, known = deque([(SETTINGS.start, 0)]), {name_of(SETTINGS.start)}
    while todo:
        position, depth = todo.popleft()
        links, rows = {}, []
        wanted = rng.choice([0, 0, 0, 2, 3, 5]) if len(todo) > 200 else 3
        for move in rng.sample(points[: 10 + 4 * depth], wanted):
            if not rules.is_legal(position, move):
                continue
            after = rules.play(position, move)
            if (child := name_of(after)) not in known:
                if len(known) == count:
                    continue
                known.add(child)
                todo.append((after, depth + 1))
            links[index := preimage(FLIP, move)] = child
            rows.append(ROW.format(f"'xy':[[{index % 9},{index // 9}],]", rng.uniform(-1, 1)))
        name = name_of(position)
        page = PAGE.format(
            player=position.to_move + 1,
            name=name,
            board="".join(f"{(position.board[point] + 1) % 3}," for point in FLIP[:-1]),
            links="".join(f"{index}:'../{child}'," for index, child in links.items()),
            symmetries="".join(f"{index}:0," for index in links),
            rows="".join(rows) + ROW.format("'move':'other'", rng.uniform(-1, 1)),
        )
        yield name, page


def write_archive(path: Path, count: int) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as archive:
        for name, page in sorted(made_up_pages(count)):
            member = tarfile.TarInfo(f"html/{name}")
            member.size = len(page)
            archive.addfile(member, io.BytesIO(page.encode()))


def agreement(pages: Path, book: Path) -> None:
    """Every line of the book, transpositions included, in the eight orientations by turns."""
    autobook("import", pages, book)
    settings, commands, tables = Folder.open(book).settings, [], []
    size, names = settings.size, settings.grid.names
    for number, item in enumerate(read(pages, settings)):
        line = tuple(settings.symmetries[number % 8][move] for move in item.line)
        _, rows, ours = browse(pages, line, size)
        # A book never passes, and has no move after a pass.
        if "xy" in rows[0] and PASS not in line:
            plays = (f"play {'bw'[ply % 2]} {names[move]}" for ply, move in enumerate(line))
            commands += ["clear_board", *plays, f"1 genmove {'bw'[len(line) % 2]}"]
            moves = ((row, y * size + x) for row in rows for x, y in row.get("xy", ()))
            tables.append((rows[0], {names[ours[point]]: row for row, point in moves}, len(line)))
    engine = fake("--answer", "genmove=resign")
    front = [*AUTOBOOK, "gtp", str(book), engine, "--safety", "1", "--book-timeout", "60"]
    replies, _ = talk(front, f"boardsize {size}", f"komi {settings.komi}", *commands)
    played, counts = [reply[3:] for reply in replies if reply.startswith("=1 ")], Counter[str]()
    for move, (first, rows, plies) in zip(played, tables, strict=True):
        if (row := rows.get(move)) is None:
            counts["left to the engine" if move == "resign" else "not on the page"] += 1
        else:
            loss = (first["wl"] - row["wl"]) / (2 if plies % 2 else -2)
            counts["first" if row is first else "within 2%" if loss <= 0.02 else "worse"] += 1
    print(f"{len(tables):,} lines:", ", ".join(f"{n:,} {name}" for name, n in counts.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200_000)
    parser.add_argument("--keep", type=Path, help="keep the archives, and reuse them next time")
    parser.add_argument("--agreement", type=Path, metavar="HTML_FOLDER")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.agreement:
            agreement(arguments.agreement, Path(name) / "book")
            return
        for pages in (arguments.pages // 10, arguments.pages):
            source = (arguments.keep or Path(name)) / f"{pages}.tar.gz"
            if not source.exists():
                write_archive(source, pages)
            book = Path(name) / f"{pages}-book"
            cost = autobook("import", source, book, "--komi", 7, "--rules", "tromp-taylor")
            print(
                f"{pages:,} pages: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU "
                f"({pages / cost.cpu_seconds:,.0f} pages a CPU-second), {cost.megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
