"""Public names and parameters that a change took away."""
