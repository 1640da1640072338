"""Index and search of what a project has decided."""
