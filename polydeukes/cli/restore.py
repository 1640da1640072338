"""Define `pdks restore`."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pdks_core.errors import PdksError
from pdks_core.text import one_line
from polydeukes.cli import output
from polydeukes.cli.output import AsJson
from polydeukes.config.discovery import project_root

if TYPE_CHECKING:
    from polydeukes.protected.restoring import Kept

_MEANINGS = {
    "earlier": "before it changed during an agent's turn",
    "replaced": "before it changed again",
    "displaced": "before pdks replaced it",
}


def restore(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="[PATH]...", help="The files to restore. With none, list what can be."),
    ] = None,
    version: Annotated[int | None, Option(metavar="N", help="The version's number in the list.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the saved versions of protected files, or put one back.

    The version that it replaces is saved too.
    """
    from polydeukes.project.places import Project
    from polydeukes.protected import restoring

    project = Project(os.path.realpath(project_root(os.getcwd())))
    top = project.top or project.root
    if version is not None and len(paths or ()) != 1:
        raise PdksError("--version needs exactly one path.", "Run `pdks restore PATH --version N`.")
    places = [os.path.abspath(path) for path in paths or ()]
    kept = restoring.restore(project, places, version) if places else restoring.list_kept(project)
    if as_json:
        output.show_json(list(map(_as_data, kept)))
    elif places:
        lines = (f"{'restored' if it.version.mode else 'removed'} {_name(it, top)}" for it in kept)
        output.show("\n".join([*lines, "What was there is kept: the same command brings it back."]))
    elif kept:
        table = output.columns([["file", "version", "kept at", "as it was"], *(_row(it, top) for it in kept)])
        output.show(f"{table}\n`pdks restore PATH` puts a file back as it was before the turn.")
    else:
        output.show("Nothing is kept.")


def _name(kept: "Kept", top: str) -> str:
    return one_line(os.path.relpath(os.path.join(top, kept.version.path)), 500)


def _row(kept: "Kept", top: str) -> list[str]:
    notes = [_MEANINGS[kept.version.why]]
    if not kept.version.mode:
        notes.append("no file")
    if kept.batch.worktree != top:
        notes.append(f"in {kept.batch.worktree}")
    time = kept.batch.time.astimezone().strftime("%Y-%m-%d %H:%M:%S")
    return [_name(kept, top), str(kept.number), time, "; ".join(notes)]


def _as_data(kept: "Kept") -> dict[str, object]:
    return {
        "path": kept.version.path,
        "version": kept.number,
        "at": kept.batch.time.isoformat(),
        "why": kept.version.why,
        "existed": bool(kept.version.mode),
        "worktree": kept.batch.worktree,
    }
