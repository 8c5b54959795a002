"""`status`: what the root says about a book, and whether its build is wasting time."""

from typing import Any

from autobook.book.node import OTHERS, Node
from autobook.book.settings import Settings
from autobook.go.grid import BLACK, COLOUR_LETTERS, COLOUR_NAMES, WHITE
from autobook.search.advice import Trial

#: Fewer games than this say too little to warn about.
ENOUGH = 20
LOPSIDED = 0.9


def _section(root: Node, prefix: str) -> dict[str, int]:
    found = sorted(root.census.items(), key=lambda item: (-item[1], item[0]))
    return {key.removeprefix(prefix): count for key, count in found if key.startswith(prefix)}


def summarise(settings: Settings, root: Node, in_flight: int) -> dict[str, Any]:
    total = root.total
    played = total.games[BLACK] + total.games[WHITE]
    # The root's wins are those of the player who does not move first.
    first, second = root.to_move, 1 - root.to_move
    engine_wins = total.wins[second] + total.games[first] - total.wins[first]
    second_share = (total.wins[BLACK] + total.wins[WHITE]) / played if played else None
    trial = Trial.of(root.census)
    status = {
        "games": total.all_games,
        "in_flight": in_flight,
        "voided": root.census["voided"],
        "nodes": total.nodes,
        "proven": None if total.proof is None else COLOUR_LETTERS[total.proof],
        **settings.as_dict(),
        "played": played,
        "imported": total.games[OTHERS],
        "distinct": sum(total.distinct),
        "engine_score": engine_wins / played if played else None,
        "black_score": second_share
        if second == BLACK or second_share is None
        else 1 - second_share,
        "engines": _section(root, "engine:"),
        "opponents": _section(root, "opponent:"),
        "scored_by": _section(root, "scored_by:"),
        "advisor": {
            "trusted": trial.trusted,
            "positions": root.census["advice"],
            **{
                name: {"games": arm.games, "wins": arm.points}
                for name, arm in trial._asdict().items()
            },
        },
    }
    return status | {"warnings": _warnings(settings, status, _section(root, "note:"))}


def _warnings(settings: Settings, status: dict[str, Any], notes: dict[str, int]) -> list[str]:
    played, voided, found = status["played"], status["voided"], []
    if voided >= 3 and voided > 0.1 * (played + voided):
        found.append(
            f"{voided:,} games were voided: read why with `autobook games --voided`, then fix the "
            "engine or raise --move-timeout"
        )
    if len(status["engines"]) > 1:
        found.append("games of different engines are mixed: a book suits one, so keep one for each")
    for note, problem in (
        ("disputed", "the scorers disagreed on the winner of {}: add --referee"),
        (
            "dead stones decide",
            "dead stones decided {} counted by the rules: add --referee, "
            "or have the engines capture them",
        ),
        ("referee silent", "the referee gave no score in {}: use one that has final_score"),
        ("move limit", "the move limit ended {}: check that the engines pass"),
    ):
        if notes.get(note, 0) > 0.05 * played:
            found.append(problem.format(f"{notes[note]:,} games"))
    if status["proven"]:
        return found
    if played >= ENOUGH / 2 and status["distinct"] < 0.7 * played:
        found.append(
            f"games repeat: only {status['distinct']:,} of {played:,} are distinct; raise --vary, "
            "add an --opponent, or make the engines play at random a little"
        )
    if played >= ENOUGH:
        black, engine = status["black_score"], status["engine_score"]
        if max(black, 1 - black) >= LOPSIDED:
            remedy = (
                "start a book with a fairer --komi"
                if settings.ruleset.counted
                else "try another --size"
            )
            found.append(
                f"{COLOUR_NAMES[black < 0.5]} wins {max(black, 1 - black):.0%} of games: {remedy}"
            )
        if max(engine, 1 - engine) >= LOPSIDED:
            found.append(
                f"the engine wins {engine:.0%} of games, so results say little about moves: "
                f"choose a {'stronger' if engine > 0.5 else 'weaker'} opponent"
            )
    return found


def as_text(settings: Settings, status: dict[str, Any]) -> str:
    def counted(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} ({count:,})" for name, count in counts.items())

    rows = {"book": settings.describe(), "games": f"{status['games']:,}"}
    if status["imported"]:
        rows["imported"] = f"{status['imported']:,}"
    if status["played"]:
        rows["played"] = f"{status['played']:,}, {status['distinct']:,} distinct"
        rows["wins"] = f"engine {status['engine_score']:.1%}, Black {status['black_score']:.1%}"
        rows |= {"engine": counted(status["engines"]), "opponents": counted(status["opponents"])}
        rows["scored by"] = counted(status["scored_by"])
    advisor = status["advisor"]
    if advisor["advised"]["games"]:
        arms = [
            f"{a['wins']:g} of {a['games']:,}" for a in (advisor["advised"], advisor["unadvised"])
        ]
        verdict = "trusted" if advisor["trusted"] else "not trusted yet"
        rows["advisor"] = f"{verdict}: won {arms[0]} with its moves, {arms[1]} without"
    if advisor["positions"]:
        rows["extended"] = f"by {advisor['positions']:,} positions"
    rows |= {
        name.replace("_", " "): f"{status[name]:,}" for name in ("in_flight", "voided", "nodes")
    }
    if status["proven"]:
        rows["proven"] = f"{COLOUR_NAMES[COLOUR_LETTERS.index(status['proven'])]} wins"
    lines = [f"{name:<10} {value}" for name, value in rows.items()]
    return "\n".join(lines + [f"warning: {warning}" for warning in status["warnings"]]) + "\n"
