"""`pdks memory`."""

import typer

app = typer.Typer(help="Search the project's documents.", no_args_is_help=True)
