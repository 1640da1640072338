"""Find what happened before: commits, and the search across every kind of record."""
