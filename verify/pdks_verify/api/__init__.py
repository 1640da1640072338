"""The API probe, for any language: what a change took away from those who use the code."""
