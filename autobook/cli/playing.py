"""Where a command's engines run."""

from typing import Any

from autobook.play.backend import Placement


def placement_of(options: dict[str, Any]) -> Placement:
    """From the values of `playing_options`."""
    tls = options["tls_ca_file"], options["tls_cert"], options["tls_key"]
    return Placement(options["workers"], options["scheduler"], tls)
