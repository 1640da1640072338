"""Evaluate a compiled declaration on one world."""
