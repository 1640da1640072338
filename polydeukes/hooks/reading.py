"""Name the paths that a call reads, as the gates of `pre_read` see them."""

from __future__ import annotations

import os

from pdks_covenant.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from polydeukes.hooks.call import HookCall


def paths_read(call: HookCall) -> list[str]:
    """Return each path from the root; outside the project, from `~` or `/`. A folder ends in `/`."""
    workspace, home = Workspace(call.project.root), Workspace(os.path.expanduser("~"))
    found = []
    for place in call.action.reads():
        path = "." if place == workspace.root else workspace.relative(place)
        if path is None and call.is_at_home:
            path = f"~/{below}" if (below := home.relative(place)) else place
        if path is not None:
            found.append(os.path.join(path, "") if os.path.isdir(place) else path)
    return list(dict.fromkeys(found))
