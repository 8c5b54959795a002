"""What `autobook run` plans, keeps and finds."""
