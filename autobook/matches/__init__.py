"""Measuring engines and books against each other."""
