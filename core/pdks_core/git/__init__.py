"""Read a repository without touching its index, working tree or refs."""
