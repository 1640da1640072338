"""Which inputs a commit's type covers."""

from textwrap import indent

import pytest

from pdks_verify.languages.python.analysis.modules import Module
from pdks_verify.languages.python.differential.boundaries import Boundaries, boundaries_in
from pdks_verify.languages.python.differential.catalogue import Catalogue
from pdks_verify.languages.python.differential.known_inputs import KnownInputs
from support.command import verify
from support.searches import AMPLE_BUDGET, bound_searches

LIB = "def fee(total, region='EU'): ...\ndef size(items): ...\nclass Cart:\n    def add(self, n): ...\n"
TESTED = [
    ("import lib", "lib.fee(10, 'US')"),
    ("import lib", "lib.size([3, 1])"),
    ("import lib", "cart = lib.Cart()", "cart.add(1)", "cart.add(2)", "cart.count"),
]


@pytest.mark.parametrize(
    ("script", "is_covered"),
    [
        ("lib.fee(10, 'US')", True),
        ("lib.fee(50, 'US')", True),
        ("lib.fee(50)", True),
        ("lib.fee(10, 'US', rush=True)", True),
        ("lib.size([50, 1])", True),
        ("given = [3, 1]; lib.size(given)", True),
        ("cart = lib.Cart(); cart.add(2); cart.count", True),
        ("lib.fee(7, 'US')", False),
        ("lib.fee(50, '.')", False),
        ("lib.fee(10, 'US', note='x')", False),
        ("lib.size([3, 3])", False),
        ("lib.size([])", False),
        ("lib.size(iter([3, 1]))", False),
        ("given = [7]; lib.size(given)", False),
        ("cart = lib.Cart(); cart.add(1); cart.add(1); cart.count", False),
        ("pickle.dumps(lib.Cart())", False),
    ],
)
def test_an_input_is_covered_if_tests_and_boundaries_give_all_of_it(script, is_covered):
    known = KnownInputs(Boundaries([50]), Catalogue([Module("lib.py", LIB, "lib")]))
    for steps in TESTED:
        known.learn(steps)
    assert known.covers(("import lib", *script.split("; "))) == is_covered


@pytest.mark.parametrize(
    ("code", "is_edited", "values", "lengths"),
    [
        ("return x >= 50", False, [50, 51, 49], []),
        ("return x < LIMIT", False, [-2.5], []),
        ("return x in ('a', 'b')", False, ["a", "b"], []),
        ("return RATES.get(x, 7)", False, ["DE"], []),
        ("match x:\n    case 'a': pass", False, ["a"], []),
        ("return len(x) >= 8", True, [], [8]),
        ("return len(x) >= 8", False, [], []),
        ("return x or 3", True, [None, 0, "", [], {}, ()], []),
        ("return re.sub('^' + x, '', y) * 2", True, [], []),
    ],
)
def test_boundaries_are_what_the_code_compares_with(code, is_edited, values, lengths):
    module = Module("lib.py", f"LIMIT = -2.5\nRATES = {{'DE': 19}}\ndef f(x):\n{indent(code, ' ')}", "lib")
    statement = module.definitions[0].node.body[0]
    assert boundaries_in(statement, {}, module, is_edited=is_edited) == Boundaries(values, lengths)


def test_an_invented_input_is_a_question_under_a_type_and_blocks_under_the_flag(
    repo, sandbox, shared_runs, monkeypatch
):
    bound_searches(monkeypatch, 200)
    source = "import re\n\ndef inside(path: str, prefix: str) -> str:\n    return {}\n"
    base = {
        "paths.py": source.format("re.sub('^' + prefix, '', path)"),
        "test_paths.py": "import paths\ndef test_it():\n    assert paths.inside('/api/a', '/api') == '/a'\n",
    }
    repo.branch(base, {"paths.py": source.format("path.removeprefix(prefix)")}, "perf: no regex")
    verdict = verify(repo, probes=["differential"], config=AMPLE_BUDGET)
    assert (verdict["verdict"], {it["status"] for it in verdict["findings"]}) == ("attested", {"changed"})
    assert "the input is invented" in verdict["findings"][0]["reason"]
    assert (
        verify(repo, "--same-behaviour", probes=["differential"], config=AMPLE_BUDGET)["verdict"] == "refuted"
    )


def test_a_boundary_beside_a_tests_other_arguments_blocks_a_refactor(repo, sandbox, shared_runs, monkeypatch):
    bound_searches(monkeypatch, 200)
    source = "def fits(name: str, secret: str):\n    return name != secret and len(secret) {} 12\n"
    test = "import lib\ndef test_it():\n    assert not lib.fits('Ada', 'abc')\n"
    repo.branch(
        {"lib.py": source.format(">="), "test_lib.py": test}, {"lib.py": source.format(">")}, "style: x"
    )
    first = verify(repo, probes=["differential"], config=AMPLE_BUDGET)["findings"][0]
    assert (first["status"], first["title"].startswith("lib.fits('Ada', ")) == ("proven", True)
