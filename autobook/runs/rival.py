"""What a run says of safety: the book's worth against a rival, and its cost against the rest."""

from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path

from autobook.auditing.rival import play_rival, prepare_counter_book
from autobook.book.repertoire import Repertoire
from autobook.model.estimate import estimate
from autobook.model.lines import walk
from autobook.model.playing import Chooser
from autobook.options.groups import PlayingOptions
from autobook.play.lineup import EngineSpecs
from autobook.runs.state import RivalGames, Stopwatch

MOST_RIVAL_GAMES = 400
#: A counter-book with less than this share of the control's positions would flatter the book.
EQUAL_SIZE = 0.9
#: The cost of safety is added up over so many of the likeliest positions.
LIKELY_POSITIONS = 2000


def cost_of_safety(chooser: Chooser) -> float:
    """The score that the book gives up against the opponents that it knows, by its own estimate.

    In each position it is the value of the best move less that of the moves that are played.
    """
    cost = 0.0
    for visit in islice(walk(chooser), LIKELY_POSITIONS):
        if visit.choice:
            found = estimate(visit.stats, chooser.book.weighting)
            values = {visit.here.actual(each.move): each.value for each in found.moves}
            boldest = Chooser(chooser.book, safety=0.0).choice(visit.here, visit.stats)
            means = [
                sum(share * values.get(move, 0.0) for move, share in choice.shares.items())
                if choice.moves
                else found.think.value
                for choice in (boldest, visit.choice)
            ]
            cost += visit.chance * (means[0] - means[1]) / 2
    return max(0.0, cost)


def face_rival(
    folder: Path,
    specs: EngineSpecs,
    options: PlayingOptions,
    books: Mapping[float, Repertoire],
    watch: Stopwatch,
    deadline: float,
    *,
    tick: Callable[[], None],
) -> list[RivalGames]:
    """The control, and then each book, by its safety. Every step has an equal share of the time."""
    targets: dict[float | None, Repertoire] = {None: Repertoire(specs.settings)}
    targets.update(books.items())
    paths = {s: folder / f"counter-book-{b.digest()[:8]}" for s, b in targets.items()}
    steps, sizes = 2 * len(targets), dict[float | None, int]()

    def end_of_step(allowance: int = 1) -> float:
        nonlocal steps
        steps -= 1
        return watch.now() + (deadline - watch.now()) * allowance / (steps + 1)

    for safety, book in targets.items():
        wanted = sizes.get(None)
        # The control sets the size, so the others may take longer to reach it.
        with watch.until(end_of_step(2 if wanted else 1)) as stop:
            size = prepare_counter_book(
                paths[safety], specs, options, book, wanted, stop=stop, on_progress=lambda _: tick()
            )
            if size >= EQUAL_SIZE * (wanted or 1):
                sizes[safety] = size
        if None not in sizes:
            return []
    found, steps = [], len(sizes)
    for safety, size in sizes.items():
        with watch.until(end_of_step()) as stop:
            performance = play_rival(
                paths[safety], specs, options, targets[safety], MOST_RIVAL_GAMES,
                stop=stop, on_progress=lambda _: tick(),
            )  # fmt: skip
            found.append(RivalGames(safety, size, performance))
    return found
