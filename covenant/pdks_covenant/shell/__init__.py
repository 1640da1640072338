"""Work out what a shell line runs and writes."""
