"""Telling an engine the rules that we enforce, in whichever dialect it speaks."""

import json
from collections.abc import Collection

from autobook.go.rules import Go, Rules


def katago_rules(rules: Go) -> dict[str, str | bool]:
    """Spelled out, because KataGo's own `chinese` has simple ko."""
    return {
        "ko": "POSITIONAL",
        "scoring": "AREA",
        "tax": "NONE",
        "suicide": rules.suicide,
        "hasButton": False,
        "whiteHandicapBonus": "N" if rules.compensation else "0",
        "friendlyPassOk": rules.removes_dead,
    }


def rule_commands(rules: Rules, known: Collection[str]) -> list[str]:
    """For an engine whose `list_commands` gave `known`."""
    commands = []
    if "autobook-rules" in known:
        commands.append(f"autobook-rules {rules.name}")
    if isinstance(rules, Go) and "kata-set-rules" in known:
        commands.append(f"kata-set-rules {json.dumps(katago_rules(rules), separators=(',', ':'))}")
    return commands
