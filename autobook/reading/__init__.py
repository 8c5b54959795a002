"""Opening any kind of book, its exported lines, and its status."""
