import json
from pathlib import Path

from autobook.matches.folder import GameResult
from autobook.matches.result import MatchResult
from autobook.matches.schedule import Schedule
from tests.support import NINE


def write_config(engine, opponent, top="", more="", path="autobook.toml"):
    Path(path).write_text(
        f'book = "book"\n{top}\n[engine]\ncommand = {json.dumps(engine)}\n'
        f"[[opponents]]\ncommand = {json.dumps(opponent)}\n{more}\n"
    )
    return Path(path)


def match_result(games, planned=None, baseline=False):
    """Each game is what identifies it, and its score. With a baseline, every other is in that."""
    schedule = Schedule(NINE, 2, planned or len(games), baseline=baseline)
    results = [
        GameResult(matchup.key, number, score, str(identity), 3, 0.0)
        for (matchup, number), (identity, score) in zip(schedule, games, strict=False)
    ]
    return MatchResult(["a", "b"], Path(), schedule, results)
