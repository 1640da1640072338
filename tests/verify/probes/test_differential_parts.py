"""Properties of the search's pure parts."""

import ast
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_verify.differential.difference import DifferenceKind, difference_of, differing_parts
from pdks_verify.differential.script import Observation, Pair, Raised, Script, ScriptRun
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.dialect import DIALECT
from pdks_verify.languages.python.differential.flattening import flatten
from pdks_verify.languages.python.differential.invention import Inventor
from pdks_verify.languages.python.differential.literals import KnownLiterals
from pdks_verify.languages.python.differential.simplifying import simpler
from pdks_verify.languages.python.differential.steps import read_step
from pdks_verify.languages.python.differential.values import vary_value

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-99, 99)
    | st.text("aé日 \n'\"\\", max_size=9)
    | st.binary(max_size=3)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.text("ab"), inner, max_size=2)
    ),
    max_leaves=6,
)
CALLS = st.builds("f('é', {!r}, key={!r})".format, VALUES, VALUES)
SEEN = st.builds(Observation, facets=VALUES.map(lambda it: {"§": repr(it)})) | st.builds(
    Observation, error=st.builds(Raised, name=st.sampled_from(["KeyError", "TypeError"]))
)


def difference(before, after):
    return difference_of(
        Pair(Script(("f()",) * len(before)), ScriptRun(seen=before), ScriptRun(seen=after)), DIALECT
    )


def raised(name, *family, deliberate=True):
    family = tuple(f"builtins.{it}" for it in (name, *family))
    return Observation(
        error=Raised(name=name, family=family, frames=(("a.py", 1),), is_deliberate=deliberate)
    )


def gave(literal):
    return Observation(facets={"§": literal})


@given(CALLS, st.integers(0, 999))
def test_a_varied_value_leaves_a_statement(call, seed):
    step, catalogue = read_step(call), Catalogue([])
    inventor = Inventor(catalogue, KnownLiterals(catalogue), Random(seed))
    for site in step.sites:
        assert ast.dump(ast.parse(step.text(site.node), mode="eval").body) == ast.dump(site.node)
        if variant := vary_value(inventor, step, site, None, ""):
            assert read_step(step.replacing(site.node, variant.source))


@given(CALLS)
def test_a_simpler_script_parses_and_is_no_longer(call):
    for steps in simpler([f"x = {call}", "g(x)"], 1):
        assert all(map(read_step, steps))
        assert len("".join(steps)) <= len(call) + len("x = g(x)")


@given(st.lists(SEEN, max_size=4))
def test_a_run_does_not_differ_from_itself(seen):
    assert difference(seen, seen) is None


@given(st.text("ab", max_size=6), st.text("ab", max_size=6))
def test_the_differing_parts_turn_one_result_into_the_other(was, now):
    start, lost, gained = differing_parts(was, now)
    assert was[:start] + gained + was[start + len(lost) :] == now


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (gave("1"), gave("1.0"), DifferenceKind.VALUE),
        (gave("[0.30000000000000004]"), gave("[0.3]"), None),
        (gave("'0.30000000000000004'"), gave("'0.3'"), DifferenceKind.VALUE),
        (gave("<object>"), gave("<Other>"), None),
        (gave("1"), raised("KeyError"), DifferenceKind.CRASH),
        (gave("1"), raised("OutOfTimeError"), DifferenceKind.HANG),
        (raised("OutOfTimeError"), gave("1"), None),
        (raised("KeyError"), gave("1"), DifferenceKind.ACCEPTED),
        (raised("KeyError"), raised("TypeError"), DifferenceKind.OTHER_ERROR),
        (raised("KeyError", deliberate=False), raised("TypeError"), None),
        (raised("LookupError"), raised("KeyError", "LookupError"), None),
    ],
)
def test_what_counts_as_a_difference(before, after, kind):
    assert getattr(difference([before], [after]), "kind", None) == kind


@pytest.mark.parametrize(
    ("test", "steps"),
    [
        ("assert f(1) == 2 and not g()", ["f(1)", "g()"]),
        ("with pytest.raises(KeyError):\n    f(1)", ["f(1)"]),
        ("assertRaises(KeyError, f, 1, key=2)", ["f(1, key=2)"]),
        ("assertEqual(f(1), [2], 'why')", ["f(1)"]),
        ("for a, b in [(1, 2), (3, 4)]:\n    assert f(a) == b", ["(a, b) = (1, 2)", "f(a)", "b"]),
        ("with open(p) as file:\n    assert f(file)", ["with open(p) as file:", "f(file)"]),
    ],
)
def test_a_test_becomes_steps_that_expect_nothing(test, steps):
    assert list(flatten(ast.parse(test).body)) == steps
