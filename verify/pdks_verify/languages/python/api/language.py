"""Python, as the API probe needs it."""

from collections.abc import AsyncIterator, Hashable, Iterator
from inspect import Parameter, Signature

from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line
from pdks_verify.api.breaks import BreakFacts
from pdks_verify.api.language import ApiLanguage
from pdks_verify.claims import ProofFile
from pdks_verify.context import RunContext
from pdks_verify.execution.budget import Deadline
from pdks_verify.languages.python.api import proofs
from pdks_verify.languages.python.api.breaks import ApiBreak, Comparison, spot_of
from pdks_verify.languages.python.api.facts import facts_of
from pdks_verify.trial.failures import is_absent_api
from pdks_verify.trial.proof_runner import ProofRunner

_SECONDS_FOR_A_CALL = 5


class PythonApi(ApiLanguage[ApiBreak]):
    """Compares modules, names and signatures, and shows a break by an import or a call."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._comparison = snapshot, Comparison(snapshot)
        self.changed, self.compared = self._comparison.changed, self._comparison.compared

    def breaks(self, deadline: Deadline) -> list[ApiBreak]:
        return self._comparison.breaks(deadline)

    def unreadable(self) -> list[str]:
        return [f"{path} (it cannot be parsed)" for path in self._comparison.unreadable()]

    def facts(self, breaks: list[ApiBreak], deadline: Deadline) -> Iterator[BreakFacts[ApiBreak]]:
        return facts_of(self._snapshot, breaks, deadline)

    def spot(self, found: ApiBreak) -> tuple[str, int]:
        return spot_of(self._snapshot, found, self._comparison.old.paths[found.module])

    def cause(self, found: ApiBreak) -> Hashable:
        path, _ = self.spot(found)
        return (path, found.call is None) if found.name and path in self._snapshot.head else None

    def was_and_now(self, found: ApiBreak) -> str:
        if call := found.call:
            change = f"`{found.dotted}{_brief(call.old)}` → `{_brief(call.new)}`"
            return f"`{call.misfit.parameter}` {call.misfit.what}: {change}"
        if "." in found.name:
            return f"`{found.dotted}` existed → now AttributeError"
        statement = f"from {found.module} import {found.name}" if found.name else f"import {found.module}"
        return f"`{statement}` worked → now ImportError"

    async def proofs(self, context: RunContext, found: ApiBreak) -> AsyncIterator[ProofFile]:
        base, call = context.snapshot.base, found.call
        if call is None:
            yield proofs.by_name(base, found)
            return
        # Guessed values are for a sandbox only, and may make a function wait for ever.
        if context.executor.sandbox.backend.isolates and not call.misfit.is_silent:
            proof = proofs.by_call(base, found, call)
            if runner := ProofRunner.set_up(context.executor, proof.path, proof.content):
                tree = base.with_entries({runner.path: runner.file})
                if (await context.executor.test(runner.suite, tree, seconds=_SECONDS_FOR_A_CALL)).passes:
                    yield proof
                    return
        yield proofs.by_binding(base, found, call)

    def is_shown_by(self, failure: str, found: ApiBreak) -> bool:
        if found.call and found.call.misfit.is_silent:
            return failure.startswith("AssertionError")
        return is_absent_api(failure) and (found.call is not None or found.last_name in failure)


def _brief(signature: Signature) -> str:
    bare = [
        each.replace(annotation=Parameter.empty, default=each.default if each.default is each.empty else ...)
        for each in signature.parameters.values()
    ]
    return one_line(str(Signature(bare)).replace("=Ellipsis", "=…"), 120)
