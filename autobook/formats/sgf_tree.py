"""An SGF tree as a book: every move of every variation is a book move."""

from collections.abc import Collection, Iterator

from autobook.book.settings import Settings
from autobook.errors import IllegalMoveError, RecordError
from autobook.formats.sgf_read import SET_UP, SgfGame, game_of, read_turns
from autobook.formats.sgf_split import GameText, parse
from autobook.go.game import Game
from autobook.go.grid import BLACK, COLOUR_NAMES, WHITE, Line

#: A node's index, and how many of its moves have been played. Few nodes hold more than one.
_Place = tuple[int, int]


class SgfTree:
    """Raises RecordError for a tree that is malformed, cut short or past a limit."""

    def __init__(self, text: GameText) -> None:
        self._nodes, branches = parse(text, variations=True)
        self._children: dict[int, list[int]] = {}
        for index in range(1, len(self._nodes)):
            self._children.setdefault(branches.get(index, index - 1), []).append(index)
        #: The main line up to White's first stone, which gives the size, komi and handicap.
        self.opening: SgfGame = game_of(self._nodes[: self._opening_nodes()], text.charset_certain)
        self._start = self._strip_handicap()

    def _opening_nodes(self) -> int:
        index = 0
        while index in self._children and self._nodes[index].get("W", [b""])[0] in (b"", b"tt"):
            index += 1
        return index + 1

    def _strip_handicap(self) -> int:
        """Leave only moves in the opening's nodes, and return the last node that set a stone."""
        nodes, size, start = self._nodes[: self._opening_nodes()], self.opening.size, 0
        written = [read_turns(size, [node])[0] for node in nodes]
        surplus = sum(map(len, written)) - len(self.opening.turns)
        for index, node in enumerate(nodes):
            if node.keys() & SET_UP or (surplus > 0 and written[index]):
                start = index
                if surplus < 0 and "AB" in node:  # One stone is Black's first move.
                    self._nodes[index] = {"B": node["AB"], "W": node.get("W", [])}
                elif surplus > 0:
                    self._nodes[index], surplus = {}, surplus - len(written[index])
                else:
                    self._nodes[index] = {name: node[name] for name in node if name not in SET_UP}
        return start

    def choices(
        self, settings: Settings, colours: Collection[int] = (BLACK, WHITE)
    ) -> Iterator[tuple[Line, Line] | RecordError]:
        """Each line within the book's depth, with the moves of `colours` after it, the main first.

        Variations that start with the same moves are joined. One that cannot be played gives an
        error that names its line, and the others are still read. Moves are turned so that the
        handicap stones are the book's. Another size or handicap raises RecordError.
        """
        turn = self.opening.onto(settings)
        if any(len(self._children[index]) > 1 for index in range(self._start)):
            yield RecordError("set-up position", "a variation starts before the handicap is placed")
        todo: list[tuple[Game, list[_Place]]] = [(settings.game(), [(self._start, 0)])]
        while todo:
            game, places = todo.pop()
            line = tuple(game.moves)
            if len(line) >= settings.depth or game.finished:
                continue
            onward: dict[int, tuple[Game, list[_Place]]] = {}
            places.reverse()
            while places:
                index, played = places.pop()
                try:
                    if (written := self._move(index, played, game)) is None:
                        places += [(child, 0) for child in self._children.get(index, ())][::-1]
                        continue
                    if (move := turn[written]) not in onward:
                        onward[move] = game.followed_by(move), []
                    onward[move][1].append((index, played + 1))
                except (RecordError, IllegalMoveError) as error:
                    fault = (
                        error
                        if isinstance(error, RecordError)
                        else RecordError("illegal move", str(error))
                    )
                    where = f"after {settings.grid.spell(line)}" if line else "at the start"
                    yield RecordError(fault.kind, f"{where}, {fault.detail}")
            if onward and game.position.to_move in colours:
                yield line, tuple(onward)
            todo += reversed(onward.values())

    def _move(self, index: int, played: int, game: Game) -> int | None:
        """The node's next move, as written. None if it has no more."""
        node = self._nodes[index]
        if node.keys() & SET_UP:
            raise RecordError("set-up position", "the board is edited")
        turns, unreadable = read_turns(self.opening.size, [node])
        if played == len(turns):
            if unreadable:
                raise unreadable
            return None
        colour, move = turns[played]
        if colour != game.position.to_move:
            raise RecordError("moves out of turn", f"{COLOUR_NAMES[colour]} plays")
        return move
