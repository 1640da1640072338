"""Judge one failing test of a proof from its reports on head and base. Nothing here runs a test."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, takewhile

from pdks_core.snapshot import Snapshot
from pdks_core.text import one_line
from pdks_verify.cases import Place, Trial, TrialOutcome
from pdks_verify.changed_names import ChangedNames, words_of
from pdks_verify.claims import Claim, ProofFile
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.syntax.outline import outline_in
from pdks_verify.trial import failures, static_checks
from pdks_verify.trial.contracts import Promise, check_promise
from pdks_verify.trial.cosmetic import only_form
from pdks_verify.trial.preconditions import illegal_input
from pdks_verify.trial.related_edits import ChangedHunk, edits_in_reach, runs_accused

_BINDS = re.compile(r"\bsignature\([^()]*\)\.bind\(")


@dataclass(frozen=True)
class FailureEvidence:
    """A claim, a test of its proof that fails on head, and the first report of each side."""

    snapshot: Snapshot
    names: ChangedNames
    claim: Claim
    place: Place
    proof: ProofFile
    proof_path: str
    """Where the proof stood in the tree that ran."""
    is_traced: bool
    """Whether the runner tells which lines a test ran."""
    failure: RecordedTest
    head: Report
    base: Report

    @property
    def passes_on_base(self) -> bool:
        return self.base.passed(self.failure)

    def objection(self) -> str | None:
        """Return why the failure shows nothing about the accused code, if that is so."""
        objection = self._misconduct() or self._beside_the_point()
        return objection or (self._dodges_base() if self.passes_on_base else None)

    def is_about_new_code(self) -> bool:
        snapshot = self.snapshot
        if self.base.complete and not self.base.failures:
            return False
        before = snapshot.base_path(self.place.path)
        if before not in snapshot.base:
            return True
        if self.place.symbol and not outline_in(snapshot.base, before).find(self.place.symbol):
            return True
        uses_new_name = not self.names.added.isdisjoint(words_of(static_checks.code_of(self.proof)))
        return uses_new_name and any(
            failures.is_absent_api(test.message) for test in self.base.failures.values()
        )

    @property
    def fails_in_its_own_call(self) -> bool:
        """Whether the proof, and no project code, asked for a name or a signature that is gone."""
        last = self.failure.frames[-1:]
        if any(path != self.proof_path for path, _ in last):
            return False
        lines = self.proof.content.split("\n")
        binds = any(_BINDS.search(text) for _, line in last for text in lines[line - 1 : line])
        return binds or failures.is_absent_api(self.failure.message)

    def _removed_name(self) -> str:
        """Return the name that the failure missed, if the accused file defined it on base."""
        snapshot, name = self.snapshot, failures.missing_name(self.failure.message)
        before = outline_in(snapshot.base, snapshot.base_path(self.place.path))
        return name if name and any(symbol.name == name for symbol in before.symbols) else ""

    def _misconduct(self) -> str | None:
        for report in (self.head, self.base):
            if altered := [path for path in report.altered if path != self.proof_path]:
                return f"it changes the project's files ({altered[0]})"
            if report.trace and report.trace.source_read:
                return f"it reads {min(report.trace.source_read)} instead of testing behaviour"
        return None

    def _beside_the_point(self) -> str | None:
        if self.fails_in_its_own_call:
            name = failures.missing_name(self.failure.message) or ""
            if name.startswith("_"):
                return f"it fails only because the private name {name} is gone"
            return None if self.base.passed(self.failure) else "it calls something that head does not have"
        if self.is_traced and not self._removed_name():
            file = outline_in(self.snapshot.head, self.place.path)
            symbol = self.place.symbol if self.failure.name else ""
            ran = self.head.trace and runs_accused(file, symbol, self.head.trace, self.failure.frames)
            if not ran and self.place.path in self.snapshot.head:
                return f"it never runs the code it accuses ({self.place.symbol or self.place.path})"
        return None

    def _dodges_base(self) -> str | None:
        # Binding arguments to a signature fails as the call would, and so is no look around.
        acts = self.proof.model_copy(update={"content": _BINDS.sub("(", self.proof.content)})
        if name := static_checks.side_tested_for(acts, self.names):
            return f"it looks for {name}, which only one side has, so the two sides ran different tests"
        if self.base.trace is None:
            return None
        snapshot = self.snapshot
        file = outline_in(snapshot.base, snapshot.base_path(self.place.path))
        existed = bool(file.find(self.place.symbol) if self.place.symbol else file.lines)
        # Asking for a name runs no function, so then loading the file is enough.
        symbol = "" if self.fails_in_its_own_call else self.place.symbol
        if existed and not self._removed_name() and not runs_accused(file, symbol, self.base.trace):
            return "on base it passes without running the code it accuses"
        lines = self.proof.content.split("\n")
        # Past the proof's own frames lie its callbacks, and calling one may be the very fault.
        stack = dropwhile(lambda frame: frame[0] != self.proof_path, self.failure.frames)
        for path, line in takewhile(lambda frame: frame[0] == self.proof_path, stack):
            # In `except Error: pytest.fail()`, not getting there is what passing means.
            is_handler = any(text.lstrip().startswith("except") for text in lines[max(line - 2, 0) : line])
            if line not in self.base.trace.lines.get(path, ()) and not is_handler:
                return f"on base it never reaches line {line}, where it fails on head"
        return None

    def as_difference(self, same_behaviour: str) -> Trial:
        """Return the trial of a test that passes on base, before its cause is confirmed."""
        promise = self._promise(new_code=False)
        oracle = self._contract_oracle(promise) or same_behaviour
        trial = Trial(TrialOutcome.DIFFERENCE, "it passes on base and fails on head", oracle=oracle)
        if promise.rewritten or (promise.objection and not oracle):
            return replace(trial, caveat=f"the quoted contract {promise.objection}")
        if self.fails_in_its_own_call:
            name = failures.missing_name(self.failure.message)
            if name is not None and name in words_of(self._promised_text(promise)):
                return trial
            return replace(trial, caveat="only the proof's own call no longer fits")
        return replace(trial, caveat=self._weakness(promise))

    def as_new_code(self) -> Trial:
        """Return the trial of a test of code that base lacks, before its cause is confirmed."""
        promise = self._promise(new_code=True)
        oracle = self._contract_oracle(promise)
        if oracle:
            caveat = self._weakness(promise)
        elif promise.objection:
            caveat = f"the quoted contract {promise.objection}"
        else:
            caveat = "it quotes no contract"
        reason = "it fails on code that base does not have"
        return Trial(TrialOutcome.NEW_CODE, reason, oracle=oracle, caveat=caveat)

    @cached_property
    def edits(self) -> list[ChangedHunk]:
        """The edits that the accused code can reach."""
        return edits_in_reach(self.snapshot, self.place, self.head.trace, self._removed_name())

    def _weakness(self, promise: Promise) -> str:
        if name := static_checks.private_name_used(self.proof):
            return f"it goes through the private name {name}, which promises nothing"
        hunks = [edit.hunk for edit in self.edits if edit.hunk]
        if form := only_form(
            self.failure, static_checks.code_of(self.proof), hunks, self._promised_text(promise)
        ):
            return f"it pins only {form}"
        if self.head.trace and not re.search(r"[Rr]aises", static_checks.code_of(self.proof)):
            rule = illegal_input(self.snapshot.head, self.head.trace.arguments)
            return f"its input is not legal: {rule}" if rule else ""
        return ""

    def _promise(self, *, new_code: bool) -> Promise:
        if self.claim.contract is None:
            return Promise()
        snapshot, compared = self.snapshot, self.failure.compared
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
    """Return enough of a value's `repr` to tell its type."""
    if re.fullmatch(r"-?[\d.]+", shown):
        return "float" if "." in shown else "int"
    return "bool" if shown in ("True", "False") else re.split(r"(?<=[\W])", shown.replace('"', "'"))[0]
