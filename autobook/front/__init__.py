"""`autobook gtp`: a GTP engine that plays from books, and relays the rest to a real engine."""
