"""Define the `pdks` command."""
