"""Looking inside a book: `show`, `status`, `export`, `games`, the page and `serve`."""
