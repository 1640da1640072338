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
from pdks_verify.intent import Intent
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.syntax.outline import outline_in
from pdks_verify.trial import failures, static_checks
from pdks_verify.trial.contracts import INTENT, Promise, check_promise, check_requirement
from pdks_verify.trial.cosmetic import ORDER, only_form
from pdks_verify.trial.preconditions import illegal_input
from pdks_verify.trial.related_edits import ChangedHunk, edits_in_reach, runs_accused

_BINDS = re.compile(r"\bsignature\([^()]*\)\.bind\(")
_ONLY_ORDER = f"it pins only {ORDER}"


@dataclass(frozen=True)
class FailureEvidence:
    """A claim, a test of its proof that fails on head, and the first report of each side."""

    snapshot: Snapshot
    intent: Intent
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
        if self.base.complete and not self.base.failures:
            return False
        if self._accuses_a_new_function:
            return True
        uses_new_name = not self.names.added.isdisjoint(words_of(static_checks.code_of(self.proof)))
        lacks_it = any(failures.is_absent_api(test.message) for test in self.base.failures.values())
        if lacks_it and (uses_new_name or not failures.is_absent_api(self.failure.message)):
            return True
        return self._fails_anew_on_an_added_line()

    def is_about_unfinished_work(self) -> bool:
        """Return whether it fails on base too, against a promise that the change itself makes."""
        return self.failure.id in self.base.failures and bool(self.failure.name) and self._promise.is_new

    @property
    def _accuses_a_new_function(self) -> bool:
        base, before = self.snapshot.base, self.snapshot.base_path(self.place.path)
        return before not in base or bool(
            self.place.symbol and not outline_in(base, before).find(self.place.symbol)
        )

    def _fails_anew_on_an_added_line(self) -> bool:
        """Return whether a new branch of old code is accused, and base fails in another way."""
        change, before = self.snapshot.change_at(self.place.path), self.base.failures.get(self.failure.id)
        is_added = change and any(self.place.line in hunk.new_lines for hunk in change.hunks)
        if not (is_added and before and self._promise.where):
            return False
        return not failures.is_same_failure(self.failure, before) or self.failure.compared != before.compared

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
            return "on base it passes without running the code it accuses; accuse the edit that leads there"
        if not self.base.trace.would_show(self.proof_path):
            return None
        lines = self.proof.content.split("\n")
        # Past the proof's own frames lie its callbacks, and calling one may be the very fault.
        stack = dropwhile(lambda frame: frame[0] != self.proof_path, self.failure.frames)
        for path, line in takewhile(lambda frame: frame[0] == self.proof_path, stack):
            # In `except Error: pytest.fail()`, not getting there is what passing means.
            is_handler = any(text.lstrip().startswith("except") for text in lines[max(line - 2, 0) : line])
            if line not in self.base.trace.lines.get(path, ()) and not is_handler:
                return f"on base it never reaches line {line}, where it fails on head"
        return None

    def as_difference(self) -> Trial:
        """Return the trial of a test that passes on base, before its cause is confirmed."""
        promise, word = self._promise, self.intent.same_behaviour
        trial = Trial(
            TrialOutcome.DIFFERENCE,
            "it passes on base and fails on head",
            oracle=self._contract_oracle or word,
            oracle_without_contract=word,
            contract_problem=self.contract_problem,
        )
        if promise.rewritten:
            return replace(trial, caveat=self.contract_problem)
        if promise.is_new or promise.is_enforced:
            trial = replace(trial, reservation="only an adversary can tell whether the contract applies here")
        if promise.is_qualified:
            trial = replace(trial, reservation="this change rewrote the passage of the quoted contract")
        if self.fails_in_its_own_call:
            trial = replace(trial, oracle_without_contract="")
            if failures.missing_name(self.failure.message) in words_of(self._promised_text):
                return trial
            return replace(trial, oracle="", reservation="only the proof's own call no longer fits")
        weakness = self._weakness()
        if weakness == _ONLY_ORDER:
            return replace(trial, oracle="", oracle_without_contract="", reservation=weakness)
        return replace(trial, caveat=weakness)

    def as_new_behaviour(self) -> Trial:
        """Return the trial of a test that does not pass on base, before its cause is confirmed."""
        oracle = self._contract_oracle
        caveat = self._weakness() if oracle else self.contract_problem or "it quotes no contract"
        if self.is_about_new_code():
            showing, reason = TrialOutcome.NEW_CODE, "it fails on code that base does not have"
        else:
            showing, reason = TrialOutcome.UNFINISHED, "it fails on base, and still fails on head"
        return Trial(showing, reason, oracle=oracle, caveat=caveat)

    @property
    def contract_problem(self) -> str:
        return self._promise.objection and f"the quoted contract {self._promise.objection}"

    @cached_property
    def edits(self) -> list[ChangedHunk]:
        """The edits that the accused code can reach."""
        return edits_in_reach(self.snapshot, self.place, self.head.trace, self._removed_name())

    def _weakness(self) -> str:
        if name := static_checks.private_name_used(self.proof):
            return f"it goes through the private name {name}, which promises nothing"
        code, hunks = static_checks.code_of(self.proof), [edit.hunk for edit in self.edits if edit.hunk]
        trace = None if re.search(r"[Rr]aises", code) else self.head.trace
        if trace and (rule := illegal_input(self.snapshot.head, trace.arguments)):
            return f"its input is not legal: {rule}"
        form = only_form(self.failure, code, hunks, self._promised_text)
        return f"it pins only {form}" if form else ""

    @cached_property
    def _promise(self) -> Promise:
        contract, compared = self.claim.contract, self.failure.compared
        if contract is None:
            return Promise()
        used = f"{self.proof.content} {self._removed_name()}"
        promise = check_promise(self.snapshot, contract, self.place, used, new_code=False)
        # A proof about a new endpoint may pass on base, where every request for it is refused.
        is_for_new_code = contract.path == INTENT or self._accuses_a_new_function
        has_no_oracle = promise.objection and not (promise.rewritten or self.intent.same_behaviour)
        if not self.passes_on_base or (is_for_new_code and has_no_oracle):
            promise = check_requirement(self.snapshot, self.intent.text, contract, self.place, used)
        if promise.is_type and compared and _shape(compared.left) == _shape(compared.right):
            return Promise(objection="is a type, and both values have the same one")
        return promise

    @property
    def _promised_text(self) -> str:
        return self.claim.contract.quote if self._promise.where and self.claim.contract else ""

    @property
    def _contract_oracle(self) -> str:
        promise = self._promise
        verb = "enforces" if promise.is_enforced else "says"
        return promise.where and f'{promise.where} {verb} "{one_line(self._promised_text)}"'


def _shape(shown: str) -> str:
    """Return enough of a value's `repr` to tell its type."""
    if re.fullmatch(r"-?[\d.]+", shown):
        return "float" if "." in shown else "int"
    return "bool" if shown in ("True", "False") else re.split(r"(?<=[\W])", shown.replace('"', "'"))[0]
