"""Declaring options, those that commands share, and `autobook.toml`."""
