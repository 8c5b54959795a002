"""Which game to play next, and which moves a book should hold. No I/O."""
