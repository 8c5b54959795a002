"""Pins and bans in force. They belong to positions, so they hold in every transposition.

Moves that go in and out are in the canonical orientation of their position.
"""

from collections import defaultdict
from collections.abc import Iterable, Set

from autobook.book.records import Steer
from autobook.book.settings import Settings
from autobook.go.grid import PASS
from autobook.go.position import Key

_NO_MOVES: Set[int] = frozenset()


class Steering:
    def __init__(self, settings: Settings, orders: Iterable[Steer]) -> None:
        pins: dict[Key, tuple[int, Steer]] = {}
        bans: dict[tuple[Key, int], Steer] = {}

        for order in sorted(orders, key=lambda order: (order.serial, order.id)):
            key, move = settings.identify(order.moves)
            if order.action == "pin":
                pins[key] = move, order
            elif order.action == "ban":
                bans[key, move] = order
            # A later order overrides an earlier one that contradicts it.
            if order.action in ("pin", "unban"):
                bans.pop((key, move), None)
            elif key in pins and pins[key][0] == move:
                del pins[key]
        self.orders = [order for _, order in pins.values()] + list(bans.values())
        #: No order concerns a position this many moves in, or later.
        self.reach = max((len(order.moves) for order in self.orders), default=0)
        self._pins = {key: move for key, (move, _) in pins.items()}
        self._bans: defaultdict[Key, set[int]] = defaultdict(set)
        self._towards_pins: defaultdict[Key, set[int]] = defaultdict(set)
        self._towards_orders: defaultdict[Key, set[int]] = defaultdict(set)
        for key, move in bans:
            self._bans[key].add(move)
        for order in self.orders:
            for ply in range(len(order.moves)):
                key, move = settings.identify(order.moves[: ply + 1])
                self._towards_orders[key].add(move)
                earlier_own_move = ply in range(len(order.moves) - 3, -1, -2)
                open_move = move != PASS and (key, move) not in bans
                if order.action == "pin" and earlier_own_move and open_move:
                    self._towards_pins[key].add(move)

    def pinned(self, key: Key) -> int | None:
        return self._pins.get(key)

    def banned(self, key: Key) -> Set[int]:
        return self._bans.get(key, _NO_MOVES)

    def towards_pins(self, key: Key) -> list[int]:
        """The moves by which the player to move heads for a later pin of theirs."""
        return sorted(self._towards_pins.get(key, ()))

    def towards_orders(self, key: Key) -> Set[int]:
        """The moves of either player that are in the line of any order."""
        return self._towards_orders.get(key, _NO_MOVES)
