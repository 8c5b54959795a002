"""Judging a book's moves, and comparing two books."""
