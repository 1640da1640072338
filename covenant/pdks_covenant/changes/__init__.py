"""Turn a diff, or two trees, into calls with whole files."""
