"""Scores, intervals, Elo and the sequential test. No I/O."""
