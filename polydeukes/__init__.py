"""Polydeukes. Hooks import this package on every call, so it loads nothing heavy."""
