"""Importing other players' games."""
