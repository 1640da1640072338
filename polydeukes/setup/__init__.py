"""Set a project up: its config, its gates and its hosts."""
