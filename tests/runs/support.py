import json
from pathlib import Path

from autobook.matches.folder import GameResult
from autobook.matches.schedule import Schedule
from autobook.matches.summary import Scoresheet
from tests.support import NINE


def write_config(engine, opponent, top="", more="", path="autobook.toml"):
    Path(path).write_text(
        f'book = "book"\n{top}\n[engine]\ncommand = {json.dumps(engine)}\n'
        f"[[opponents]]\ncommand = {json.dumps(opponent)}\n{more}\n"
    )
    return Path(path)


def match_result(games, planned=None):
    """Each game is what identifies it, and its score."""
    schedule = Schedule(NINE, 2, planned or len(games))
    results = [
        GameResult(schedule.matchups[0].key, number, score, str(identity), 3, 0.0)
        for number, (identity, score) in enumerate(games)
    ]
    return Scoresheet(schedule, results).result(["a", "b"], Path(), 0, None)
