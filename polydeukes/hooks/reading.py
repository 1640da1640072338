"""Name the paths that a call reads, as the gates of `pre_read` see them."""

from __future__ import annotations

import os

from pdks_covenant.workspace import Workspace
from polydeukes.hosts.tools import names_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


def paths_read(call: HookCall) -> list[str]:
    """Return each path from the root; outside the project, from `~` or `/`. A folder ends in `/`."""
    workspace, home = Workspace(call.project.root), Workspace(os.path.expanduser("~"))
    found = []
    for place in _read_by_line(call) if call.action.is_shell else call.action.reads():
        path = "." if place == workspace.root else workspace.relative(place)
        if path is None and call.is_at_home:
            path = f"~/{below}" if (below := home.relative(place)) else place
        if path is not None:
            found.append(os.path.join(path, "") if os.path.isdir(place) else path)
    return list(dict.fromkeys(found))


def _read_by_line(call: HookCall) -> list[str]:
    from pdks_covenant.reads import read_by

    return names_of(read_by(call.analysis, call.event.cwd or call.project.root))
