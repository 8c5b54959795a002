"""Which game to play, which question to ask, and which lines to export. No I/O."""
