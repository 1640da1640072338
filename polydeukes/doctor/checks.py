"""Run the table of checks. A check returns None where it does not apply, and may fail by raising."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pdks_core.errors import PdksError
from polydeukes.diagnosis import Diagnosis, DiagnosisRow
from polydeukes.doctor import gates, hosts, project, trial_call
from polydeukes.hosts.adapters import in_use
from polydeukes.hosts.base_adapter import Adapter

CHECKS: dict[str, Callable[[Path], Diagnosis | None]] = {
    "version": project.version,
    "git": project.git,
    "config": project.config,
    "state": project.state,
    "sandbox": project.sandbox,
    "requirements": gates.requirements,
    "rules": gates.rules,
    "git hooks": gates.git_hooks,
    "hosts": hosts.any_registered,
}
HOST_CHECKS: dict[str, Callable[[Path, Adapter], Diagnosis | None]] = {
    "events": hosts.events,
    "switches": hosts.switches,
    "call": trial_call.through_the_hook,
    "approval": hosts.approval,
    "last call": hosts.last_called,
}


def examine(root: Path) -> list[DiagnosisRow]:
    checks = {name: partial(check, root) for name, check in CHECKS.items()}
    for adapter in in_use(root):
        checks |= {f"{adapter.name} {name}": partial(it, root, adapter) for name, it in HOST_CHECKS.items()}
    results = {name: _attempt(check) for name, check in checks.items()}
    return [DiagnosisRow(name, it.status, it.detail, it.fix) for name, it in results.items() if it]


def _attempt(check: Callable[[], Diagnosis | None]) -> Diagnosis | None:
    try:
        return check()
    except PdksError as error:
        return Diagnosis("fail", error.cause, error.fix or "Fix this, and run `pdks doctor` again.")
    except OSError as error:
        return Diagnosis("fail", str(error), "Check that path and its permissions.")
