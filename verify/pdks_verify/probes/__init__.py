"""Proposers that need no model."""
