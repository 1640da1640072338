import ast
from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_verify.languages.python.mutation.mutants import mutants_of
from support.command import only_finding, verify
from support.shop import BASE, EDGE_TEST, SHOP, TESTS

pytestmark = pytest.mark.usefixtures("shared_runs")

LOWERED = SHOP.replace("total >= FREE_FROM", "FREE_FROM <= total")


def mutants(body, lines=range(100)):
    text = "def f(a, b):\n" + indent(body, "    ") + "\n"
    return text, mutants_of(text, ast.parse(text).body[0], lines)


def account(verdict):
    (probe,) = (each for each in verdict["coverage"]["probes"] if each["name"] == "mutation")
    return probe


def by_mutation(repo):
    return verify(repo, probes=["mutation"])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if a < b + 1: raise E", ["if a <= b + 1: raise E"]),
        ("if not a: raise E", ["if a: raise E"]),
        ("if a or b:\n    a.add('é', 2)", ["if not (a or b):", "pass"]),
        ("c = g('é', 2)", ["c = g('é', 3)"]),
        ("return a - b", ["return a + b"]),
        ("return g(a)", ["return None"]),
        ("if a > b:\n    a = b", ["if not (a > b):"]),
        ("c = a if a < b else b", ["c = a if not (a < b) else b"]),
        ("if a > 1:\n    self.logger.info('%d', a + 1)", []),
        ("assert a > 1", []),
        ("message = 'at most %d' % (a + 1)", []),
        ("if TYPE_CHECKING:\n    g(1)", []),
        ("self._cache[a] = b", []),
        ("c = g(a, timeout=5)", []),
        ("if a:  # pragma: no cover\n    g(1)", []),
    ],
)
def test_each_line_gets_its_most_telling_mutant(body, expected):
    text, found = mutants(body)
    assert [mutant.shown_in(text)[1] for mutant in found] == expected


def test_only_the_given_lines_of_a_statement_are_mutated():
    text, found = mutants("c = g(\n    1,\n    a < b,\n)", lines={3})
    assert [(mutant.statement, mutant.shown_in(text)) for mutant in found] == [(2, ("1,", "2,"))]


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "0", "True", "'é<'", "f'{a + 1}'", "a.b"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "({}) < ({})",
                "({} ==  # <\n {})",
                "(not ({}))",
                "({})-({})",
                "g({}, k={})",
                "(({}) if ({}) else a)",
            ]
        ),
        inner.map("({})".format),
        inner.map("({})".format),
    ),
    max_leaves=5,
)
STATEMENTS = st.sampled_from(["if {}:\n    g()", "while {}: g()", "return {}", "a.b = {}; g()", "a += {}"])


@given(st.lists(st.builds(str.format, STATEMENTS, EXPRESSIONS), min_size=1, max_size=3))
def test_every_mutant_parses_and_differs_and_has_its_line_to_itself(statements):
    text, found = mutants("\n".join(statements))
    assert len({mutant.line for mutant in found}) == len(found)
    for mutant in found:
        assert ast.dump(ast.parse(mutant.edit.applied_to(text))) != ast.dump(ast.parse(text))


def test_survivors_share_one_finding(repo):
    head = LOWERED.replace("    return 5", "    SEEN.append(total)\n    return 5").replace("// 10", "// 9")
    verdict = by_mutation(repo.branch(BASE, {"shop.py": head + "SEEN = []\n"}))
    finding = only_finding(verdict)
    assert (verdict["verdict"], finding["status"], finding["line"]) == ("attested", "open", 6)
    assert finding["title"].endswith("`if FREE_FROM <= total:` → `if FREE_FROM < total:`")
    assert finding["explanation"].split("\n")[1:] == [
        "Also shop.py:8: `SEEN.append(total)` → `pass` (1 test ran it).",
    ]
    assert account(verdict)["not_reached"] == ["shop.py:13 (no passing test was seen to run it)"]


def test_the_last_of_many_tests_may_kill_a_mutant(repo):
    quick = "".join(f"def test_{n}():\n    assert shop.fee({n}) == 5\n" for n in range(15))
    slow = EDGE_TEST + "    import time; time.sleep(0.05)\n"
    verdict = by_mutation(
        repo.branch({**BASE, "tests/test_shop.py": TESTS + quick + slow}, {"shop.py": LOWERED})
    )
    assert verdict["findings"] == []
    assert account(verdict) == {"name": "mutation", "did": "tried 1 mutant", "not_reached": []}


def test_a_test_that_the_survey_cannot_see_still_counts(repo):
    at_import = TESTS + "EDGE = shop.fee(50)\ndef test_edge():\n    assert EDGE == 0\n"
    verdict = by_mutation(repo.branch({**BASE, "tests/test_shop.py": at_import}, {"shop.py": LOWERED}))
    assert verdict["findings"] == []
    assert "did not confirm" in account(verdict)["not_reached"][0]


@pytest.mark.own_runs
def test_a_mutant_that_hangs_is_killed_and_not_waited_for_twice(repo, monkeypatch):
    monkeypatch.setattr("pdks_verify.mutation.search._LEAST_PATIENCE", 1)
    # Other tests keep the machine busy, and a timeout on a busy machine is not stored.
    monkeypatch.setattr("pdks_verify.sandbox.process._MOST_TIME_LOST", 100)
    drain = "import time\ndef drain(items):\n    while items:\n        time.sleep(0.01)\n        items.{}()\n"
    test = "import jobs\ndef test_drain():\n    jobs.drain([1])\n"
    repo.branch({"jobs.py": drain.format("pop"), "test_jobs.py": test}, {"jobs.py": drain.format("clear")})
    verdict = by_mutation(repo)
    assert (verdict["verdict"], verdict["findings"]) == ("attested", [])
    assert account(verdict)["did"] == "tried 1 mutant"
    assert by_mutation(repo)["usage"]["test_runs"] == 0


def test_without_a_sandbox_no_mutant_runs(repo, no_sandbox):
    verdict = by_mutation(repo.branch(BASE, {"shop.py": LOWERED}))
    assert (verdict["verdict"], verdict["findings"]) == ("attested", [])
    assert account(verdict)["not_reached"] == ["1 changed line (there is no sandbox)"]
