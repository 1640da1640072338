"""Python: its environment, test runners, static checks and searches."""
