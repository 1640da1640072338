"""Install our block in git's hook files, and remove it."""
