"""Exports, parameters and package entries that a change took away."""
