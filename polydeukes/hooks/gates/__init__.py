"""Apply the gates to a host's events."""
