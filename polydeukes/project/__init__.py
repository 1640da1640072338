"""Find a project, and read its state without running git."""
