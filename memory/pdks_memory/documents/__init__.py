"""Read Markdown files as records, and answer questions about them."""
