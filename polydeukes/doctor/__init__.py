"""Check that everything is in place, and that it really runs."""
