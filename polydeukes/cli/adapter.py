"""Define `pdks adapter`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pdks_core.errors import PdksError
from polydeukes.cli import output
from polydeukes.config.discovery import project_root
from polydeukes.hosts.registry import HOSTS


class AdapterAction(StrEnum):
    """What `pdks adapter` is asked to do."""

    INIT = "init"
    REMOVE = "remove"


def adapter(
    host: Annotated[str, Argument(metavar="HOST", help=f"One of {', '.join(HOSTS)}.")],
    action: Annotated[AdapterAction, Argument(metavar="init|remove", help="A second run changes nothing.")],
    mcp: Annotated[
        bool, Option("--mcp", help="With init, register `pdks mcp` too. With remove, take out only that.")
    ] = False,
    source: Annotated[
        str | None,
        Option(metavar="URL", help="The git address that teammates install pdks from."),
    ] = None,
    user: Annotated[
        bool, Option("--user", help="Only the hooks, in your own settings: for every project with a config.")
    ] = False,
) -> None:
    """Register our hooks and skills with a coding agent, or take them out."""
    from polydeukes.hosts.adapters import adapter_for
    from polydeukes.setup.adapters import installing
    from polydeukes.setup.adapters.source import require_source
    from polydeukes.setup.adapters.user_registration import change_user_registration

    chosen, root = adapter_for(host), Path(project_root(os.getcwd()))
    if user:
        if mcp or source:
            raise PdksError(
                "--user takes no --mcp or --source.", "The plugin brings the server: `pdks docs plugin`."
            )
        output.show("\n".join(change_user_registration(chosen, remove=action is AdapterAction.REMOVE)))
        return
    where = [] if root == Path.cwd() else [f"In {root}:"]
    if action is AdapterAction.REMOVE:
        remove = installing.uninstall_server if mcp else installing.uninstall
        output.show("\n".join([*where, *remove(root, chosen)]))
        return
    said = installing.install(root, chosen, with_server=mcp, source=require_source(source) if source else "")
    last = "Then check with `pdks doctor`, and commit these files."
    output.show("\n".join([*where, *said, "", *chosen.next_steps, last]))
    for warning in installing.warnings(root, chosen, with_server=mcp):
        output.tell(f"warning: {warning}")
