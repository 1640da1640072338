"""Change in, verdict out."""
