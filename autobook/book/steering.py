"""Pins and bans in force. They belong to positions, so they hold in every transposition."""

from collections import defaultdict
from collections.abc import Iterable

from autobook.book.records import Steer
from autobook.book.settings import Settings
from autobook.go.grid import PASS, Line, preimage
from autobook.go.position import Key, Position


class Steering:
    def __init__(self, settings: Settings, orders: Iterable[Steer]) -> None:
        self._pins: dict[Key, tuple[int, Steer]] = {}
        self._bans: dict[tuple[Key, int], Steer] = {}
        for order in sorted(orders, key=lambda order: (order.serial, order.id)):
            key, move = settings.position(order.moves[:-1]).identify(order.moves[-1])
            if order.action == "pin":
                self._pins[key] = move, order
            elif order.action == "ban":
                self._bans[key, move] = order
            # A later order overrides an earlier one that contradicts it.
            if order.action in ("pin", "unban"):
                self._bans.pop((key, move), None)
            elif key in self._pins and self._pins[key][0] == move:
                del self._pins[key]
        self.orders = [order for _, order in self._pins.values()] + list(self._bans.values())
        self._paths: defaultdict[Key, set[int]] = defaultdict(set)
        for _, order in self._pins.values():
            for ply in range(len(order.moves) - 3, -1, -2):
                step = settings.position(order.moves[:ply]).identify(order.moves[ply])
                if step not in self._bans and step[1] != PASS:
                    self._paths[step[0]].add(step[1])
        #: No order concerns a position this many moves in, or later.
        self.reach = max((len(order.moves) for order in self.orders), default=0)

    def pinned(self, position: Position) -> int | None:
        """The pinned move, in the position's own orientation."""
        if not self._pins:
            return None
        key, symmetries = position.canonical()
        if key not in self._pins:
            return None
        return min(preimage(symmetry, self._pins[key][0]) for symmetry in symmetries)

    def towards_pins(self, position: Position) -> Line:
        """The moves by which the player to move heads for a later pin of theirs."""
        return position.look_up(self._paths)

    def is_pinned(self, position: Position, move: int) -> bool:
        if not self._pins:
            return False
        key, image = position.identify(move)
        return key in self._pins and self._pins[key][0] == image

    def is_banned(self, position: Position, move: int) -> bool:
        return bool(self._bans) and position.identify(move) in self._bans
