"""Test runners: how each is detected, made to report, and read."""
