"""The small Monte Carlo engine that ships with autobook."""
