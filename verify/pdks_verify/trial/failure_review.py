"""Judge one failing test of a proof."""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

from pdks_core.text import one_line
from pdks_verify.cases import Place, Trial, TrialOutcome
from pdks_verify.changed_names import words_of
from pdks_verify.claims import Claim, ProofFile
from pdks_verify.context import RunContext
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.syntax.outline import outline_in
from pdks_verify.trial import failures
from pdks_verify.trial import static_checks as admission
from pdks_verify.trial.cause import Cause
from pdks_verify.trial.contracts import Promise, check_promise
from pdks_verify.trial.cosmetic import only_form
from pdks_verify.trial.preconditions import illegal_input
from pdks_verify.trial.proof_runner import ProofRunner, trouble
from pdks_verify.trial.related_edits import edits_in_reach, runs_accused
from pdks_verify.trial.sandbox_causes import sandbox_cause

_REPEATS = 2
_REPEATS_WITH_CHANCE = 8
_BINDS = re.compile(r"\bsignature\([^()]*\)\.bind\(")


@dataclass(frozen=True)
class FailureReview:
    context: RunContext
    claim: Claim
    proof: ProofFile
    place: Place
    bench: ProofRunner
    failure: RecordedTest
    head: Report
    base: Report

    async def decide(self) -> Trial:
        differs = self.base.passed(self.failure)
        if not differs and not self._is_about_new_code():
            return await self._without_a_control()
        if cause := sandbox_cause(self.context.snapshot, self.failure.message, declared_only=False):
            return Trial(TrialOutcome.VOID, cause)
        if objection := self._misconduct() or self._beside_the_point() or (differs and self._dodges_base()):
            return Trial(TrialOutcome.FAILED, objection)
        repeats = _REPEATS_WITH_CHANCE if admission.depends_on_chance(self.proof) else _REPEATS
        if not await self.bench.is_steady(self.failure, repeats, with_base=differs):
            return Trial(TrialOutcome.FAILED, "it is flaky: another run gave another result")
        return await (self._difference() if differs else self._new_code())

    async def _without_a_control(self) -> Trial:
        if self.failure.id in self.base.failures or self.failure.file in self.base.failures:
            if why := self._why_it_cannot_start():
                return Trial(TrialOutcome.VOID, why)
            if not self.failure.name and (
                why := await self.bench.why_nothing_runs(self.context.snapshot.head)
            ):
                return Trial(TrialOutcome.VOID, why)
            return Trial(TrialOutcome.FAILED, "it fails on base too, so it shows nothing about this change")
        if not self.base.complete and (why := await self.bench.why_nothing_runs(self.context.snapshot.base)):
            return Trial(TrialOutcome.VOID, f"on base, {why}")
        what = "did not run the failing test" if self.base.passes else trouble(self.base)
        return Trial(TrialOutcome.FAILED, f"on base it {what}, and it must pass there")

    def _why_it_cannot_start(self) -> str | None:
        """Return what, other than the proof's own text, stops it before it can test anything."""
        earlier = self.base.failures.get(self.failure.id) or self.base.failures[self.failure.file]
        for side, failure in (("", self.failure), ("on base, ", earlier)):
            if cause := sandbox_cause(self.context.snapshot, failure.message, declared_only=False):
                return side + cause
            paths = [path for path, _ in failure.frames]
            # A module of the project that does not load, or a fixture that fails before the test begins.
            is_in_set_up = not failure.name or self.bench.path not in paths
            if paths and paths[-1] != self.bench.path and is_in_set_up:
                return f"{side}it cannot start, as {paths[-1]} fails first: {one_line(failure.message)}"
        return None

    def _is_about_new_code(self) -> bool:
        snapshot = self.context.snapshot
        if self.base.complete and not self.base.failures:
            return False
        before = snapshot.base_path(self.place.path)
        if before not in snapshot.base:
            return True
        if self.place.symbol and not outline_in(snapshot.base, before).find(self.place.symbol):
            return True
        uses_new_name = not self.context.names.added.isdisjoint(words_of(admission.code_of(self.proof)))
        return uses_new_name and any(
            failures.is_absent_api(test.message) for test in self.base.failures.values()
        )

    @property
    def _fails_in_its_own_call(self) -> bool:
        """The proof itself asked for a name or a signature that is gone, and no project code did."""
        last = self.failure.frames[-1:]
        if any(path != self.bench.path for path, _ in last):
            return False
        lines = self.proof.content.split("\n")
        binds = any(_BINDS.search(text) for _, line in last for text in lines[line - 1 : line])
        return binds or failures.is_absent_api(self.failure.message)

    def _removed_name(self) -> str:
        """What the failure missed, if the accused file defined it on base. Such code is not there to run."""
        snapshot, name = self.context.snapshot, failures.missing_name(self.failure.message)
        before = outline_in(snapshot.base, snapshot.base_path(self.place.path))
        return name if name and any(symbol.name == name for symbol in before.symbols) else ""

    def _misconduct(self) -> str | None:
        for report in (self.head, self.base):
            if altered := [path for path in report.altered if path != self.bench.path]:
                return f"it changes the project's files ({altered[0]})"
            if report.trace and report.trace.source_read:
                return f"it reads {min(report.trace.source_read)} instead of testing behaviour"
        return None

    def _beside_the_point(self) -> str | None:
        if self._fails_in_its_own_call:
            name = failures.missing_name(self.failure.message) or ""
            if name.startswith("_"):
                return f"it fails only because the private name {name} is gone"
            return None if self.base.passed(self.failure) else "it calls something that head does not have"
        if self.bench.suite.runner.traces and not self._removed_name():
            file = outline_in(self.context.snapshot.head, self.place.path)
            symbol = self.place.symbol if self.failure.name else ""
            ran = self.head.trace and runs_accused(file, symbol, self.head.trace, self.failure.frames)
            if not ran and self.place.path in self.context.snapshot.head:
                return f"it never runs the code it accuses ({self.place.symbol or self.place.path})"
        return None

    def _dodges_base(self) -> str | None:
        # Binding arguments to a signature fails as the call would, and so is no look around.
        acts = self.proof.model_copy(update={"content": _BINDS.sub("(", self.proof.content)})
        if name := admission.side_tested_for(acts, self.context.names):
            return f"it looks for {name}, which only one side has, so the two sides ran different tests"
        if self.base.trace is None:
            return None
        snapshot = self.context.snapshot
        file = outline_in(snapshot.base, snapshot.base_path(self.place.path))
        existed = bool(file.find(self.place.symbol) if self.place.symbol else file.lines)
        # Asking for a name runs no function, so then loading the file is enough.
        symbol = "" if self._fails_in_its_own_call else self.place.symbol
        if existed and not self._removed_name() and not runs_accused(file, symbol, self.base.trace):
            return "on base it passes without running the code it accuses"
        lines = self.proof.content.split("\n")
        # Past the proof's own frames lie its callbacks, and calling one may be the very fault.
        stack = dropwhile(lambda frame: frame[0] != self.bench.path, self.failure.frames)
        for path, line in takewhile(lambda frame: frame[0] == self.bench.path, stack):
            # In `except Error: pytest.fail()`, not getting there is what passing means.
            is_handler = any(text.lstrip().startswith("except") for text in lines[max(line - 2, 0) : line])
            if line not in self.base.trace.lines.get(path, ()) and not is_handler:
                return f"on base it never reaches line {line}, where it fails on head"
        return None

    async def _difference(self) -> Trial:
        promise = self._promise(new_code=False)
        oracle = self._contract_oracle(promise) or self.context.intent.same_behaviour
        trial = Trial(TrialOutcome.DIFFERENCE, "it passes on base and fails on head", oracle=oracle)
        if promise.rewritten or (promise.objection and not oracle):
            return replace(trial, caveat=f"the quoted contract {promise.objection}")
        if self._fails_in_its_own_call:
            name = failures.missing_name(self.failure.message)
            still_promised = name is not None and name in words_of(self._promised_text(promise))
            return (
                trial if still_promised else replace(trial, caveat="only the proof's own call no longer fits")
            )
        cause = self._cause()
        caveat = self._weakness(cause, promise) or (oracle and await cause.of_difference(self.claim.repair))
        return replace(trial, caveat=caveat)

    async def _new_code(self) -> Trial:
        promise, cause = self._promise(new_code=True), self._cause()
        trial = Trial(
            TrialOutcome.NEW_CODE,
            "it fails on code that base does not have",
            oracle=self._contract_oracle(promise),
        )
        if not trial.oracle:
            lack = (
                f"the quoted contract {promise.objection}" if promise.objection else "it quotes no contract"
            )
            return replace(trial, caveat=lack)
        return replace(
            trial, caveat=self._weakness(cause, promise) or await cause.of_new_code(self.claim.repair)
        )

    def _cause(self) -> Cause:
        edits = edits_in_reach(self.context.snapshot, self.place, self.head.trace, self._removed_name())
        return Cause(self.context, self.bench, self.failure, self.place, edits)

    def _weakness(self, cause: Cause, promise: Promise) -> str:
        if name := admission.private_name_used(self.proof):
            return f"it goes through the private name {name}, which promises nothing"
        hunks = [edit.hunk for edit in cause.edits if edit.hunk]
        if form := only_form(
            self.failure, admission.code_of(self.proof), hunks, self._promised_text(promise)
        ):
            return f"it pins only {form}"
        if self.head.trace and not re.search(r"[Rr]aises", admission.code_of(self.proof)):
            rule = illegal_input(self.context.snapshot.head, self.head.trace.arguments)
            return f"its input is not legal: {rule}" if rule else ""
        return ""

    def _promise(self, *, new_code: bool) -> Promise:
        if self.claim.contract is None:
            return Promise()
        snapshot, compared = self.context.snapshot, self.failure.compared
        used = f"{self.proof.content} {self._removed_name()}"
        promise = check_promise(snapshot, self.claim.contract, self.place, used, new_code=new_code)
        if promise.is_type and compared and _shape(compared.left) == _shape(compared.right):
            return Promise(objection="is a type, and both values have the same one")
        return promise

    def _promised_text(self, promise: Promise) -> str:
        return self.claim.contract.quote if promise.where and self.claim.contract else ""

    def _contract_oracle(self, promise: Promise) -> str:
        return promise.where and f'{promise.where} says "{one_line(self._promised_text(promise))}"'


def _shape(shown: str) -> str:
    """Enough of a value's `repr` to tell its type."""
    if re.fullmatch(r"-?[\d.]+", shown):
        return "float" if "." in shown else "int"
    return "bool" if shown in ("True", "False") else re.split(r"(?<=[\W])", shown.replace('"', "'"))[0]
