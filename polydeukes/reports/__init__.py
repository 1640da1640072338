"""Ways to show a verdict."""
