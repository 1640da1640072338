"""Define the tools, one file for each group. `table.TOOLS` lists them."""
