"""Source structure, read with tree-sitter."""
