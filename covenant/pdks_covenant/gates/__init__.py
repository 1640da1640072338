"""Gates: what must have happened before a step."""
