"""What the differential probe finds, how it words it, and when that blocks."""

import subprocess
import sys
from functools import partialmethod
from textwrap import dedent

import pytest

from pdks_verify.differential import shrinking
from pdks_verify.differential.workers import Workers
from support.command import claimed, only_finding, pdks, verify
from support.environments import create_environment
from support.searches import AMPLE_BUDGET, MANY_INPUTS, bound_searches
from support.shop import BASE, BROKEN, EDGE_TEST, HARMLESS, SHOP, TESTS

pytestmark = pytest.mark.usefixtures("sandbox", "shared_runs")


@pytest.fixture(autouse=True)
def _short_searches(monkeypatch):
    bound_searches(monkeypatch)


def compare(repo, *flags, config=AMPLE_BUDGET):
    return verify(repo, *flags, probes=["differential"], config=config)


def edit(repo, source, old, new, test="pass", message="Work"):
    """A library, one test of it, and a branch that replaces `old`."""
    source = dedent(source)
    assert source.count(old) == 1
    tests = "import lib\n\ndef test_it():\n" + "".join(f"    {line}\n" for line in test.split("\n"))
    return repo.branch(
        {"lib.py": source, "test_lib.py": tests}, {"lib.py": source.replace(old, new)}, message
    )


def account(verdict):
    (probe,) = (each for each in verdict["coverage"]["probes"] if each["name"] == "differential")
    return probe


def assert_shown(findings, proof):
    shown = [(it["status"], it["proof"]["base"]) for it in findings if proof in it["proof"]["content"]]
    assert ("changed", "passed") in shown, findings


def test_a_boundary_that_no_test_holds_is_a_question_with_a_proof(broken):
    before = broken.state()
    verdict = compare(broken)
    finding = only_finding(verdict)
    assert (verdict["verdict"], finding["status"], finding["line"]) == ("attested", "changed", 6)
    assert (finding["title"], finding["by"]) == ("shop.fee(50): 0 → 5", ["differential"])
    assert finding["proof"]["content"] == (
        "import shop\n\n\ndef test_fee_behaves_as_before():\n    assert shop.fee(50) == 0\n"
    )
    assert broken.state() == before
    assert pdks(broken, "verify", "replay", finding["id"]).code == 1
    assert pdks(broken.write({"shop.py": SHOP}), "verify", "replay", finding["id"]).code == 0


@pytest.mark.own_runs
def test_it_is_seeded_and_a_rerun_searches_nothing(broken):
    first, again, afresh = compare(broken), compare(broken), compare(broken, "--no-cache")
    assert first["findings"] == again["findings"] == afresh["findings"] != []
    assert (again["usage"]["test_runs"], account(afresh)) == (0, account(first))


def test_a_refactor_blocks_until_a_trailer_declares_the_difference(repo):
    repo.branch(BASE, {"shop.py": BROKEN}, "refactor: tidy the fee")
    verdict = compare(repo)
    assert (verdict["verdict"], only_finding(verdict)["status"]) == ("refuted", "proven")
    repo.git("commit", "--amend", "-m", "refactor: tidy the fee\n\nBehaviour-Change: `tax` rounds up")
    assert compare(repo)["verdict"] == "refuted"
    repo.git("commit", "--amend", "-m", "refactor: tidy the fee\n\nBehaviour-Change: `fee` charges at 50")
    verdict = compare(repo)
    finding = only_finding(verdict)
    assert (verdict["verdict"], finding["status"], finding["expected"]) == ("attested", "changed", True)
    assert finding["title"] == "Expected from its Behaviour-Change trailer: shop.fee(50): 0 → 5"


def test_a_helper_that_the_title_names_is_not_cut_down(repo):
    helper = "def state(tries):\n    made = lib.State()\n    made.tries = tries\n    return made\n"
    source = "class State:\n    tries = 1\n\ndef wait(state):\n    return 2 * state.tries\n"
    tests = f"import lib\n\n{helper}\ndef test_it():\n    assert lib.wait(state(5))\n"
    repo.branch({"lib.py": source, "test_lib.py": tests}, {"lib.py": source.replace("2 *", "3 *")})
    assert only_finding(compare(repo))["title"] == "lib.wait(state(5)): 10 → 15"


def test_a_true_refactor_gets_no_finding(repo, monkeypatch):
    bound_searches(monkeypatch, MANY_INPUTS)
    head = SHOP.replace("total >= FREE_FROM", "FREE_FROM <= total")
    verdict = compare(repo.branch(BASE, {"shop.py": head}), "--same-behaviour")
    assert (verdict["verdict"], verdict["findings"], account(verdict)["not_reached"]) == ("attested", [], [])
    assert account(verdict)["did"].endswith("reaching 1 changed function")


def test_what_the_changes_own_tests_show_folds_into_one_line(repo):
    repo.branch(BASE, {"shop.py": BROKEN, "tests/test_shop.py": TESTS + EDGE_TEST.replace("== 0", "== 5")})
    finding = only_finding(compare(repo))
    assert (finding["expected"], finding["severity"]) == (True, "low")
    out = pdks(repo, "verify", "--config", repo.root.parent / "config.json").out
    assert "Expected from its own tests: shop.fee(50): 0 → 5" in out
    assert "Proof:" not in out


def test_a_new_crash_comes_before_a_new_value_and_does_not_block(repo):
    source = """
        def label(name: str) -> str:
            return name.strip()

        def initial(name: str) -> str:
            return name[:1]
    """
    edit(repo, source, "[:1]", "[0]", "assert lib.initial('Ada') + lib.label(' A ') == 'AA'")
    repo.commit({"lib.py": (repo.root / "lib.py").read_text().replace("strip()", "strip(' ')")})
    verdict = compare(repo)
    first, *others = verdict["findings"]
    assert (verdict["verdict"], first["status"], first["severity"]) == ("attested", "changed", "high")
    assert first["title"] == "lib.initial(''): '' → raises IndexError"
    assert others[0]["symbol"] == "label"


@pytest.mark.parametrize(
    ("source", "old", "new", "oracle"),
    [
        (
            'def half(n):\n    """\n    >>> half(5)\n    2\n    """\n    return n // 2\n',
            "//",
            "/",
            ">>> half(5)",
        ),
        ("def half(n: int) -> int:\n    return n // 2\n", "// 2", "// 2 or None", "-> int"),
    ],
    ids=["doctest", "type"],
)
def test_a_promise_that_still_stands_blocks(repo, source, old, new, oracle):
    verdict = compare(edit(repo, source, old, new, "assert lib.half(4) == 2"))
    assert (verdict["verdict"], oracle in verdict["findings"][0]["oracle"]) == ("refuted", True)


def test_an_input_that_no_caller_passes_does_not_block_a_refactor(repo):
    source = "def size(items):\n    return sum(1 for _ in items)\n"
    edit(repo, source, "sum(1 for _ in items)", "len(items)", "assert lib.size([1, 2]) == 2", "perf: count")
    verdict = compare(repo)
    assert (verdict["verdict"], verdict["findings"][0]["status"]) == ("attested", "changed")
    assert verdict["findings"][0]["title"].endswith("→ raises TypeError")
    assert compare(repo, "--same-behaviour")["verdict"] == "refuted"


def test_a_refactor_may_rework_a_helper_together_with_its_caller(repo):
    source = """
        def cents(price: int):
            return price * 100

        def total(price: int):
            return cents(price) + 5
    """
    edit(repo, source, "price * 100", "price * 100 + 5", "assert lib.total(1) == 105", "refactor: fees")
    repo.commit({"lib.py": (repo.root / "lib.py").read_text().replace(") + 5", ")")}, "refactor: fees")
    verdict = compare(repo)
    assert (verdict["verdict"], "looks like a helper" in only_finding(verdict)["reason"]) == (
        "attested",
        True,
    )


def test_a_table_that_is_read_once_into_an_object_is_followed(repo):
    source = """
        WORDS = ["and", "or"]
        WORDS = [word.upper() for word in WORDS]

        class Lexer:
            def load(self):
                self.words = WORDS

            def is_keyword(self, word):
                return word.upper() in self.words

        LEXER = Lexer()
        LEXER.load()
    """
    findings = compare(edit(repo, source, '"or"', '"not"', "assert lib.LEXER.is_keyword('and')"))["findings"]
    assert (findings[0]["line"], "is_keyword(" in findings[0]["title"]) == (1, True)


def test_code_that_moves_to_a_new_module_is_compared_through_its_callers(repo):
    helper, caller = (
        "def _words(text):\n    return text.split()\n",
        "def count(text):\n    return len(_words(text))\n",
    )
    base = {
        "lib.py": helper + caller,
        "test_lib.py": "import lib\ndef test_it():\n    assert lib.count('a b') == 2\n",
    }
    head = {
        "lib.py": f"from parts import _words\n{caller}",
        "parts.py": helper.replace("split()", "split(' ')"),
    }
    first = compare(repo.branch(base, head))["findings"][0]
    assert (first["status"], first["path"]) == ("changed", "parts.py")
    assert first["title"].startswith("_words via lib.count(")


CART = """
    class Cart:
        def __init__(self):
            self._items = []

        def add(self, name):
            self._items.append(name)

        def count(self):
            return len(self._items)
"""


@pytest.mark.parametrize(
    ("source", "old", "new", "test", "proof"),
    [
        pytest.param(
            "def least(items):\n    return sorted(items)[0]\n",
            "return sorted(items)[0]",
            "items.sort()\n    return items[0]",
            "assert lib.least([3, 1, 2]) == 1",
            "assert given == [",
            id="an argument is altered",
        ),
        pytest.param(
            CART,
            "len(self._items)",
            "len(set(self._items))",
            "cart = lib.Cart()\ncart.add('tea')\nassert cart.count() == 1",
            "cart.add('tea')\n    cart.add('tea')\n    assert cart.count() == 2",
            id="an object's history",
        ),
        pytest.param(
            CART,
            "self._items = []",
            "self._items, self._key = [], lambda item: item",
            "assert lib.Cart().count() == 0",
            "pickle.loads(pickle.dumps(",
            id="a round trip",
        ),
        pytest.param(
            "def _pad(text, width):\n    return text.rjust(width)\n\ndef row(text, width=0):\n"
            "    return _pad(text, width)\n",
            "rjust",
            "ljust",
            "assert lib.row('a') == 'a'",
            "width=",
            id="an optional argument of a public caller",
        ),
        pytest.param(
            "def extra(given):\n    return given.get('extra') == 'a'\n",
            "given.get('extra')",
            "given.get('extra', '').strip('')",
            "assert lib.extra({'extra': 'a'})",
            "{'extra': ",
            id="a value in a mapping",
        ),
        pytest.param(
            CART,
            "class Cart:",
            "class Cart:\n    __slots__ = ('_items',)",
            "assert lib.Cart().count() == 0",
            "pickle.dumps(",
            id="slots",
        ),
        pytest.param(
            "import dataclasses\n\n@dataclasses.dataclass(frozen=True)\nclass Point:\n    x: int\n",
            "(frozen=True)",
            "",
            "assert lib.Point(1).x == 1",
            " in {",
            id="a decorator",
        ),
        pytest.param(
            "import collections\n\nPoint = collections.namedtuple('Point', 'x')\n",
            "Point = collections.namedtuple('Point', 'x')",
            "class Point:\n    def __init__(self, x):\n        self.x = x",
            "assert lib.Point(1).x == 1",
            "Point(",
            id="a tuple becomes a class",
        ),
        pytest.param(
            "class Refused(ValueError):\n    pass\n",
            "ValueError",
            "Exception",
            "pass",
            ", ValueError) is True",
            id="an exception's base",
        ),
    ],
)
def test_kinds_of_difference(repo, source, old, new, test, proof):
    assert_shown(compare(edit(repo, source, old, new, test))["findings"], proof)


def test_code_that_never_returns_is_a_difference(repo, monkeypatch):
    # These limit processor time, all of which each endless input uses.
    monkeypatch.setattr(Workers, "compare", partialmethod(Workers.compare, seconds=0.04))
    monkeypatch.setattr(shrinking, "_PATIENT_SECONDS", 0.4)
    source = "def steps(n: int):\n    while n > 0:\n        n -= 2\n    return n\n"
    verdict = compare(edit(repo, source, "n > 0", "n != 0", "assert lib.steps(4) == 0"))
    assert_shown(verdict["findings"], "still running after a second")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class Cart(object):", "class Cart:"),
        ("class Cart(object):", "class Cart:\n    __slots__ = ('_items',)"),
    ],
    ids=["the same base", "slots"],
)
def test_a_reshaped_class_blocks_no_refactor_for_a_rare_use(repo, old, new):
    source = CART.replace("class Cart:", old)
    verdict = compare(edit(repo, source, old, new, "assert lib.Cart().count() == 0", "perf: a leaner cart"))
    assert (verdict["verdict"], bool(verdict["findings"])) == ("attested", "slots" in new)


WORDS = "def words(text: str, most: int = 9):\n    return text.split()[:most]\n"


@pytest.mark.parametrize(
    ("head", "history"),
    [
        (
            "SEEN = {}\n"
            + WORDS.replace("text.split()[:most]", "SEEN.setdefault(text, text.split()[:most])[:]"),
            "",
        ),
        (
            WORDS.replace("9):", "9, _all=[]):\n    _all += text.split()").replace("text.split()[", "_all["),
            "",
        ),
        ("import functools\n@functools.cache\n" + WORDS, ".clear()"),
    ],
    ids=["a cache's key", "a mutable default", "a shared result"],
)
def test_what_one_call_leaves_behind_shows_in_the_next(repo, head, history):
    findings = compare(edit(repo, WORDS, WORDS, head, "assert lib.words('a b', 9) == ['a', 'b']"))["findings"]
    earlier = [it["title"].partition(" after ")[2] for it in findings]
    assert any(it.startswith("lib.words(") and history in it for it in earlier), findings


def test_what_differs_between_two_runs_of_base_is_no_difference(repo, monkeypatch):
    bound_searches(monkeypatch, MANY_INPUTS)
    source = """
        import os, time

        def ticket(name: str):
            return [os.urandom(4).hex(), time.time(), hash(name + "x"), id(object())][len(name) % 3]
    """
    verdict = compare(edit(repo, source, "len(name) % 3", "(len(name) + 3) % 3"), "--same-behaviour")
    assert (verdict["verdict"], verdict["findings"]) == ("attested", [])


def test_what_it_cannot_run_is_named(repo):
    source = """
        import os

        def wipe(name: str):
            os.system("true")
            return 1

        def _unused(a):
            return a + 1
    """
    edit(repo, source, "return 1", "return 2")
    repo.commit({"lib.py": (repo.root / "lib.py").read_text().replace("a + 1", "a + 2")})
    verdict = compare(repo)
    assert (verdict["verdict"], claimed(verdict)) == ("inconclusive", [])
    assert account(verdict)["not_reached"] == [
        "wipe (it starts a process)",
        "_unused (no input was found that runs it on both sides)",
    ]


def test_code_that_ends_its_process_costs_only_that_input(repo):
    source = "import os\n\ndef sign(n: int):\n    if n == 1:\n        os._exit(3)\n    return n >= 0\n"
    finding = only_finding(compare(edit(repo, source, ">=", ">", "assert lib.sign(5)")))
    assert finding["title"] == "lib.sign(0): True → False"


def test_a_project_without_pytest_gets_a_unittest_proof(repo):
    create_environment(repo.write({".gitignore": ".venv\n"}).root / ".venv")
    tests = """
        import unittest, shop

        class Fee(unittest.TestCase):
            def test_small(self):
                self.assertEqual(shop.fee(20), 5)
    """
    repo.branch({"shop.py": SHOP, "test_shop.py": tests}, {"shop.py": BROKEN})
    proof = only_finding(compare(repo))["proof"]
    assert "self.assertEqual(shop.fee(50), 0)" in proof["content"]
    repo.write({proof["path"]: proof["content"]})
    run = subprocess.run([sys.executable, "-B", "-m", "unittest"], cwd=repo.root, capture_output=True)
    assert b"failures=1" in run.stderr


def test_without_a_sandbox_no_input_is_invented(broken, no_sandbox):
    verdict = compare(broken, "--allow-unsandboxed")
    assert (claimed(verdict), account(verdict)["did"]) == ([], "did not run")


def test_a_budget_too_small_says_what_it_left(repo):
    repo.branch(BASE, {"shop.py": HARMLESS})
    verdict = compare(repo, config={"budget": 0.01})
    assert (verdict["verdict"], account(verdict)["not_reached"]) == ("attested", ["fee (out of time)"])
