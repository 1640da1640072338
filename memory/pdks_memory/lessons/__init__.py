"""Lessons: short records in the project, each tied to some code. Hooks import this package."""
