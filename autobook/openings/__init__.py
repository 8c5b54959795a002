"""`openings`: suites of even openings."""
