"""Run commands on trees in the sandbox, and cache their results."""
