"""Answer one of git's hooks: check an agent's commit, and keep the gates that bind every committer."""

from __future__ import annotations

import os
import re

from pdks_core.errors import PdksError
from pdks_core.git.hook_variables import HOOK_VARIABLE
from pdks_core.state import load_json
from pdks_covenant.policy import COMPILED
from polydeukes.config.discovery import NAMES
from polydeukes.git_hook_files.places import read_script
from polydeukes.git_hooks.run import HookRun
from polydeukes.project.open_calls import agents_call
from polydeukes.project.places import Project, projects_above

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_covenant.policy import Policy
    from polydeukes.hosts.event import HookEvent

_GITHOOKS_SECTION = re.compile(rb"^[^#\n]*githooks[\"']?\s*:.*(?:\n(?![A-Za-z]).*)*", re.MULTILINE)


def refusals(hook: str, arguments: list[str], root: str) -> list[str]:
    """Return why git must not go on, with the ways out; nothing if it may."""
    project = next((each for each in projects_above(root) if each.root == root), None) or Project(root)
    _settle_variables(hook, project)
    run, call = HookRun(hook, arguments, project), _agents_call(project)
    if call:
        from polydeukes.git_hooks.for_agents import refusals_of_agent

        return refusals_of_agent(run, call)
    return _refusals_of_person(run)


def has_gates_for(project: Project, hook: str) -> bool:
    """Tell whether the config has gates for this hook; if it does not load, whether it seems to."""
    try:
        return _policy_with_gates(project, hook) is not None
    except PdksError:
        return True


def _agents_call(project: Project) -> HookEvent | None:
    try:
        return agents_call(project)
    except (OSError, LookupError, TypeError):
        # A damaged record of ours must not hold up a person.
        return None


def _refusals_of_person(run: HookRun) -> list[str]:
    try:
        policy = _policy_with_gates(run.project, run.hook)
    except PdksError as error:
        from polydeukes.git_hooks.gates import way_around

        return [str(error), f"Fix the config. {way_around(run.hook)}"]
    if policy is None:
        return []
    from polydeukes.git_hooks.gates import apply_git_gates

    return apply_git_gates(run, policy, is_agents=False)


def _policy_with_gates(project: Project, hook: str) -> Policy | None:
    """Load the policy if it has gates for this hook. A broken config raises only if it seems to have some."""
    key, config = hook.replace("-", "_"), _config_text(project)
    had_gates = f"git:{key}" in _last_compiled_events(project)
    if not config or not (had_gates or b"githooks" in config):
        return None
    from polydeukes.config.compiled import load_policy

    try:
        policy = load_policy(project.config_root)
    except PdksError:
        section = _GITHOOKS_SECTION.search(config)
        if had_gates or (section and key.encode() in section[0]):
            raise
        return None
    return policy if f"git:{key}" in policy.gates["events"] else None


def _settle_variables(hook: str, project: Project) -> None:
    """Make git's paths absolute, as it gives them from the top. `commit -a` stages in an index of its own."""
    for name in {"GIT_INDEX_FILE", "GIT_DIR"} & os.environ.keys():
        os.environ[name] = os.path.abspath(os.environ[name])
    if "GIT_DIR" in os.environ:
        os.environ.setdefault("GIT_WORK_TREE", project.top)
    os.environ[HOOK_VARIABLE] = hook


def _config_text(project: Project) -> bytes:
    """Return the config unparsed, and without the zero bytes of UTF-16. Loading it is too slow."""
    texts = (read_script(os.path.join(project.config_root, name)) for name in NAMES)
    return b"".join(texts).replace(b"\0", b"")


def _last_compiled_events(project: Project) -> list[str]:
    try:
        return list(load_json(os.path.join(project.config_root, COMPILED))["policy"]["gates"]["events"])
    except (LookupError, TypeError):
        return []
