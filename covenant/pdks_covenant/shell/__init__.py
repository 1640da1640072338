"""What a shell line runs and writes."""
