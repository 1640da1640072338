"""The table of checks. A check returns None where it does not apply, and fails by raising, too."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from pdks_core.errors import PdksError
from polydeukes.adapters.registration import in_use
from polydeukes.adapters.table import Adapter
from polydeukes.doctor import codex, gates, hosts, project, trial_call
from polydeukes.doctor.rows import Result, Row

CHECKS: dict[str, Callable[[Path], Result | None]] = {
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
HOST_CHECKS: dict[str, Callable[[Path, Adapter], Result | None]] = {
    "events": hosts.events,
    "switches": hosts.switches,
    "call": trial_call.through_the_hook,
    "approval": codex.approval,
    "last call": hosts.last_called,
}


def examine(root: Path) -> list[Row]:
    checks = {name: partial(check, root) for name, check in CHECKS.items()}
    for adapter in in_use(root):
        checks |= {f"{adapter.name} {name}": partial(it, root, adapter) for name, it in HOST_CHECKS.items()}
    results = {name: _attempt(check) for name, check in checks.items()}
    return [Row(name, it.status, it.detail, it.fix) for name, it in results.items() if it]


def _attempt(check: Callable[[], Result | None]) -> Result | None:
    try:
        return check()
    except PdksError as error:
        return Result("fail", error.cause, error.fix or "Mend this, and run `pdks doctor` again.")
    except OSError as error:
        return Result("fail", str(error), "Check that path and its permissions.")
