"""The graph of positions and its estimate: evidence in, values and the book's moves out. No I/O."""
