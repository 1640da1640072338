"""Implement the Python API, whose names are imported from `polydeukes` itself."""
