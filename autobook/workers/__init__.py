"""The build loop, here or on a cluster."""
