"""Telling an engine the rules that we enforce, in whichever dialect it speaks."""

import json
from collections.abc import Collection

from autobook.go.rules import Ko, Rules, Scoring

#: Commands that state the whole rule set, so that an engine which accepts one counts as we do.
COMPLETE = ("autobook-rules", "kata-set-rules")


def katago_rules(rules: Rules) -> dict[str, str | bool]:
    """Spelled out, because KataGo's own `chinese` has simple ko."""
    territory = rules.scoring is Scoring.TERRITORY
    return {
        "ko": rules.ko.name,
        "scoring": rules.scoring.name,
        "tax": "SEKI" if territory else "NONE",
        "suicide": rules.suicide,
        "hasButton": False,
        "whiteHandicapBonus": "N" if rules.compensation else "0",
        "friendlyPassOk": rules.removes_dead and not territory,
    }


def _fuego_rules(rules: Rules) -> dict[str, object]:
    return {
        "ko_rule": "simple" if rules.ko is Ko.SIMPLE else "pos_superko",
        "allow_suicide": int(rules.suicide),
        "japanese_scoring": int(rules.scoring is Scoring.TERRITORY),
        "capture_dead": int(not rules.removes_dead),
        "extra_handicap_komi": rules.compensation,
    }


def rule_commands(rules: Rules, known: Collection[str]) -> list[str]:
    """For an engine whose `list_commands` gave `known`."""
    if "autobook-rules" in known:
        return [f"autobook-rules {rules.name}"]
    if not rules.counted:
        return []
    if "kata-set-rules" in known:
        return [f"kata-set-rules {json.dumps(katago_rules(rules), separators=(',', ':'))}"]
    if "go_param_rules" in known:
        return [f"go_param_rules {name} {value}" for name, value in _fuego_rules(rules).items()]
    if "kgs-rules" in known:
        return [f"kgs-rules {'japanese' if rules.scoring is Scoring.TERRITORY else 'chinese'}"]
    return []
