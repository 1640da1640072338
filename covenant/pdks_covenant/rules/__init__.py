"""Evaluate a compiled declaration on one file change or command."""
