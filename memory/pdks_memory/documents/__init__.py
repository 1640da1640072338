"""Read the project's documents as records, and answer questions about them."""
