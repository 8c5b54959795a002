"""Reading a made-up 9x9 book in KataGo's layout, as a .tar.gz of pages in no order.

python -m tools.bench_katago_book [--pages 200000] [--keep FOLDER]
"""

import argparse
import hashlib
import io
import sys
import tarfile
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from random import Random

from autobook.book.settings import Settings
from autobook.go.grid import preimage
from autobook.go.position import Position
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
READER = """
import sys
from pathlib import Path
from autobook.book.settings import Settings
from autobook.formats.katago_book import BookPosition
from autobook.importing.katago_books import open_katago_book
with open_katago_book(Path(sys.argv[1])) as book:
    items = book.positions(Settings(9, 7, "tromp-taylor", depth=100))
    found = sum(isinstance(item, BookPosition) for item in items)
sys.exit(None if found > 0.98 * int(sys.argv[2]) else f"only {found} positions")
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200_000)
    parser.add_argument("--keep", type=Path, help="keep the archives, and reuse them next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for pages in (arguments.pages // 10, arguments.pages):
            source = (arguments.keep or Path(name)) / f"{pages}.tar.gz"
            if not source.exists():
                write_archive(source, pages)
            cost = autobook(source, pages, program=[sys.executable, "-c", READER])
            print(
                f"{pages:,} pages: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of CPU "
                f"({pages / cost.cpu_seconds:,.0f} pages a CPU-second), {cost.megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
