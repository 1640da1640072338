"""Assemble the judge for each surface."""
