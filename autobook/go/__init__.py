"""Boards and the rules of Go and NoGo. No I/O."""
