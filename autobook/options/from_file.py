"""`--config`: the file's values become a command's defaults, so that what is typed wins."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autobook.options.shared import PATH, F

if TYPE_CHECKING:
    from autobook.options.config_file import Config

#: By the name of the command's parameter.
Defaults = dict[str, Any]


def config_option(defaults_of: Callable[["Config"], Defaults]) -> Callable[[F], F]:
    """The command gets the Config, or None, as `config`."""

    def load(context: click.Context, _: click.Parameter, path: Path | None) -> "Config | None":
        if path is None or context.resilient_parsing:
            return None
        from autobook.options.config_file import read_config

        config = read_config(path)
        defaults = defaults_of(config)
        context.default_map = {name: each for name, each in defaults.items() if each is not None}
        return config

    return click.option(
        "--config", type=PATH, metavar="FILE", is_eager=True, callback=load,
        help="Take whatever is not given here from this autobook.toml.",
    )  # fmt: skip


def _shared_defaults(config: "Config") -> Defaults:
    workers, scheduler, tls = config.placement
    return {
        **config.settings,
        **dict(zip(("tls_ca_file", "tls_cert", "tls_key"), tls, strict=True)),
        "workers": workers,
        "scheduler": scheduler,
        "move_timeout": config.move_timeout,
        "clock": config.clock,
        "seconds": config.seconds,
        "bookdir": config.book,
    }


def build_defaults(config: "Config") -> Defaults:
    players = {"engine": config.engine, "opponent": config.opponents[0]}
    return (
        _shared_defaults(config) | players | {"advisor": config.advisor, "referee": config.referee}
    )


def extend_defaults(config: "Config") -> Defaults:
    engines = {"advisor": config.advisor or config.engine, "opponents": config.opponents}
    return _shared_defaults(config) | engines


def match_defaults(config: "Config") -> Defaults:
    return _shared_defaults(config) | {"referee": config.referee}
