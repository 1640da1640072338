"""What earlier verdicts and commits say about this change. None of it needs a model."""
