"""The declared options as plain click decorators, for `diff`."""

from typing import Any

from autobook.options.groups import GameOptions, ListOptions, json_option
from autobook.options.kinds import PATH

__all__ = ["PATH", "TEXT_LIMIT", "game_options", "json_option", "limit_option", "wanted_settings"]

TEXT_LIMIT = ListOptions().text_limit
limit_option = next(ListOptions.declarations()).decorator()


def game_options(function: Any) -> Any:
    for each in reversed([*GameOptions.declarations()]):
        function = each.decorator()(function)
    return function


def wanted_settings(options: dict[str, Any]) -> dict[str, Any]:
    return GameOptions(**options).settings
