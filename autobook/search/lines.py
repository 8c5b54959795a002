"""Joining each position's pick into a book that has no gaps."""

from collections import deque
from collections.abc import Iterator

from autobook.book.pool import Place
from autobook.book.records import FBOOK
from autobook.book.repertoire import Entry, Repertoire
from autobook.go.grid import BLACK, PASS, WHITE, Line
from autobook.go.position import Key, Position
from autobook.search.picking import Pick, Picker


def repertoire(picker: Picker, depth: int | None = None) -> Repertoire:
    """`depth` is the most moves in a line, its reply included."""
    entries: dict[Key, Entry] = {}
    for side in (BLACK, WHITE):
        for key, entry in _lines(picker, side, depth):
            entries.setdefault(key, entry)
    if picker.min_games is None and not picker.has_own_games:
        # An imported fbook may have gaps, and keeps them.
        for key, place in picker.pool.places.items():
            wanted = FBOOK in place.node.priors and (depth is None or len(place.line) < depth)
            if wanted and (moves := picker.pick(place).moves):
                entries.setdefault(key, Entry(place.line, moves))
    ordered = sorted(entries.values(), key=lambda entry: (len(entry.line), entry.line))
    return Repertoire(picker.pool.settings, ordered)


def _lines(picker: Picker, side: int, depth: int | None) -> Iterator[tuple[Key, Entry]]:
    """Every position that `side` can meet while it keeps to the book."""
    pool, rules = picker.pool, picker.pool.settings.ruleset
    # The flag: `side` has a proven win, so every answer to it is followed, played or not.
    todo: deque[tuple[Line, Position, bool]] = deque([((), pool.settings.start, False)])
    seen = set()
    while todo:
        line, position, won = todo.popleft()
        key = position.canonical()[0]
        if key in seen or len(line) == depth:
            continue
        seen.add(key)
        place = pool.places.get(key)
        proof = place.node.total.proof if place else None
        won = proof == side or (won and proof is None)
        if position.to_move != side:
            onward = rules.legal_moves(position) if won else _expected(picker, place, position)
        else:
            pick = _pick(picker, position, won)
            if not pick.moves:
                continue
            yield key, Entry(line, pick.moves)
            won = pick.reason == "proven win"
            onward = [*pick.moves, *pool.steering.towards_pins(position)]
            if picker.min_games and not won:
                onward += _played(picker, place, position)
        for move in onward:
            still_won = won and (position.to_move != side or move in pick.moves)
            todo.append(((*line, move), rules.play(position, move), still_won))


def _pick(picker: Picker, position: Position, won: bool) -> Pick:
    """In the position's own orientation."""
    place, onto = picker.pool.anywhere(position)
    pick = picker.pick(place)
    if won and pick.reason not in ("pinned", "proven win"):
        solved = picker.solved(position)
        if solved.moves:
            return solved
    return pick._replace(moves=tuple(place.spellings(onto, move)[0] for move in pick.moves))


def _expected(picker: Picker, place: Place | None, position: Position) -> list[int]:
    return [*_played(picker, place, position), *picker.pool.extension.replies(position)]


def _played(picker: Picker, place: Place | None, position: Position) -> list[int]:
    """The moves that the book should be ready for."""
    if place is None:
        return []
    least, onto = picker.min_games or 1, position.canonical()[1]
    edges = place.node.edges.items()
    moves = {move for move, edge in edges if edge.all_games >= least or edge.proof is not None}
    return [place.spellings(onto, move)[0] for move in sorted((moves | place.kept) - {PASS})]
