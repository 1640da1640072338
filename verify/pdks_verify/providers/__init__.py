"""Model providers behind one conversation format."""
