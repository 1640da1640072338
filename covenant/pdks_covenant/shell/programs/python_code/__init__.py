"""Follow Python code as far as it names the files that it writes."""
