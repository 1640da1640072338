"""Adjust `pdks covenant check` for when git waits for it to allow a commit."""

import os
from collections.abc import Sequence

from pdks_core.git.hook_variables import MERGED_PREFIX
from pdks_core.git.repository import Repository
from pdks_covenant.calls import CHANGE_SET
from pdks_covenant.changes.change_set import ChangeSet
from pdks_covenant.policy import Policy
from pdks_covenant.protection import Protection
from pdks_covenant.rulings import ADVISED, BLOCKED, PASSED, SELF_MOD, WITNESSED, Judgment, Ruling, Violation
from pdks_covenant.witness import targets_of
from polydeukes import terminal
from polydeukes.hosts.registry import has_a_hosts_variable
from polydeukes.project.open_calls import agents_call
from polydeukes.project.overrides import Overrides
from polydeukes.project.places import Project

_UNSEEN_AGENT = (
    "note: an agent seems to make this commit, and our agent hooks did not see it, so protected paths "
    "block. Leave them out of it, or ask the user to commit them and to run `pdks doctor`."
)


def excuse_people(judgment: Judgment, policy: Policy, root: str) -> None:
    """Lift the blocks that bind only agents, and those that a person has already lifted for this agent."""
    project = Project(root)
    call = agents_call(project)
    allowed = Overrides(project, call.session).allowed() if call else set()
    # Editors set a host's variable in a person's terminal too.
    is_unseen_agent = call is None and has_a_hosts_variable() and not terminal.is_attended()
    for ruling in (each for each in judgment.rulings if each.outcome == BLOCKED):
        if targets_of(ruling) <= allowed:
            ruling.outcome = WITNESSED
        elif ruling.label == SELF_MOD and not _binds_every_committer(ruling, policy, root):
            if not is_unseen_agent:
                ruling.outcome = ADVISED
            elif _UNSEEN_AGENT not in judgment.notes:
                judgment.notes.append(_UNSEEN_AGENT)


def commits_being_merged(repository: Repository) -> list[str]:
    """List the other parents. Git's pre-merge-commit hook runs before MERGE_HEAD is written."""
    path = repository.git_dir / "MERGE_HEAD"
    if path.is_file():
        return path.read_text(errors="replace").split()
    return [name.removeprefix(MERGED_PREFIX) for name in os.environ if name.startswith(MERGED_PREFIX)]


def keep_what_is_new(judgment: Judgment, against_others: list[Judgment], sides: Sequence[ChangeSet]) -> None:
    """Drop each break that a parent of the merge accounts for. `sides` are the changes from every parent."""
    found_in_others = [
        {_identity(ruling, each) for ruling in other.rulings for each in ruling.breaks}
        for other in against_others
    ]

    def is_new(ruling: Ruling, each: Violation) -> bool:
        against_all = all(_identity(ruling, each) in found for found in found_in_others)
        return against_all and not _is_in_inherited_lines(each, sides)

    for index, ruling in enumerate(judgment.rulings):
        new = [each for each in ruling.breaks if is_new(ruling, each)]
        if ruling.breaks and not new:
            judgment.rulings[index] = Ruling(PASSED, ruling.label, ruling.subject)
        else:
            ruling.breaks = new


def _is_in_inherited_lines(found: Violation, sides: Sequence[ChangeSet]) -> bool:
    """Tell whether the text that a rule found lies only in lines that a parent has.

    If both parents added a match, a rule that counts them finds one too many against each.
    """
    if not (found.path and found.line and isinstance(found.value, str)) or found.is_before:
        return False
    start = found.value.strip().partition("\n")[0].encode(errors="replace")
    merged = (sides[0].read_bytes(found.path) or b"").splitlines()
    holding = {line for line in merged if start in line}
    inherited = {line for side in sides for line in (side.before(found.path) or b"").splitlines()}
    return bool(holding) and holding <= inherited


def _identity(ruling: Ruling, found: Violation) -> tuple[str, str | None, str, str]:
    return ruling.label, found.path, found.relation, found.key


def _binds_every_committer(ruling: Ruling, policy: Policy, root: str) -> bool:
    """Tell whether `adapters.git` asks for it, by its posture or by its own protected paths."""
    own = Protection(root, (it for it in policy.protected if it["surfaces"] == [CHANGE_SET]), on_disk=False)
    return policy.git_posture == "block" or any(map(own.entry_for, ruling.paths))
