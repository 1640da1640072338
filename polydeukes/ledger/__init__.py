"""The append-only record of verdicts and dismissals."""
