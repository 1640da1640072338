"""The one call that a broken config lets through: an edit that makes it load."""

from pdks_core.errors import PdksError
from pdks_core.text import decode
from pdks_covenant.calls import Request
from pdks_covenant.rulings import ADVISED, CHECK, Break, Judgment, Ruling
from pdks_covenant.workspace import Workspace
from polydeukes.config.discovery import InvalidConfigError, require_name
from polydeukes.config.loading import load


def judge_repair(root: str, layer: str | None, request: Request, broken: InvalidConfigError) -> Judgment:
    workspace, name = Workspace(root), require_name(root)
    changes = [call.change for call in request.calls]
    change = changes[0] if len(changes) == 1 else None
    if (
        not change
        or change.kind != "modify"
        or workspace.relative(change.path) != name
        or change.post is None
    ):
        raise broken
    on_disk = decode(workspace.read_bytes(name) or b"")
    if (change.pre or "").removeprefix("\ufeff").replace("\r\n", "\n") != (on_disk.text if on_disk else ""):
        raise broken
    try:
        load(root, layer, text=change.post)
    except PdksError as error:
        raise PdksError(f"{broken}\nThis edit would not repair it: {error}") from None
    headline = f"this edit repairs {name}, which did not load"
    return Judgment([Ruling(ADVISED, CHECK, name, headline, [Break(headline, name)])])
