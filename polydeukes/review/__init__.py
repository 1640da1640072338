"""Assemble a run of verify, and act on its verdict."""
