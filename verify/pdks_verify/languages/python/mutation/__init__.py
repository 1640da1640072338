"""The mutants of Python, and the tests that ran their lines."""
