"""What a book is: its records, and the figures and moves that follow from them. No I/O."""
