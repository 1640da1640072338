"""Register our hooks and skills with an agent host."""
