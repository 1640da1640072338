"""Run the table of checks. A check returns None where it does not apply, and may fail by raising."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from pdks_core.errors import PdksError
from pdks_verify.protocols import Progress
from polydeukes.diagnosis import Diagnosis, DiagnosisRow
from polydeukes.doctor import gates, hosts, models, project, scopes, suites, trial_call
from polydeukes.hosts.adapters import in_use
from polydeukes.hosts.base_adapter import Adapter

Found = TypeVar("Found")

CHECKS: dict[str, Callable[[Path], Diagnosis | None]] = {
    "version": project.version,
    "git": project.git,
    "config": project.config,
    "state": project.state,
    "sandbox": project.sandbox,
    "model": models.auto,
    "requirements": gates.requirements,
    "rules": gates.rules,
    "reviewer": gates.reviewer,
    "git hooks": gates.git_hooks,
    "hosts": hosts.any_registered,
    "claude-code plugin": scopes.plugin,
    "claude-code user hooks": scopes.user_hooks,
    "claude-code subfolders": scopes.subfolders,
}
HOST_CHECKS: dict[str, Callable[[Path, Adapter], Diagnosis | None]] = {
    "events": hosts.events,
    "switches": hosts.switches,
    "call": trial_call.through_the_hook,
    "approval": hosts.approval,
    "last call": hosts.last_called,
}


def examine(root: Path, progress: Progress, *, with_tests: bool) -> list[DiagnosisRow]:
    checks = {name: partial(check, root) for name, check in CHECKS.items()}
    for adapter in scopes.guarding(root):
        names = HOST_CHECKS if adapter in in_use(root) else ("switches", "last call")
        checks |= {f"{adapter.name} {name}": partial(HOST_CHECKS[name], root, adapter) for name in names}
    results = {name: _attempt(check) for name, check in checks.items()}
    is_ready = all(it and it.status != "fail" for it in (results["git"], results["config"]))
    if with_tests and is_ready:
        found = _attempt(partial(suites.diagnose_suites, root, progress))
        results |= {"tests": found} if isinstance(found, Diagnosis) else found
    return [DiagnosisRow(name, it.status, it.detail, it.fix) for name, it in results.items() if it]


def _attempt(check: Callable[[], Found]) -> Found | Diagnosis:
    try:
        return check()
    except PdksError as error:
        return Diagnosis("fail", error.cause, error.fix or "Fix this, and run `pdks doctor` again.")
    except OSError as error:
        return Diagnosis("fail", str(error), "Check that path and its permissions.")
