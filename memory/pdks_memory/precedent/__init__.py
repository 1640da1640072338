"""Find what happened before: fix commits, and the search across every kind of record."""
