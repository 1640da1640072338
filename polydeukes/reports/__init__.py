"""Show a verdict in each format."""
