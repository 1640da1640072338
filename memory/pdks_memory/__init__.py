"""Index and search what a project has decided."""
