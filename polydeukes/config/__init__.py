"""Find, parse and validate `polydeukes.config.yaml`."""
