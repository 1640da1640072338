"""Rank passages for any text, with no model."""
