"""Parse shell text into a syntax tree."""
