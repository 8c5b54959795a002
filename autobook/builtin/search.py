"""Monte Carlo tree search with RAVE, which also proves wins and losses where rules allow."""

from collections.abc import Callable
from random import Random

from autobook.go.grid import BLACK, PASS, WHITE
from autobook.go.playout import Scratch, go_playout, nogo_playout

#: The number of real playouts at which they weigh as much as all-moves-as-first results.
RAVE_EQUIVALENCE = 300
EXPAND_AT = 3


class GoVariant:
    #: Whether a player with no move has lost.
    exact = False

    def __init__(self, komi: float) -> None:
        self._komi = komi

    def moves(self, scratch: Scratch) -> list[int]:
        return [move for move in scratch.empty if scratch.sensible_in_go(move)] or [PASS]

    def prior(self, scratch: Scratch, move: int) -> tuple[float, float]:
        """Imagined wins and games."""
        # Random play cannot tell that the edge is poor while the board is open.
        grid = scratch.grid
        if move != PASS and grid.size > 4 and len(scratch.empty) > 0.75 * len(scratch.board):
            height = min(grid.height(move), 2)
            return (2.0, 7.0, 11.0)[height], 20
        return 2, 4

    def playout(self, scratch: Scratch, rng: Random, moves: list[int]) -> int:
        go_playout(scratch, rng, moves)
        owners = scratch.owners()
        lead = owners.count(BLACK) - owners.count(WHITE) - self._komi
        if not lead:
            return rng.choice((BLACK, WHITE))  # A draw is half a win.
        return BLACK if lead > 0 else WHITE


class NoGoVariant:
    exact = True

    def __init__(self, *, thrifty: bool) -> None:
        self._thrifty = thrifty

    def moves(self, scratch: Scratch) -> list[int]:
        return [move for move in scratch.empty if scratch.legal_in_nogo(move, scratch.to_move)]

    def prior(self, scratch: Scratch, move: int) -> tuple[float, float]:
        return 2, 4

    def playout(self, scratch: Scratch, rng: Random, moves: list[int]) -> int:
        return nogo_playout(scratch, rng, moves, thrifty=self._thrifty)


Variant = GoVariant | NoGoVariant


class SearchNode:
    """A move, with results for the player who makes it."""

    __slots__ = ("children", "move", "proven", "rave_visits", "rave_wins", "visits", "wins")

    def __init__(self, move: int, prior: tuple[float, float] = (1, 2)) -> None:
        self.move = move
        self.wins = self.visits = 0
        self.rave_wins, self.rave_visits = prior
        self.children: list[SearchNode] | None = None
        #: True for a certain win, False for a certain loss.
        self.proven: bool | None = None

    def urgency(self) -> float:
        if self.proven is not None:
            return 2.0 if self.proven else -1.0
        rave = self.rave_wins / self.rave_visits
        if not self.visits:
            return rave
        weight = self.rave_visits / (
            self.rave_visits + self.visits + self.rave_visits * self.visits / RAVE_EQUIVALENCE
        )
        return weight * rave + (1 - weight) * self.wins / self.visits


def search(
    start: Scratch,
    moves: list[int],
    variant: Variant,
    playouts: float,
    rng: Random,
    out_of_time: Callable[[], bool] = bool,
) -> SearchNode:
    """The root of a search over `moves`, which must not be empty; its children come best first."""
    root = SearchNode(PASS)
    _expand(root, start, moves, variant, rng)
    while root.proven is None and root.visits < playouts:
        _simulate(root, start.copy(), variant, rng)
        if out_of_time():
            break
    assert root.children
    ranks = {True: 1, None: 0, False: -1}
    root.children.sort(key=lambda b: (ranks[b.proven], b.wins, b.urgency()), reverse=True)
    return root


def _expand(
    node: SearchNode, scratch: Scratch, moves: list[int], variant: Variant, rng: Random
) -> None:
    node.children = [SearchNode(move, variant.prior(scratch, move)) for move in moves]
    rng.shuffle(node.children)


def _simulate(root: SearchNode, scratch: Scratch, variant: Variant, rng: Random) -> None:
    first, path, moves = scratch.to_move, [root], []
    while (node := path[-1]).children and node.proven is None:
        child = max(node.children, key=SearchNode.urgency)
        scratch.play(child.move)
        path.append(child)
        moves.append(child.move)
        # Near the end of an exact game, expanding at once is what makes proofs cheap.
        eager = variant.exact and len(node.children) < 8
        if child.children is None and (eager or child.visits >= EXPAND_AT):
            _expand(child, scratch, variant.moves(scratch), variant, rng)
            child.proven = None if child.children else True
            break
    if path[-1].proven is None:
        winner = variant.playout(scratch, rng, moves)
    else:
        winner = 1 - scratch.to_move if path[-1].proven else scratch.to_move
    for depth, node in reversed(list(enumerate(path))):
        won = (first + depth) % 2 == winner
        node.visits += 1
        node.wins += not won
        if not node.children:
            continue
        # Only a point's first stone says anything about playing there now.
        first_by = {move: ply % 2 for ply, move in reversed(list(enumerate(moves[depth:])))}
        for child in node.children:
            if first_by.get(child.move) == 0:
                child.rave_visits += 1
                child.rave_wins += won
        if variant.exact:
            outcomes = {child.proven for child in node.children}
            node.proven = False if True in outcomes else None if None in outcomes else True
