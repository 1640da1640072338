"""JavaScript and TypeScript: Node, its test runners and static checks."""
