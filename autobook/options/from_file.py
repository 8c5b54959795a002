"""`autobook.toml` on a command line: its values become defaults, so that what is typed wins."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.options import kinds

if TYPE_CHECKING:
    from autobook.options.config_file import Config

#: What a command takes from the file's book and engines, by the names of its parameters.
DefaultsOf = Callable[["Config"], dict[str, Any]]


def _loader(defaults_of: DefaultsOf) -> Callable[..., "Config | None"]:
    def load(context: click.Context, _: click.Parameter, path: Path | None) -> "Config | None":
        if path is None or context.resilient_parsing:
            return None
        from autobook.options.config_file import read_config

        config = read_config(path)
        defaults = {**config.options, **defaults_of(config)}
        context.default_map = {name: each for name, each in defaults.items() if each is not None}
        return config

    return load


def config_option(defaults_of: DefaultsOf) -> Callable[[Any], Any]:
    """The command gets the Config, or None, as `config`."""
    return click.option(
        "--config", type=kinds.PATH, metavar="FILE", is_eager=True, callback=_loader(defaults_of),
        help="Take whatever is not given here from this autobook.toml.",
    )  # fmt: skip


config_argument = click.argument(
    "config", type=kinds.PATH, default="autobook.toml", metavar="[FILE]", is_eager=True,
    callback=_loader(lambda _: {}),
)  # fmt: skip
