"""Assemble gates: for agent hooks, for git hooks, and for their commands."""
