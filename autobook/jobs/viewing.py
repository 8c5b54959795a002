"""The exports for people: the page, the graph and SGF variations."""

from functools import partial

from autobook.book.game_lists import game_lists
from autobook.book.overview import commonest_first
from autobook.errors import AutobookError
from autobook.jobs.books import parse_line
from autobook.search.playing import Chooser
from autobook.store.reader import Reader
from autobook.views import branches, graph, page, variations
from autobook.views.explorer import Explorer

#: Up to this many games, people are shown even the moves that only one game played.
SMALL_BOOK = 40
#: Positions in a graph by default, and at most in a graph or in SGF.
GRAPH_POSITIONS, MAX_GRAPH_POSITIONS, MAX_SGF_POSITIONS = 40, 2000, 200_000


def view_of(
    book: Reader, kind: str, moves: str, depth: int | None, least: int | None
) -> tuple[str, str]:
    """The text, and a few words that say what it is."""
    settings, games = book.settings, book.overview.games
    line, explorer = parse_line(settings, moves), Explorer(Chooser(book))
    start = explorer.look(settings.position(line))
    if not start.rows and not start.games and start.proof is None:
        where = f"after {settings.grid.spell(line)}; `build --line` plays some" if line else "yet"
        raise AutobookError(f"nothing to export: the book has no games {where}")
    engines, opponents = (
        ", ".join(commonest_first(names))
        for names in (book.overview.engines, book.overview.opponents)
    )
    title = f"{engines}: opening book" if engines else "Opening book"
    against = f" against {opponents}" if opponents else ""
    about = f"{games:,} games{against}; {settings.describe()}"
    title, about = ("".join(c if c.isprintable() else "?" for c in t) for t in (title, about))
    if kind == "html":
        lists = partial(game_lists, settings, book.games(), connected=True)
        text = page.to_html(explorer, lists, line, depth, least or 0, title, about)
        return text, f"a page of {len(text) / 1e6:.1f} MB"
    most = MAX_GRAPH_POSITIONS if least else GRAPH_POSITIONS
    min_games = least or (1 if games <= SMALL_BOOK else 2)
    top, left_out = branches.cut(
        explorer, line, depth, min_games, MAX_SGF_POSITIONS if kind == "sgf" else most
    )
    summary = "a tree"
    if left_out:
        summary += f", without {left_out:,} less-played branches,"
    if kind == "sgf":
        return variations.to_sgf(settings, top, f"{title}. {about}."), summary
    return graph.to_dot(settings, top, left_out, f"{title}. {about}."), summary
