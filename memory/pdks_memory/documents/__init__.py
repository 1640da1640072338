"""Markdown files as records: reading them, and answering questions about them."""
