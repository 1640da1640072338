"""End the differential search by a count of inputs, so that a busy machine finds what a quiet one does."""

from pdks_verify.differential import exploration, workers

AMPLE_BUDGET = {"budget": 600}
MANY_INPUTS = 500
"""For a test which holds that nothing is found."""


def bound_searches(monkeypatch, inputs=50):
    """Stop after the round in which this many inputs were tried."""
    monkeypatch.setattr(exploration, "_MOST_INPUTS", inputs)
    # The results are the same for any number of lanes, and each costs two sandboxes.
    monkeypatch.setattr(workers, "_MOST_LANES", 1)
