"""`show` for an fbook, which has moves and no figures."""

from typing import Any, NamedTuple

from rich.console import Group
from rich.text import Text

from autobook.book.paths import Oriented
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.exploring.table import LETTERS, board_text, heading
from autobook.go.grid import COLOUR_LETTERS, Line


class FbookPosition(NamedTuple):
    settings: Settings
    line: Line
    here: Oriented
    #: The book's own, best first.
    moves: Line
    #: For each move that the book is ready for as the other colour, its answer.
    answers: dict[int, int]

    @classmethod
    def of(cls, book: Repertoire, line: Line) -> "FbookPosition":
        """Each move stands for its mirror images, and is the least of them."""
        game = book.settings.game(line)
        here, answers = Oriented.of(game.position), {}
        for move in game.allowed_among(book.settings.grid.points):
            is_least = move == here.actual(here.canonical(move))
            if is_least and (replies := book.replies(game.followed_by(move))):
                answers[move] = replies[0]
        moves = (here.actual(here.canonical(move)) for move in book.replies(game))
        return cls(book.settings, line, here, tuple(dict.fromkeys(moves)), answers)


def as_json(found: FbookPosition) -> dict[str, Any]:
    names, here = found.settings.grid.names, found.here

    def named(move: int) -> dict[str, Any]:
        others = here.symmetric_moves(here.canonical(move))[1:]
        return {"move": names[move], "same_as": [names[other] for other in others]}

    return {
        "line": [names[move] for move in found.line],
        "to_move": COLOUR_LETTERS[here.position.to_move],
        "pick": names[found.moves[0]] if found.moves else None,
        "moves": [{**named(move), "pick": move == found.moves[0]} for move in found.moves],
        "answers": [{**named(move), "answer": names[to]} for move, to in found.answers.items()],
    }


def render(found: FbookPosition) -> Group:
    settings, line, here, moves, answers = found
    names = settings.grid.names
    marks = dict.fromkeys(answers, ("+", "cyan"))
    marks |= {move: (letter, "bold green") for move, letter in zip(moves, LETTERS, strict=False)}
    lettered = (f"{names[move]} ({letter})" for move, letter in zip(moves, LETTERS, strict=False))
    notes = [f"The book plays {' or '.join(lettered)}." if moves else "The book has no move here."]
    if answers:
        pairs = ", ".join(f"{names[move]} with {names[to]}" for move, to in answers.items())
        notes.append(f"As the other colour, it answers (+) {pairs}.")
    title = Text(f"{heading(settings, line, here.position)}\n", "bold")
    return Group(title, board_text(settings, line, here.position, marks), Text("\n".join(notes)))
