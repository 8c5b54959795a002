from functools import cache
from random import Random

import pytest

from autobook.book.settings import Settings
from autobook.go.rules import NOGO
from autobook.go.solver import Solver
from tests.support import line, random_line


@cache
def mover_wins(size, mine, theirs):
    """Brute force from the definition, sharing no code with the product."""
    points = {(row, column) for row in range(size) for column in range(size)}

    def all_breathe(stones, empty):
        reached, grown = set(), set(empty)
        while grown != reached:
            reached = set(grown)
            grown |= {
                s for s in stones for r in reached if abs(s[0] - r[0]) + abs(s[1] - r[1]) == 1
            }
        return stones <= reached

    empty = points - mine - theirs
    return any(
        all_breathe(mine | {move}, empty - {move})
        and all_breathe(theirs, empty - {move})
        and not mover_wins(size, theirs, mine | {move})
        for move in empty
    )


def brute_winner(position):
    size, mover = position.grid.size, position.to_move
    mine, theirs = (
        frozenset(divmod(p, size) for p, there in enumerate(position.board) if there == colour)
        for colour in (mover, 1 - mover)
    )
    return mover if mover_wins(size, mine, theirs) else 1 - mover


@pytest.mark.parametrize(
    ("size", "moves", "winning"),
    [
        (2, "", "A1 B1 A2 B2"),
        (3, "", "A1 B1 C1 A2 B2 C2 A3 B3 C3"),
        (3, "A1 C2", "B3 C3"),
        (3, "B1 A1", "C1 B2 B3"),
    ],
)
def test_known_answers(size, moves, winning):
    settings, solver = Settings(size, rules="nogo"), Solver(NOGO)
    position = settings.position(line(moves, settings))
    wins = [m for m in NOGO.legal_moves(position) if solver.winner(NOGO.play(position, m)) == 0]
    assert settings.grid.spell(wins) == winning


@pytest.mark.parametrize(("size", "played"), [(3, 1), (3, 2), (3, 4), (4, 8), (4, 9)])
def test_the_solver_agrees_with_brute_force(size, played):
    settings, solver, rng = Settings(size, rules="nogo"), Solver(NOGO), Random(played)
    for _ in range(8):
        position = settings.position(random_line(settings, rng, played))
        assert solver.winner(position) == brute_winner(position)
