"""Define `pdks mcp`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from pdks_core.errors import PdksError
from polydeukes.config.discovery import project_root
from polydeukes.hosts.base import PROJECT_VARIABLE


def mcp(
    root: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="The project. Default: the one around CLAUDE_PROJECT_DIR, or this folder."
        ),
    ] = None,
) -> None:
    """Serve verify, covenants, memory and the manual to an agent, over MCP on stdio."""
    start = root or Path(os.environ.get(PROJECT_VARIABLE) or os.getcwd())
    if not start.is_dir():
        raise PdksError(f"{start} is not a folder.", "Name the project's root with --root.")
    from polydeukes.mcp_server.serving import serve

    serve(Path(project_root(str(start.resolve()))))
