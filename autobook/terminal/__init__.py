"""Messages, progress, signals and output files."""
