"""Bring the ledger, git's history and the memory to bear on a change."""
