"""Which findings of a later run a dismissal covers."""

from dataclasses import replace

import pytest

from pdks_verify.cases import Case, Place, Trial, TrialOutcome
from pdks_verify.claims import Claim, Quote
from pdks_verify.reconcile.findings import dismissal_of, reconcile
from pdks_verify.verdict import Excerpt, Proof

SPOT = Place("shop.py", 3, "fee", "anchor", "code", Excerpt())
NEXT_LINE = replace(SPOT, line=4, anchor="next")
STALE_LINE = Place("shop.py", 1, "", "docstring", "other code", Excerpt())
FREE = "Orders of 50 or more ship free."


def proven(title, total, promise=FREE, place=SPOT, name="test_it", got=5):
    content, failure = f"def {name}(): assert fee({total}) == 0", f"assert {got} == 0 where fee({total})"
    proof = Proof(content=content, command="run", head="failed", failure=failure)
    claim = Claim(title=title, path="shop.py", explanation=content, contract=promise and Quote(quote=promise))
    return Case(claim, "model", place, Trial(TrialOutcome.DIFFERENCE, "", proof, "an oracle"))


def question(title):
    case = proven(title, 50, None, name="test_as_before")
    return replace(case, by="differential", trial=replace(case.trial, oracle=""))


def opinion(title, **fields):
    return Case(Claim(title=title, path="shop.py"), "model", SPOT, Trial(TrialOutcome.UNTRIED, ""), **fields)


FAULT = proven("An order of 50 is charged", 50)
OTHER_PROMISE = proven("Small baskets pay too much", 20, "Below that, shipping costs five.", got=7)
OTHER_INPUT = proven("An order of 1000 is charged", 1000)
QUESTION, TASTE = question("shop.fee(50): 0 → 5"), opinion("Poor name")
MUTANT = opinion("You can break this line and no test notices", yields_to="nothing")

# What was dismissed, the cases that the dismissal covers in the next run, and those that it does not.
RUNS = {
    "others share the line": (FAULT, [FAULT], [QUESTION, MUTANT, TASTE]),
    "a claim keeps a stale line": (FAULT, [FAULT, replace(FAULT, place=STALE_LINE)], [QUESTION]),
    "the proof is also on another line": (FAULT, [replace(FAULT, place=NEXT_LINE)], [QUESTION]),
    "new words, the same promise": (FAULT, [FAULT, proven("Strict comparison", 50.0, name="test_b")], []),
    "new words, the same failure": (FAULT, [FAULT, proven("Strict comparison", 50, None, name="test_b")], []),
    "new words, with no replay": (FAULT, [proven("Charges orders at the limit", 50, name="test_b")], []),
    "another promise is broken too": (FAULT, [FAULT], [OTHER_PROMISE]),
    "another input fails too": (FAULT, [FAULT], [OTHER_INPUT]),
    "another promise takes the id": (FAULT, [], [OTHER_PROMISE]),
    "another input takes the id": (FAULT, [], [OTHER_INPUT]),
    "a fault takes a question's id": (QUESTION, [], [OTHER_PROMISE]),
    "a fault takes an opinion's id": (TASTE, [opinion("Call it something else")], [FAULT, QUESTION]),
    "a probe takes an opinion's id": (TASTE, [], [MUTANT]),
}


@pytest.mark.parametrize(("dismissed", "covered", "others"), RUNS.values(), ids=RUNS)
def test_a_dismissal_covers_its_own_finding_and_no_other(dismissed, covered, others):
    (finding,) = reconcile([dismissed], {}, [], "open")
    dismissal = dismissal_of(finding, "agreed", "me").model_copy(update={"path": finding.path})
    findings = reconcile([*covered, *others], {}, [dismissal], "open")
    assert sorted(it.title for it in findings if it.blocking) == sorted(case.claim.title for case in others)
    assert any(it.status == "dismissed" for it in findings) == bool(covered)
