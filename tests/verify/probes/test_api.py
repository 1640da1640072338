from inspect import Parameter, Signature, signature
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdks_verify.api.severity import announces
from pdks_verify.languages.python.analysis.modules import Module, import_name
from pdks_verify.languages.python.api.signatures import first_misfit, fits
from pdks_verify.languages.python.api.uses import uses_in_module, uses_in_prose
from support.api import standings
from support.command import only_finding, pdks, verify
from support.executors import open_executor
from support.shop import NO_CHECKS

pytestmark = pytest.mark.usefixtures("shared_runs")

FEE = "def fee(total, rate=1):\n    return total * rate\n\n\n"
TAX = "def tax(total):\n    return total // 10\n\n\n"
CART = 'class Cart:\n    def add(self, item, count=1):\n        """Add it."""\n        return item\n'
CORE = FEE + TAX + CART
BASE = {"shop/__init__.py": "from .core import *\n", "shop/core.py": CORE}
NO_FEE = {"shop/core.py": TAX + CART}
CALLER = {"shop/bill.py": "import shop\n\n\ndef bill():\n    return shop.fee(1, rate=2)\n"}
EXAMPLE = "# Shop\n\n```python\nfrom shop import fee\n```\n"
WARNING = 'warnings.warn("Use tax", DeprecationWarning)'


def core(old, new):
    assert old in CORE
    return {"shop/core.py": CORE.replace(old, new)}


def by_api(repo, *arguments):
    return verify(repo, *arguments, probes=["api"], config=NO_CHECKS)


# Base's other files, the change, its message, and each break with its standing.
STANDINGS = {
    "removed": ({}, NO_FEE, "Tidy", "shop.fee UNEXPLAINED"),
    "moved, and still importable": (
        {},
        {"shop/core.py": "from ._fees import fee\n" + TAX + CART, "shop/_fees.py": FEE},
        "Tidy",
        "",
    ),
    "renamed, with the old name kept": (
        {},
        core(FEE, FEE.replace("fee", "cost") + "fee = cost\n"),
        "Tidy",
        "",
    ),
    "left out of a new __all__": (
        {},
        core(FEE, '__all__ = ["tax", "Cart"]\n' + FEE),
        "Tidy",
        "shop.fee UNEXPLAINED",
    ),
    "re-exported from a private module": (
        {"shop/__init__.py": "from ._impl import fee\n", "shop/_impl.py": FEE + TAX},
        {"shop/_impl.py": "def fee(total): ...\n"},
        "Tidy",
        "shop.fee UNEXPLAINED",
    ),
    "an import that a module no longer needs": (core(FEE, "import os\n" + FEE), BASE, "Tidy", ""),
    "moved to src": ({}, {**dict.fromkeys(BASE), **{f"src/{p}": it for p, it in BASE.items()}}, "Tidy", ""),
    "a module became a package": ({}, {"shop/core.py": None, "shop/core/__init__.py": CORE}, "Tidy", ""),
    "a method moved to a parent": (
        {},
        core(CART, CART.replace("Cart", "_Bag") + "class Cart(_Bag): ...\n"),
        "Tidy",
        "",
    ),
    "a dataclass lost a field": (
        {"one.py": "from dataclasses import dataclass\n@dataclass\nclass Row:\n    a: int\n    b: int\n"},
        {"one.py": "from dataclasses import dataclass\n@dataclass\nclass Row:\n    a: int\n"},
        "Tidy",
        "one.Row INTERNAL",
    ),
    "a script": ({"tools/make.py": TAX}, {"tools/make.py": None}, "Tidy", ""),
    "a caller": (CALLER, NO_FEE, "Tidy", "shop.fee PROMISED"),
    "a caller whose call still fits": (
        CALLER,
        core("fee(total,", "fee(sum,"),
        "Tidy",
        "shop.fee UNEXPLAINED",
    ),
    "a caller that the change wrote": ({}, NO_FEE | CALLER, "Tidy", "shop.fee UNEXPLAINED"),
    "a caller of a method": (
        {"app.py": "from shop import Cart\ncart = Cart()\ncart.add(1, count=2)\n"},
        core("count=1", "n=1"),
        "Tidy",
        "shop.Cart.add PROMISED",
    ),
    "an example": ({"README.md": EXAMPLE}, NO_FEE, "Tidy", "shop.fee PROMISED"),
    "a changelog": ({"docs/changelog.md": EXAMPLE}, NO_FEE, "Tidy", "shop.fee UNEXPLAINED"),
    "a refactor": ({}, NO_FEE, "refactor: tidy", "shop.fee PROMISED"),
    "a refactor of a helper": (
        {"shop/text.py": "def pda(): ...\n"},
        {"shop/text.py": "def pad(): ...\n"},
        "refactor: tidy",
        "shop.text.pda INTERNAL",
    ),
    "declared": (CALLER, NO_FEE, "Tidy\n\nBehaviour-Change: `fee` goes", "shop.fee ANNOUNCED"),
    "something else declared": (CALLER, NO_FEE, "Tidy\n\nBehaviour-Change: `tax`", "shop.fee PROMISED"),
    "named": ({}, NO_FEE, "refactor: remove fee()", "shop.fee ANNOUNCED"),
    "deprecated": (core("return total * rate", WARNING), NO_FEE, "refactor: tidy", "shop.fee DEPRECATED"),
    "only one use of it deprecated": (
        core("return total * rate", f"if rate: {WARNING}"),
        NO_FEE,
        "Tidy",
        "shop.fee UNEXPLAINED",
    ),
}


@pytest.mark.parametrize(("base", "head", "message", "expected"), STANDINGS.values(), ids=STANDINGS)
def test_what_counts_as_a_break(repo, base, head, message, expected):
    assert standings(repo.branch(BASE | base, head, message)) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (lambda a, b=1: 0, lambda a: 0, "b was removed"),
        (lambda a, b=1: 0, lambda a, c=1: 0, "b was renamed to `c`"),
        (lambda a, b=1: 0, lambda a, b: 0, "b is now required"),
        (lambda a: 0, lambda a, *, b: 0, "b is now required"),
        (lambda a, b=1: 0, lambda a, *, b=1: 0, "b is now keyword-only"),
        (lambda a: 0, lambda a, /: 0, "a is now positional-only"),
        (lambda a, b=1: 0, lambda a, c=0, b=1: 0, "b moved from position 2 to 3"),
        (lambda a, *rest: 0, lambda a: 0, "*args was removed"),
        (lambda a, b=1: 0, lambda a, b=2, c=3: 0, None),
        (lambda a, *, b=1: 0, lambda a, **options: 0, None),
        (lambda a, /: 0, lambda b, /: 0, None),
        (lambda __a, __b: 0, lambda a, b, /: 0, None),
        (lambda a, _depth=0: 0, lambda a: 0, None),
    ],
)
def test_how_parameters_change(old, new, expected):
    found = first_misfit(signature(old), signature(new))
    assert (found and f"{found.parameter} {found.what}") == expected


@st.composite
def signatures(draw):
    names = draw(st.lists(st.sampled_from("abcd"), unique=True))
    kinds = st.sampled_from(
        [Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY]
    )
    required = draw(st.integers(0, 4))
    return Signature(
        [
            Parameter(name, kind, default=Parameter.empty if index < required else 0)
            for index, (name, kind) in enumerate(zip(names, sorted(draw(kinds) for _ in names), strict=True))
        ]
    )


@given(signatures(), signatures())
def test_a_misfit_worked_on_base_and_does_not_on_head(old, new):
    assert first_misfit(old, old) is None
    if found := first_misfit(old, new):
        assert fits(old, found.shape)
        assert fits(new, found.shape) == found.is_silent


@pytest.mark.parametrize(
    ("source", "refers"),
    [
        ("import shop as s\ns.fee(1)", True),
        ("from . import fee", True),
        ("from shop import *\nfee(1)", True),
        ('"""\n>>> import shop\n>>> shop.fee(\n...     1)\n"""', True),
        ("from bank import fee\nfee(1)", False),
        ("import shop\ndef f(shop):\n    shop.fee(1)", False),
        ("try:\n    from shop import fee\nexcept ImportError:\n    pass\nfee(1)", False),
        ("import shop\nif hasattr(shop, 'fee'):\n    shop.fee(1)", False),
        ("import shop\n# shop.fee(1)\nx = 'shop.fee(1)'", False),
    ],
)
def test_whose_name_code_uses(source, refers):
    uses = uses_in_module(Module("shop/bill.py", source, "shop.bill"))
    assert any(use.dotted == "shop.fee" for use in uses) == refers


@pytest.mark.parametrize(
    ("text", "refers"),
    [
        ("Usage::\n\n    >>> shop.fee(1)\n    1", True),
        ("```\nfrom shop import (\n    fee,\n)\n```", True),
        ("Call `shop.fee(1)` for it.", False),
        ("```\nimport bank as shop\nshop.fee(1)\n```", False),
        ("Before:\n\n    shop.fee(1)", False),
        ("# Changelog\n## 1.0" + "\n" * 9 + "    shop.fee(1)", False),
    ],
)
def test_whose_name_an_example_uses(text, refers):
    assert any(use.dotted == "shop.fee" for use in uses_in_prose("README.md", text)) == refers


def test_a_plain_word_is_announced_only_as_a_name():
    assert announces("Drop the unused cache", "cache")
    assert announces("Rename `shop.cache`", "cache")
    assert not announces("Remove stale cache entries", "cache")
    assert not announces("Speed up zip_equal", "zip_equal")


def test_a_caller_blocks_until_a_shim_restores_the_name(repo):
    strict = {"pytest.ini": "[pytest]\nfilterwarnings = error\n"}
    finding = only_finding(by_api(repo.branch(BASE | CALLER | strict, NO_FEE)))
    assert (finding["status"], finding["path"], finding["by"]) == ("proven", "shop/core.py", ["api"])
    assert finding["contract"] == {"path": "shop/bill.py", "quote": "return shop.fee(1, rate=2)"}
    shim = f"""
        from .core import *
        import warnings
        def __getattr__(name):
            if name != "fee":
                raise AttributeError(name)
            {WARNING}
            return tax
    """
    repo.commit({"shop/__init__.py": dedent(shim)})
    assert pdks(repo, "verify", "replay", finding["id"]).code == 0


@pytest.mark.own_runs
def test_deleted_modules_are_one_finding_and_a_rerun_runs_nothing(repo):
    modules = {f"src/shop/{name}.py": TAX for name in ("a", "b", "c")}
    base = {**modules, "src/shop/__init__.py": "from .b import tax\n"}
    repo.branch(base, {**dict.fromkeys(modules), "src/shop/__init__.py": TAX})
    finding = only_finding(by_api(repo))
    assert finding["status"] == "changed"
    assert finding["title"] == "`import shop.b` worked → now ImportError; likewise shop.a, shop.c"
    again = by_api(repo)
    assert (only_finding(again)["id"], again["usage"]["test_runs"]) == (finding["id"], 0)


@pytest.mark.parametrize(
    ("base", "head", "line"),
    [
        ({}, core("count=1", "n=1"), "Cart().add(1, count=1)"),
        (
            core("return total * rate", "return total.amount"),
            core(", rate=1):\n    return total * rate", "):\n    return total.amount"),
            '.bind("total", rate=None)',
        ),
        ({}, core("rate=1", "unit=0, rate=1"), '.arguments.get("rate"), "rate")'),
        (core(CART, CART + "    LIMIT = 3\n"), BASE, "Cart.LIMIT"),
    ],
    ids=["called", "no value can be guessed", "moved", "attribute"],
)
def test_each_kind_of_proof_holds_at_trial(repo, sandbox, base, head, line):
    finding = only_finding(by_api(repo.branch(BASE | base, head)))
    assert (finding["status"], finding["proof"]["base"]) == ("changed", "passed")
    assert finding["proof"]["content"].rstrip().endswith(line)


def test_an_announced_removal_is_expected_under_unittest(repo):
    repo.branch({"shop.py": FEE + TAX}, {"shop.py": TAX}, "Remove fee()")
    config = {**NO_CHECKS, "proof": "python -m unittest {path}"}
    finding = only_finding(verify(repo, probes=["api"], config=config))
    assert (finding["status"], finding["expected"]) == ("changed", True)


def test_a_name_that_is_made_at_run_time_is_no_finding(repo):
    verdict = by_api(repo.branch(BASE, core(FEE, 'globals()["fee"] = print\n')), "--same-behaviour")
    assert verdict["findings"] == []
    assert [gap.partition(":")[0] for gap in verdict["gaps"]] == ["--same-behaviour was not checked"]


def test_without_a_sandbox_it_is_not_reached_and_nothing_is_imported(repo, no_sandbox, tmp_path):
    trap = {"shop/__init__.py": f"from .core import *\nopen({str(tmp_path / 'ran')!r}, 'w')\n"}
    verdict = by_api(repo.branch(BASE | trap, NO_FEE))
    assert (verdict["verdict"], verdict["findings"]) == ("attested", [])
    (probe,) = (each for each in verdict["coverage"]["probes"] if each["name"] == "api")
    assert probe["not_reached"] == ["shop.fee (there is no sandbox)"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("test", "name"), [("import lib.a", "lib.a"), ("import src.lib.a", "src.lib.a")])
def test_src_is_a_package_only_where_it_is_imported(repo, test, name):
    repo.branch({"src/__init__.py": "", "src/lib/__init__.py": "", "test_a.py": test}, {"src/lib/a.py": ""})
    with open_executor(repo) as executor:
        assert import_name(executor.snapshot.head, "src/lib/a.py") == name
