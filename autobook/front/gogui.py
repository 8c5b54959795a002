"""The commands that the front adds to the engine's: GoGui's drawing, and a server's notices."""

from autobook.front.books import Found
from autobook.front.relay import Reply

BOOK_MOVES = "autobook-book_moves"
ANALYZE_COMMANDS = "gogui-analyze_commands"
OPPONENT_NAME = "cgos-opponent_name"
GAME_OVER = ("cgos-gameover", "kgs-game_over")
#: A server's client sends these only to an engine that lists them, and stops at a refusal.
NOTICES = (OPPONENT_NAME, *GAME_OVER)
OWN_COMMANDS = (BOOK_MOVES, ANALYZE_COMMANDS, *NOTICES)


def with_own_commands(command: str, words: list[str], reply: Reply) -> Reply:
    """The engine's reply, with our commands added wherever it lists its own."""
    if command == "known_command" and len(words) == 1 and words[0] in OWN_COMMANDS:
        return Reply(True, "true")
    if command == "list_commands" and reply.accepted:
        added = [name for name in OWN_COMMANDS if name not in reply.text.split()]
        return Reply(True, "\n".join([reply.text, *added]).strip())
    if command in NOTICES and not reply.accepted:
        return Reply(True, "")
    if command == ANALYZE_COMMANDS:
        theirs = reply.text if reply.accepted else ""
        return Reply(True, f"{theirs}\ngfx/Book Moves/{BOOK_MOVES} %m".strip())
    return reply


def draw(found: Found) -> str:
    """GoGui's graphics commands: each move's rank, on all of its mirror images."""
    position = found.game.position
    ranks: dict[tuple[int, int], int] = {}
    for rank, move in enumerate(found.moves, 1):
        ranks.setdefault(position.identify(move), rank)
    labels = [
        f"{position.grid.names[point]} {ranks[identity]}"
        for point in position.grid.points
        if (identity := position.identify(point)) in ranks and found.game.allows(point)
    ]
    text = f"{found.source.name}: {position.grid.spell(found.moves)}"
    return f"LABEL {' '.join(labels)}\nTEXT {text}"
