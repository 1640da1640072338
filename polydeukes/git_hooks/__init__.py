"""Answer git's own hooks."""
