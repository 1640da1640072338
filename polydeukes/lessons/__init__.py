"""Write lessons into the project."""
