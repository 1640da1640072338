"""What verify knows about each language, one folder each."""
