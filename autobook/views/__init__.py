"""A book as people read it: table, graph and page. No I/O."""
