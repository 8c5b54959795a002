"""Playing and scoring games between engines."""
