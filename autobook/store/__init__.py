"""A book on disk."""
