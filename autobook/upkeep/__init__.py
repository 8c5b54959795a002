"""Looking after a book: checking, merging and carrying it, its sources, pins and bans."""
