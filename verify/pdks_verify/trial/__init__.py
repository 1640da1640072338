"""Decide what a proof shows."""
