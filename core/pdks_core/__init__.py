"""Vocabulary shared by every area: changes, git, errors, text and redaction."""
