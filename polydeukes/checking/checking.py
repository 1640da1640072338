"""Run `pdks covenant check` for the command line and the Python API: config, input, judgment, log."""

from __future__ import annotations

import json
import os
import time

from pdks_core import telemetry
from pdks_core.errors import InputError
from pdks_covenant import reporting
from pdks_covenant.ir import read_ir
from pdks_covenant.judge import Judge
from pdks_covenant.rulings import BLOCKED, CHECK, Judgment, Ruling
from pdks_covenant.workspace import Workspace
from polydeukes.config.compiled import load_policy, log_of
from polydeukes.config.discovery import InvalidConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from pdks_core.snapshot import Selection
    from pdks_covenant.calls import JudgeRequest
    from pdks_covenant.policy import Policy

UPHELD, REFUSED, UNREADABLE = 0, 2, 3
LARGEST_INPUT = 200_000_000


class CovenantCheckResult:
    """A check's exit status, with its judgment or its error."""

    def __init__(self, code: int, judgment: Judgment, error: str | None = None) -> None:
        self.code = code
        self.judgment = judgment
        self.error = error

    def text(self) -> str:
        """Return what goes to stderr."""
        from pdks_core.text import for_terminal

        lines = (
            [f"covenant check failed closed: {self.error}"] if self.error else reporting.lines(self.judgment)
        )
        return for_terminal("".join(f"{line}\n" for line in lines))

    def data(self) -> dict[str, Any]:
        failure = "unreadable-input" if self.code == UNREADABLE else "not-judged"
        found = reporting.as_result(self.judgment)
        return {**found, "verdict": failure if self.error else found["verdict"], "error": self.error}


class CovenantCheck:
    """One run of `pdks covenant check`, on any kind of input."""

    def __init__(
        self,
        root: str,
        *,
        posture: str | None = None,
        unattended: bool = False,
        layer: str | None = None,
        log_path: str | None = None,
        at_commit: bool = False,
    ) -> None:
        self.root = os.path.realpath(root)
        self.layer = layer
        self.at_commit = at_commit
        """Whether git waits for this check to allow a commit."""
        self._posture = posture
        self._unattended = unattended
        self._log_path = log_path
        self._policy: Policy | None = None
        self._now_ms = time.time() * 1000

    def of_ir(self, read_input: Callable[[], bytes]) -> CovenantCheckResult:
        return self.settle(lambda: self._judge_ir(read_input))

    def of_diff(self, read_input: Callable[[], bytes]) -> CovenantCheckResult:
        from polydeukes.checking.change_sets import judge_diff

        return self.settle(lambda: judge_diff(self, self._load(), _within_limit(read_input())))

    def of_git(self, selection: Selection) -> CovenantCheckResult:
        from polydeukes.checking.change_sets import judge_git

        return self.settle(lambda: judge_git(self, self._load(), selection))

    def of_failure(self, read_input: Callable[[], bytes]) -> CovenantCheckResult:
        """Block and log the call of a host that could not build its input, and says why."""

        def fail() -> Judgment:
            self._load()
            data = _parse(read_input())
            reason = data.get("reason") if isinstance(data, dict) else None
            raise InputError(reason if isinstance(reason, str) and reason else 'Expected {"reason": "..."}.')

        return self.settle(fail)

    def judge(self, policy: Policy, request: JudgeRequest, workspace: Workspace) -> Judgment:
        posture = self._posture or (policy.git_posture if request.changes is not None else None)
        self._now_ms = time.time() * 1000
        return Judge(
            policy, request, workspace, self._now_ms, blocking=posture == "block", unattended=self._unattended
        ).judge()

    def settle(self, judge: Callable[[], Judgment]) -> CovenantCheckResult:
        """Run `judge` and log the result. Whatever goes wrong, fail closed and leave a row."""
        try:
            judgment = judge()
            reporting.redact(judgment)
            outcome = CovenantCheckResult(REFUSED if judgment.blocks else UPHELD, judgment)
        except Exception as error:
            from polydeukes.failures import explain

            code = UNREADABLE if isinstance(error, InputError) else REFUSED
            outcome = CovenantCheckResult(code, Judgment([Ruling(BLOCKED, CHECK, "-")]), explain(error))
        self._record(reporting.rows(outcome.judgment))
        return outcome

    @property
    def log(self) -> telemetry.Log:
        return log_of(self.root, self._log_path, self._policy)

    def _record(self, rows: Iterable[tuple[str, ...]]) -> None:
        self.log.append(telemetry.timestamp(self._now_ms), rows)

    def _load(self) -> Policy:
        self._policy = load_policy(self.root, self.layer)
        return self._policy

    def _judge_ir(self, read_input: Callable[[], bytes]) -> Judgment:
        try:
            policy = self._load()
        except InvalidConfigError as error:
            from polydeukes.checking.repairing import judge_repair

            try:
                return judge_repair(self.root, self.layer, read_ir(_parse(read_input())), error)
            except InputError:
                raise error from None
        request = read_ir(_parse(read_input()), unattended=self._unattended)
        if request.session is not None:
            from pdks_covenant.baseline import compare_and_renew

            self._record(compare_and_renew(self.root, policy, self.log, telemetry.timestamp(self._now_ms)))
        return self.judge(policy, request, Workspace(self.root))


def _within_limit(data: bytes) -> bytes:
    if len(data) > LARGEST_INPUT:
        raise InputError(
            "The input is larger than the limit of 200 MB.", "For a change, use --staged or --base."
        )
    return data


def _parse(data: bytes) -> Any:
    try:
        return json.loads(_within_limit(data))
    except (ValueError, RecursionError) as error:
        cause = f"The input is not JSON: {error}." if data.strip() else "The input is empty."
        raise InputError(cause, "Pipe in the IR; for a change, use --diff, --staged or --base REF.") from None
