"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from autobook.errors import AutobookError
from autobook.options.durations import parse_duration

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
EXISTING_FILE = click.Path(exists=True, dir_okay=False)
POSITIVE = click.IntRange(min=1)
RULES = click.Choice(["chinese", "japanese", "tromp-taylor", "cgos", "nogo"], case_sensitive=False)
SETTING_NAMES = ("size", "komi", "rules", "handicap", "depth")


class Duration(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """Seconds, or units: 90, 90s, 20m, 1h30m, 2d."""

    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return parse_duration(value)
        except AutobookError as error:
            self.fail(str(error), param, ctx)


class Clock(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A time control: 5m, 5m+2s, 5m+3x30s, 5m+25/10m."""

    name = "clock"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from autobook.options.clocks import parse_clock

        try:
            return parse_clock(str(value))
        except AutobookError as error:
            self.fail(str(error), param, ctx)


class Engine(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A command, or the EngineSpec that --config gives in its place."""

    name = "command"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value


ENGINE = Engine()


def _all(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def game_options(function: F) -> F:
    """Left out, each is None, so that a book's own setting can stand."""
    return _all(
        click.option("--size", type=int, help="Board size, 2 to 19.  [default: the book's, or 9]"),
        click.option("--komi", type=float, help="[default: the book's, or the rules' own]"),
        click.option("--rules", type=RULES, help="[default: the book's, or chinese]"),
        click.option("--handicap", type=int, help="Fixed handicap stones: 0, or 2 to 9."),
    )(function)


gtp_log_option = click.option(
    "--gtp-log", type=click.Path(path_type=Path, file_okay=False), metavar="DIR",
    help="Keep each engine process's traffic and stderr here.",
)  # fmt: skip


clock_option = click.option(
    "--clock", type=Clock(),
    help="Each player's time: 5m, 5m+2s (increment), 5m+3x30s (byo-yomi), 5m+25/10m (Canadian).",
)  # fmt: skip


def playing_options(function: F) -> F:
    return _all(
        click.option("--workers", type=POSITIVE, help="Games at once.  [default: 1]"),
        click.option(
            "--move-timeout", type=Duration(), default="300", metavar="SECONDS",
            help="An engine that takes longer voids the game.",
        ),
        click.option("--referee", type=ENGINE, metavar="CMD", help="An engine that scores games."),
        click.option("--seed", type=int, help="Seeds the search and the engines that take a seed."),
        gtp_log_option,
        click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
        click.option("--tls-ca-file", type=EXISTING_FILE, help="Dask's certificate authority."),
        click.option("--tls-cert", type=EXISTING_FILE, help="Our certificate for Dask."),
        click.option("--tls-key", type=EXISTING_FILE, help="Its private key."),
    )(function)  # fmt: skip


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
bookdir_argument = click.argument("bookdir", type=PATH)


def wanted_settings(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in SETTING_NAMES if name in options}


TEXT_LIMIT = 10


limit_option = click.option(
    "--limit", type=POSITIVE, metavar="N",
    help=f"The length of each ranked list.  [default: {TEXT_LIMIT}, or all with --json]",
)  # fmt: skip
