"""Proposers and adversaries: models in a tool loop, and outside commands."""
