"""`build` and `extend`: what to ask or play next, and the loop that does it."""
