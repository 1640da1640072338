"""`pdks uninstall`: remove all that we added to a project, but its config and its ledger."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pdks_core.errors import PdksError
from polydeukes.adapters import installing
from polydeukes.adapters.ignore_line import remove_ignore_line
from polydeukes.adapters.state_removal import remove_state
from polydeukes.adapters.table import ADAPTERS, Adapter
from polydeukes.gates.git_hook_removal import forget_program, has_blocks, remove_git_hooks
from polydeukes.hooks.open_calls import agents_call
from polydeukes.hooks.places import Project


@dataclass(frozen=True)
class Outcome:
    said: list[str]
    failures: list[str]


def uninstall(root: Path, *, shared: bool) -> Outcome:
    """Remove each part that can be removed. It never reads the config, which may be broken or gone."""
    project = Project(os.path.realpath(root))
    if agents_call(project):
        raise PdksError("Only a person can uninstall.", "Tell the user what the hooks keep you from doing.")
    steps: list[Callable[[], list[str]]] = [partial(_remove_host, root, it) for it in ADAPTERS.values()]
    if project.top:
        steps.append(partial(remove_git_hooks, project, shared=shared))
    steps += [partial(_remove_records, project), partial(remove_ignore_line, root)]
    outcome = Outcome([], [])
    for step in steps:
        try:
            outcome.said.extend(step())
        except (PdksError, OSError) as error:
            outcome.failures.append(str(error))
    return outcome


def _remove_host(root: Path, adapter: Adapter) -> list[str]:
    return [line for line in installing.unregister(root, adapter) if not line.startswith("skipped")]


def _remove_records(project: Project) -> list[str]:
    serves_another = bool(project.top) and has_blocks(project)
    said = remove_state(project, with_shared=not serves_another)
    if serves_another:
        return [*said, "kept our records in git's folder, as another project here still has hooks"]
    return said + (forget_program(project) if project.top else [])
