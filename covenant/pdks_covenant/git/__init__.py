"""Work out what a git command would do."""
