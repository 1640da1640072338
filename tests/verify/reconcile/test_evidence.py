from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_verify.reconcile.conclusion import conclude
from pdks_verify.reconcile.evidence import ChangedSource, CheckEvidence, Lines, Required, RunEvidence
from pdks_verify.reconcile.run_result import ChangeIdentity, ReviewPlan, RunResult
from pdks_verify.verdict import CheckCoverage, Coverage, FileCoverage, Usage
from polydeukes.reports.wording import headline

PATHS = ("a.py", "b.go")
SOURCE = ChangedSource("a.py", "Python", (1, 2, 3, 4), ("tests",))
REQUIRED = Required(("tests",), ("the Python tests",), ("a.py",), (SOURCE,))
CHECK = CheckEvidence("tests", True, ("the Python tests",), (Lines("a.py", (1, 2, 3, 4)),))


def run_result(required, evidence, read=(), *, has_model=False):
    review = "read" if has_model else "no model"
    coverage = Coverage(
        sandbox="bubblewrap",
        files=tuple(FileCoverage(path=it.path, change="modified", review=review) for it in required.sources),
        checks=tuple(
            CheckCoverage(id=it.id, command="run", result="passed" if it.has_judged else "not judged")
            for it in evidence.checks
        ),
    )
    identity = ChangeIdentity("0", "1", "2", None, "commit", "proven", "")
    asked = ReviewPlan(has_model, has_model, has_model, False)
    return RunResult(
        identity, asked, (), (), (), (), (), coverage, tuple(read), (), Usage(), required, evidence
    )


def verdict_with(required=REQUIRED, read=(), probed=(), compared=(), static=("a.py",), **check):
    evidence = RunEvidence((replace(CHECK, **check),), static, probed, compared)
    return conclude([run_result(required, evidence, read, has_model=bool(read))], "V-1")


ONE, NONE = {"ran": (Lines("a.py", (2,)),)}, {"ran": ()}
HALF = replace(REQUIRED, min_coverage=0.5)
PROMISED = replace(REQUIRED, same_behaviour=True)
BESIDE_A_SCRIPT = replace(REQUIRED, sources=(replace(SOURCE, checks=("tests", "script")),))
TABLE = {
    "all of it ran": ({}, ""),
    "one line ran": (ONE, ""),
    "only a probe ran a line": (NONE | {"probed": ONE["ran"]}, ""),
    "only a model read it": (NONE | {"read": ["a.py"]}, ""),
    "it cannot be measured": (NONE | {"unmeasurable": ("a.py",)}, ""),
    "it holds no code after all": (NONE | {"not_executable": CHECK.ran}, ""),
    "nothing ran or read it": (NONE, "No test or probe ran a changed line of a.py"),
    "one check is blind, but another saw it not run": (
        NONE | {"required": BESIDE_A_SCRIPT, "unmeasurable": ("a.py",)},
        "No test or probe ran",
    ),
    "the bar is met exactly": ({"required": HALF, "ran": (Lines("a.py", (1, 2)),)}, ""),
    "the bar is missed": (ONE | {"required": HALF}, "verify.min_coverage asks for 50%"),
    "reading does not meet the bar": (ONE | {"required": HALF, "read": ["a.py"]}, "min_coverage"),
    "its own suite did not run": ({"suites": ()}, "No check ran the Python tests"),
    "the check judged nothing": ({"has_judged": False}, "No result came from the check tests"),
    "it was not parsed": ({"static": ()}, "static checks did not read a.py"),
    "the promise was checked": ({"required": PROMISED, "compared": ("a.py",)}, ""),
    "the promise was not checked": ({"required": PROMISED}, "--same-behaviour was not checked"),
}


@pytest.mark.parametrize(("given_evidence", "gap"), TABLE.values(), ids=TABLE)
def test_each_requirement_needs_its_evidence(given_evidence, gap):
    verdict = verdict_with(**given_evidence)
    assert (verdict.verdict, len(verdict.gaps)) == (("inconclusive", 1) if gap else ("attested", 0))
    assert gap in "".join(verdict.gaps)


def test_lines_that_did_not_run_are_counted_and_named_in_one_open_finding():
    verdict = verdict_with(**ONE)
    (finding,) = verdict.findings
    assert (finding.status, finding.title, finding.line) == (
        "open",
        "No test or probe ran 3 of 4 changed lines",
        1,
    )
    assert finding.explanation == "Not run: a.py (1, 3-4)."
    assert verdict_with().findings == ()


@pytest.mark.parametrize(
    ("given_evidence", "said"),
    [
        ({"compared": ("a.py",)}, "nothing blocks; 4 of 4 changed lines ran; no model read them"),
        (
            ONE | {"read": ["a.py"]},
            "nothing blocks; 1 of 4 changed lines ran; a model read them; no search compared base and head; "
            "1 finding to look at",
        ),
        (
            {"required": replace(REQUIRED, sources=(replace(SOURCE, language="Go"),), other_code=("a.sh",))},
            "nothing blocks; 4 of 4 changed lines ran; coverage cannot be measured for a.sh; "
            "no model read them; no search exists for Go",
        ),
        (
            {"required": replace(REQUIRED, sources=(replace(SOURCE, lines=()),))},
            "nothing blocks; the change has no line to run; no model read the change",
        ),
    ],
)
def test_the_headline_says_how_much_was_checked(given_evidence, said):
    assert headline(verdict_with(**given_evidence)) == said


def some(items):
    return st.lists(st.sampled_from(items), unique=True).map(tuple)


def most(items):
    """Leans to the whole, so that many of the worlds are attested or one step from it."""
    return st.one_of(st.just(tuple(items)), st.just(tuple(items)), some(items))


LINES = some([Lines(path, (line,)) for path in PATHS for line in (1, 2)])
CHECKS, SUITES = ("one", "two"), ("here", "there")
REQUIREMENTS = st.builds(
    Required,
    checks=most(CHECKS),
    suites=some(SUITES),
    static_checks=st.just(PATHS),
    sources=st.tuples(
        *(st.builds(ChangedSource, st.just(it), st.just("Go"), most((1, 2)), some(CHECKS)) for it in PATHS)
    ),
    min_coverage=st.sampled_from([0, 0, 0.5, 1]),
    same_behaviour=st.booleans(),
)
EVIDENCE = st.builds(
    RunEvidence,
    checks=st.tuples(
        *(
            st.builds(CheckEvidence, st.just(it), st.sampled_from([True] * 5 + [False]), most(SUITES), LINES)
            for it in CHECKS
        )
    ),
    static_checks=most(PATHS),
    probed=LINES,
    compared=most(PATHS),
)


def with_one_less(record):
    """Yield each copy of the record that lacks one piece of evidence, at any depth."""
    for name, value in vars(record).items():
        if value is True:
            yield replace(record, **{name: False})
        for at, item in enumerate(value if isinstance(value, tuple) else ()):
            smaller = with_one_less(item) if isinstance(item, CheckEvidence) else ()
            for kept in ((), *((it,) for it in smaller)):
                yield replace(record, **{name: (*value[:at], *kept, *value[at + 1 :])})


@given(REQUIREMENTS, EVIDENCE, some(PATHS), st.booleans())
def test_taking_evidence_away_never_earns_attested(required, evidence, read, has_model):
    def decision(evidence, read):
        return conclude([run_result(required, evidence, read, has_model=has_model)], "V-1").verdict

    poorer = [(less, read) for less in with_one_less(evidence)] + [
        (evidence, read[1:]),
        (evidence, read[:-1]),
    ]
    assert decision(evidence, read) == "attested" or "attested" not in {decision(*it) for it in poorer}
    assert decision(RunEvidence(), ()) == "inconclusive"


def test_shards_pool_their_evidence_and_none_answers_for_the_others():
    parts = [
        run_result(REQUIRED, RunEvidence(checks=(CHECK,))),
        run_result(REQUIRED, RunEvidence(static_checks=("a.py",))),
    ]
    assert conclude(parts, "V-1").verdict == "attested"
    assert [conclude([part], "V-1").verdict for part in parts] == ["inconclusive"] * 2
    assert conclude(parts[:1], "V-1", is_slice=True).gaps == ()
