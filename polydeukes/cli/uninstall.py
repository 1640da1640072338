"""Define `pdks uninstall`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from polydeukes.cli import output
from polydeukes.config.discovery import project_root


def uninstall(
    shared: Annotated[
        bool, typer.Option("--shared", help="Also edit git hooks that are outside the repository.")
    ] = False,
) -> None:
    """Remove all that pdks added to this project, but the config and the ledger."""
    from polydeukes.setup.adapters import uninstalling

    root = Path(project_root(os.getcwd()))
    where = [] if root == Path.cwd() else [f"In {root}:"]
    outcome = uninstalling.uninstall(root, shared=shared)
    if outcome.failures:
        output.show("\n".join([*where, *outcome.said]))
        output.tell("\n".join([*outcome.failures, "Then run `pdks uninstall` again, to remove the rest."]))
        raise typer.Exit(2)
    last = "The config and the ledger stay." if outcome.said else "Nothing of ours is left to remove."
    output.show("\n".join([*where, *outcome.said, last]))
