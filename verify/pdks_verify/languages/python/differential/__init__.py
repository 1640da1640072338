"""Scripts in Python: where they come from, how they vary and shrink, and how they become tests."""
