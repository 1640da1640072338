"""Judge past commits by today's rules."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pdks_core.errors import PdksError
from pdks_core.git.objects import scratch_store
from pdks_core.git.repository import Repository, fields
from pdks_core.git.revisions import deepen_hint, parent, require_commit
from pdks_core.sections import nearest
from pdks_covenant import reporting
from pdks_covenant.calls import CHANGE_SET
from pdks_covenant.changes.from_trees import TreeChangeSet
from pdks_covenant.judge import Judge
from pdks_covenant.policy import Policy
from pdks_covenant.rulings import SELF_MOD, SKIPPED, Judgment


def backtest(root: str, policy: Policy, commits: int, head: str, only: Sequence[str]) -> dict[str, Any]:
    known = [*(rule.id for rule in policy.rules), SELF_MOD]
    if unknown := [name for name in only if name not in known]:
        raise PdksError(f"There is no rule `{unknown[0]}` to judge by.", nearest(unknown[0], known, "rules"))
    chosen = [rule for rule in policy.rules if rule.id in (only or known)]
    testable = [rule for rule in chosen if CHANGE_SET in rule.surfaces and "transcript" not in rule.reads]
    protected = policy.protected if SELF_MOD in (only or known) else []
    policy = Policy({**policy.data, "rules": [rule.data for rule in testable], "protected": protected})
    levels = {rule.id: rule.data["enforce"] for rule in testable} | ({SELF_MOD: "block"} if protected else {})
    rules: dict[str, dict[str, Any]] = {
        name: {"rule": name, "enforce": level, "judged": 0, "stopped": []} for name, level in levels.items()
    }
    repository, judged, notes = Repository.discover(Path(root)), 0, []
    log = (
        "log",
        "-z",
        "--no-merges",
        f"--max-count={commits}",
        "--format=%H %s",
        require_commit(repository, head),
    )
    with scratch_store(repository) as store:
        for record in fields(repository.run(*log, "--")):
            commit, _, subject = record.partition(" ")
            try:
                base = parent(repository, commit)
            except PdksError:
                notes.append(f"{commit[:8]} was not judged. {deepen_hint(repository)}")
                continue
            changes = TreeChangeSet(root, store.tree_of(base), store.tree_of(commit))
            judged += 1
            _tally(
                rules, Judge(policy, changes.request(), changes, time.time() * 1000).judge(), commit, subject
            )
    untested = [rule.id for rule in chosen if rule not in testable]
    return {
        "schema": 1,
        "commits": judged,
        "rules": list(rules.values()),
        "sessionOnly": untested,
        "notes": notes,
    }


def _tally(rules: dict[str, dict[str, Any]], judgment: Judgment, commit: str, subject: str) -> None:
    reporting.redact(judgment)
    for name in {ruling.label for ruling in judgment.rulings if ruling.outcome != SKIPPED} & rules.keys():
        rules[name]["judged"] += 1
    result = reporting.as_result(judgment)
    for name, rule in rules.items():
        found = {
            key: [each for each in result[key] if each["rule"] == name] for key in ("breaks", "unjudged")
        }
        if any(found.values()):
            rule["stopped"].append({"commit": commit, "subject": subject, **found})
