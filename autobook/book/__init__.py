"""What a book is: settings, records, and the tree that they define. No I/O."""
