"""The `pdks` command."""
