"""Turning the options of a command that runs engines into those of its job."""

from dataclasses import fields
from typing import Any

from autobook.options.shared import wanted_settings
from autobook.play.backend import Placement


def placement_of(options: dict[str, Any]) -> Placement:
    """From the values of `playing_options`."""
    tls = options["tls_ca_file"], options["tls_cert"], options["tls_key"]
    return Placement(options["workers"], options["scheduler"], tls)


def job_options(kind: type, options: dict[str, Any]) -> dict[str, Any]:
    """The values for a dataclass whose fields are named as the command's options."""
    values = options | {"settings": wanted_settings(options), "placement": placement_of(options)}
    return {field.name: values[field.name] for field in fields(kind)}
