"""Text formats that other programs read or write. No I/O."""
