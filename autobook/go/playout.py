"""A mutable board that is fast enough for random games."""

from random import Random

from autobook.go.grid import PASS
from autobook.go.position import EMPTY, NO_KO, Position


class Scratch:
    """Chains keep their liberties as bit masks, so legality needs no flood fill."""

    __slots__ = ("board", "chain", "empty", "grid", "ko", "liberties", "stones", "to_move")

    def __init__(self, position: Position) -> None:
        self.grid = position.grid
        points = self.grid.points
        self.board = [EMPTY] * len(points)
        self.chain = list(points)
        self.liberties = [0] * len(points)
        self.stones: list[tuple[int, ...]] = [()] * len(points)
        self.empty = list(points)
        for point, colour in enumerate(position.board):
            if colour != EMPTY:
                self.to_move = colour
                self.play(point)
        self.to_move, self.ko = position.to_move, position.ko

    def copy(self) -> "Scratch":
        twin = Scratch.__new__(Scratch)
        twin.grid, twin.to_move, twin.ko = self.grid, self.to_move, self.ko
        twin.board, twin.chain, twin.empty = self.board[:], self.chain[:], self.empty[:]
        twin.liberties, twin.stones = self.liberties[:], self.stones[:]
        return twin

    def play(self, move: int) -> None:
        """Play a move that is known to be legal."""
        mover = self.to_move
        self.to_move, self.ko = 1 - mover, NO_KO
        if move == PASS:
            return
        board, chain, liberties, stones = self.board, self.chain, self.liberties, self.stones
        board[move] = mover
        chain[move] = move
        self.empty.remove(move)
        others, free = ~(1 << move), 0
        joined: tuple[int, ...] = (move,)
        captured: tuple[int, ...] = ()
        for point in self.grid.neighbours[move]:
            there, head = board[point], chain[point]
            if there == EMPTY:
                free |= 1 << point
            elif there != mover:
                liberties[head] &= others
                if not liberties[head] and head not in captured:
                    captured += stones[head]
            elif head != move:
                free |= liberties[head]
                joined += stones[head]
                for stone in stones[head]:
                    chain[stone] = move
        liberties[move], stones[move] = free & others, joined
        if captured:
            if len(captured) == 1 == len(joined) and not free:
                self.ko = captured[0]
            self._lift(captured, mover)

    def _lift(self, captured: tuple[int, ...], captor: int) -> None:
        self.empty += captured
        for stone in captured:
            self.board[stone] = EMPTY
            for point in self.grid.neighbours[stone]:
                if self.board[point] == captor:
                    self.liberties[self.chain[point]] |= 1 << stone

    def sensible_in_go(self, move: int) -> bool:
        """Legal, and not filling the mover's own eye."""
        board, mover, bit = self.board, self.to_move, 1 << move
        legal, eye = False, True
        for point in self.grid.neighbours[move]:
            there = board[point]
            if there == EMPTY:
                return True
            last_liberty = self.liberties[self.chain[point]] == bit
            legal = legal or last_liberty != (there == mover)
            eye = eye and there == mover and not last_liberty
        if eye:
            corners = self.grid.diagonals[move]
            return [board[point] for point in corners].count(1 - mover) > (len(corners) == 4)
        return legal and move != self.ko

    def legal_in_nogo(self, move: int, colour: int) -> bool:
        board, bit, legal = self.board, 1 << move, False
        for point in self.grid.neighbours[move]:
            there = board[point]
            if there == EMPTY:
                legal = True
            elif self.liberties[self.chain[point]] != bit:
                legal = legal or there == colour
            elif there != colour:
                return False
        return legal

    def owners(self) -> list[int]:
        """Who holds each point once a playout has left only one-point eyes."""
        owners = self.board[:]
        for point in self.empty:
            around = {self.board[neighbour] for neighbour in self.grid.neighbours[point]}
            if len(around) == 1:
                owners[point] = around.pop()
        return owners


def go_playout(scratch: Scratch, rng: Random, moves: list[int]) -> None:
    """Play to the end, appending to `moves`: answer an atari at the last move, else at random."""
    empty, sensible, random = scratch.empty, scratch.sensible_in_go, rng.random
    last, passes = PASS, 0
    for _ in range(3 * len(scratch.board)):
        move = _urgent_move(scratch, last) if last != PASS else PASS
        if move == PASS:
            untried = len(empty)
            while untried:
                index = int(random() * untried)
                if sensible(empty[index]):
                    move = empty[index]
                    break
                untried -= 1
                empty[index], empty[untried] = empty[untried], empty[index]
        passes = passes + 1 if move == PASS else 0
        if passes == 2:
            return
        scratch.play(move)
        moves.append(move)
        last = move


def _urgent_move(scratch: Scratch, last: int) -> int:
    for point in (last, *scratch.grid.neighbours[last]):
        if scratch.board[point] != EMPTY:
            liberties = scratch.liberties[scratch.chain[point]]
            if not liberties & (liberties - 1):
                move = liberties.bit_length() - 1
                if scratch.sensible_in_go(move):
                    return move
    return PASS


def nogo_playout(scratch: Scratch, rng: Random, moves: list[int], *, thrifty: bool) -> int:
    """Play to the end and return the winner.

    A thrifty player takes points open to both first, and saves those that only they can play.
    A point closed to a player never reopens, so each player looks at it at most twice.
    """
    legal, board = scratch.legal_in_nogo, scratch.board
    todo = [rng.sample(scratch.empty, len(scratch.empty)) for _ in range(2)]
    saved: list[list[int]] = [[], []]
    while True:
        mover = scratch.to_move
        while fresh := todo[mover] or saved[mover]:
            move = fresh.pop()
            if board[move] != EMPTY or not legal(move, mover):
                continue
            if not thrifty or fresh is saved[mover] or legal(move, 1 - mover):
                break
            saved[mover].append(move)
        else:
            return 1 - mover
        scratch.play(move)
        moves.append(move)
