"""Deterministic judgment: no model and no network."""
