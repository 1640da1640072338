"""Validate and compile the config's keys for gates."""
