"""Remove all that we added to a project, but its config and its ledger."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pdks_core.errors import PdksError
from polydeukes.git_hook_files.removal import forget_program, has_blocks, remove_git_hooks
from polydeukes.hosts.adapters import all_adapters
from polydeukes.hosts.base_adapter import Adapter
from polydeukes.project.open_calls import agents_call
from polydeukes.project.places import Project
from polydeukes.setup.adapters import installing
from polydeukes.setup.adapters.ignore_line import remove_ignore_line
from polydeukes.setup.adapters.state_removal import remove_state


@dataclass(frozen=True)
class UninstallResult:
    """What was removed, and what could not be."""

    said: list[str]
    failures: list[str]


def uninstall(root: Path, *, shared: bool) -> UninstallResult:
    """Remove each part that can be removed. It never reads the config, which may be broken or gone."""
    project = Project(os.path.realpath(root))
    if agents_call(project):
        raise PdksError("Only a person can uninstall.", "Tell the user what the hooks keep you from doing.")
    steps: list[Callable[[], list[str]]] = [partial(_remove_host, root, it) for it in all_adapters()]
    if project.top:
        steps.append(partial(remove_git_hooks, project, shared=shared))
    steps += [partial(_remove_records, project), partial(remove_ignore_line, root)]
    outcome = UninstallResult([], [])
    for step in steps:
        try:
            outcome.said.extend(step())
        except (PdksError, OSError) as error:
            outcome.failures.append(str(error))
    return outcome


def _remove_host(root: Path, adapter: Adapter) -> list[str]:
    """Leave out what is kept for another host, which is removed too."""
    said = installing.unregister(root, adapter)
    return [line for line in said if not (line.startswith("skipped") or line.endswith(installing.SHARED))]


def _remove_records(project: Project) -> list[str]:
    serves_another = bool(project.top) and has_blocks(project)
    said = remove_state(project, with_shared=not serves_another)
    if serves_another:
        return [*said, "kept our records in git's folder, as another project here still has hooks"]
    return said + (forget_program(project) if project.top else [])
