"""Games that were played elsewhere: `import` and `review`."""
