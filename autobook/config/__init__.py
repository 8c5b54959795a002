"""`autobook.toml`: the engines and settings that commands share."""
