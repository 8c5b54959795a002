"""Measure a book's gain against the number of games that built it, and plot such figures.

python -m tools.gain_curve measure BOOKDIR 100 400 -- ENGINE_CMD OPPONENT_CMD --games 400
python -m tools.gain_curve plot books/results.json docs/images/gain.png

`measure` exports the book as it stood after each number of games, and passes the rest of the
command line to `autobook match`. `plot` needs autobook[plots].
"""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from autobook.book.pool import Pool
from autobook.search.picking import Picker

from autobook.book.records import Played
from autobook.formats import fbook
from autobook.search.lines import repertoire
from autobook.store.folder import Folder


def early_book(folder: Folder, games: int) -> str:
    """Evaluations carry no time, but one counts only in a position that games have reached."""
    records = list(folder.contents().records.values())
    played = sorted((r for r in records if isinstance(r, Played)), key=lambda game: game.time)
    others = [record for record in records if not isinstance(record, Played)]
    pool = Pool(folder.settings, [*played[:games], *others])
    return fbook.for_pachi(repertoire(Picker(pool, holds=partial(fbook.holds, folder.settings))))


def measure(bookdir: Path, stages: list[int], match: list[str]) -> None:
    folder = Folder.open(bookdir)
    for games in stages:
        book = Path(f"{bookdir.name}-{games}.fbook")
        book.write_text(early_book(folder, games))
        command = [sys.executable, "-m", "autobook", "match", *match, "--book", str(book), "--json"]
        for name in ("size", "komi", "rules"):
            command += [f"--{name}", str(getattr(folder.settings, name))]
        print(
            json.dumps({"built": games, **json.loads(subprocess.check_output(command))}), flush=True
        )


def plot(results: Path, picture: Path) -> None:
    from matplotlib import pyplot

    rows = [row for row in json.loads(results.read_text()) if row["rules"] != "nogo"]
    books = list(dict.fromkeys(row["book"] for row in rows))
    figure, panels = pyplot.subplots(1, len(books), figsize=(3.6 * len(books), 3.6), sharey=True)
    colours = {"GNU Go": "#2f81d6", "Fuego": "#e0762f", "Pachi": "#2a9d6f"}
    for panel, book in zip(panels, books, strict=True):
        ours = [row for row in rows if row["book"] == book]
        series = dict.fromkeys((row["opponent"], row["extended"]) for row in ours)
        for shift, (opponent, extended) in enumerate(series):
            points = [r for r in ours if (r["opponent"], r["extended"]) == (opponent, extended)]
            met = points[0]["met"]
            games = [0, *(row["built"] * (1 + 0.025 * shift) for row in points)]
            gains = [0, *(row["gain"][0] for row in points)]
            errors = [
                [0, *(abs(row["gain"][side] - row["gain"][0]) for row in points)] for side in (1, 2)
            ]
            label = f"v {opponent}{' (never met)' * (not met)}{', extended' * bool(extended)}"
            panel.errorbar(
                games, gains, errors, marker="D" if extended else "o", markersize=4, capsize=3,
                color=colours[opponent], linestyle="-" if met else "--" if extended else ":",
                label=label,
            )  # fmt: skip
        panel.axhline(0, color="grey", linewidth=0.7)
        panel.set(title=book, xlabel="games built")
        panel.legend(frameon=False, fontsize=8, loc="upper left")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Elo gained, with 95% interval")
    figure.tight_layout()
    figure.savefig(picture, dpi=110)


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["measure", "plot"])
    parser.add_argument("source", type=Path)
    parser.add_argument("rest", nargs="+")
    arguments = parser.parse_args(words[:split])
    if arguments.action == "measure":
        measure(arguments.source, [int(games) for games in arguments.rest], words[split + 1 :])
    else:
        plot(arguments.source, Path(arguments.rest[0]))


if __name__ == "__main__":
    main()
