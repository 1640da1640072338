"""Run JavaScript regexes and globs, with a limit on time."""
