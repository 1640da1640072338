"""How the differential search follows code from one file to another."""

import json
from contextlib import ExitStack

import pytest

from pdks_core.git.repository import Repository
from pdks_core.snapshot import Selection, take_snapshot
from pdks_verify.execution.budget import SearchBudget
from pdks_verify.languages.javascript.differential.change import ScriptChange
from pdks_verify.languages.javascript.differential.declared_types import DeclaredTypes
from pdks_verify.languages.javascript.differential.steps import ImportedName, read_step
from pdks_verify.languages.python.analysis.targets import Targets
from support.command import claimed, only_finding, verify
from support.node import install_runners
from support.searches import AMPLE_BUDGET, bound_searches
from support.texts import Files

# Enough stays behind, or goes elsewhere, that git sees no rename.
JS_REST = "".join(f"export const other{n} = () => {n} + {n};\n" for n in range(20))
JS_FEE = (
    "const FREE = 50;\nexport function fee(total) {\n  const due = 5;\n  return total >= FREE ? 0 : due;\n}\n"
)
JS_LINK = 'export { fee } from "./fees";\n'
PY_REST = "".join(f"def other{n}():\n    return {n} + {n}\n" for n in range(20))
PY_FEE = """\
from math import ceil
FREE = 50
def fee(total: int):
    due = ceil(4.5)
    return 0 if total >= FREE else due
"""
PY_USER = "def bill(total):\n    return total + fee(total)\n"


@pytest.fixture
def snapshot_of(repo, tmp_path_factory):
    with ExitStack() as stack:

        def take(base, head):
            repository = Repository.discover(repo.branch(base, head).root)
            return stack.enter_context(take_snapshot(repository, Selection(), tmp_path_factory.mktemp("s")))

        yield take


def js_split(fee):
    return {"src/index.ts": JS_REST + JS_FEE}, {"src/index.ts": JS_LINK + JS_REST, "src/fees.ts": fee}


def py_split(fee):
    base = {"shop.py": PY_FEE + PY_USER + PY_REST}
    return base, {"shop.py": f"from fees import fee\n{PY_USER}{PY_REST}", "fees.py": fee}


@pytest.mark.parametrize(("edit", "line"), [((">=", ">"), 4), (("50", "60"), 1)])
def test_a_script_function_that_moves_is_blamed_where_it_differs(snapshot_of, edit, line):
    (function,) = ScriptChange(snapshot_of(*js_split(JS_FEE.replace(*edit)))).functions
    assert (function.old.path, function.symbol.place) == ("src/index.ts", ("src/fees.ts", line))
    assert (function.symbol.is_new, function.symbol.edited) == (False, {("src/fees.ts", 4)})


def test_a_script_function_that_only_moves_is_compared_only_on_request(snapshot_of):
    snapshot = snapshot_of(*js_split(JS_FEE.replace("(total)", "(total: number)")))
    assert ScriptChange(snapshot).functions == []
    assert [it.symbol.is_new for it in ScriptChange(snapshot, with_moves=True).functions] == [False]


def test_a_copy_of_a_function_that_stays_is_new(snapshot_of):
    base = {"src/index.ts": JS_FEE}
    head = {"src/index.ts": JS_FEE.replace("fee(total)", "fee(total: number)"), "src/fees.ts": JS_FEE}
    assert [it.symbol.is_new for it in ScriptChange(snapshot_of(base, head)).functions] == [True]


def test_a_file_that_becomes_a_folder_is_imported_as_before(snapshot_of):
    head = {
        "src/shop.ts": None,
        "src/shop/index.ts": JS_LINK,
        "src/shop/fees.ts": JS_FEE.replace(">=", ">"),
        "src/shop/rest.ts": JS_REST,
    }
    change = ScriptChange(snapshot_of({"src/shop.ts": JS_REST + JS_FEE}, head))
    assert [it.old.path for it in change.functions] == ["src/shop.ts"]
    shared = change.shared_imports.of(ImportedName("fee", "fee", "./src/shop/fees"), "src/shop/fees.ts")
    assert shared.source == "./src/shop"


def test_an_option_that_only_base_declares_may_be_passed():
    old = "interface Options { trim?: boolean; keep?: number }\nfunction f(options: Options) {}\n"
    earlier = DeclaredTypes(Files({"a.ts": old}), ["a.ts"])
    types = DeclaredTypes(Files({"a.ts": old.replace("; keep?: number", "")}), ["a.ts"], earlier)
    calls = ["f({ keep: 1 })", "f({ keep: 'a' })", "f({ other: 1 })"]
    assert [types.rules_out(read_step(it).calls[0]) for it in calls] == [False, True, True]


@pytest.mark.parametrize(
    ("edit", "edited", "cause"),
    [((">=", ">"), 5, None), (("50", "60"), 5, ("fees.py", 2)), (("math", "mine"), 4, ("fees.py", 1))],
)
def test_a_python_function_that_moves_is_blamed_where_it_differs(snapshot_of, edit, edited, cause):
    targets = Targets(snapshot_of(*py_split(PY_FEE.replace(*edit))), SearchBudget(600))
    assert [(it.symbol, it.is_new, it.edited, it.cause) for it in targets.all] == [
        ("fee", False, {edited}, cause)
    ]
    assert targets.marks("base") == {"shop.py": [(3, 6)]}


def test_a_python_function_that_only_moves_is_compared_only_on_request(snapshot_of):
    snapshot = snapshot_of(*py_split(PY_FEE))
    assert Targets(snapshot, SearchBudget(600)).all == []
    asked = Targets(snapshot, SearchBudget(600), with_moves=True).all
    assert [(it.symbol, it.is_new) for it in asked] == [("fee", False), ("bill", False)]


def test_a_variable_that_is_copied_out_of_its_new_module_counts_as_changed(snapshot_of):
    counter, reader = "n = 0\ndef add():\n    global n\n    n += 1\n", "def count():\n    return n\n"
    head = {"lib.py": f"from parts import add, n\n{reader}", "parts.py": counter}
    targets = Targets(snapshot_of({"lib.py": counter + reader}, head), SearchBudget(600))
    assert "count" in [it.symbol for it in targets.all]


def test_a_class_that_moves_into_a_package_is_called_by_its_old_name(snapshot_of):
    cart = "class Cart:\n    def size(self):\n        return 1\n"
    head = {
        "shop.py": None,
        "shop/__init__.py": f"from .carts import Cart\n{PY_REST}",
        "shop/carts.py": cart.replace("1", "2"),
    }
    targets = Targets(snapshot_of({"shop.py": cart + PY_REST}, head), SearchBudget(600))
    assert [(it.symbol, it.is_new) for it in targets.all] == [("Cart.size", False)]
    steps = ["from shop.carts import Cart as C, new", "import shop.carts", "shop.carts.Cart().size()"]
    assert list(targets.moves.for_both_sides(steps)) == [
        "from shop import Cart as C",
        "from shop.carts import new",
        "import shop",
        "shop.Cart().size()",
    ]


@pytest.mark.usefixtures("sandbox")
def test_a_fault_made_while_splitting_a_python_module_is_found(repo, monkeypatch):
    bound_searches(monkeypatch)
    base, head = py_split(PY_FEE.replace(">=", ">"))
    test = "from shop import fee\ndef test_it():\n    assert fee(10) == 5\n"
    repo.branch({**base, "test_shop.py": test}, {**head, "test_shop.py": test.replace("shop", "fees")})
    finding = only_finding(verify(repo, probes=["differential"], config=AMPLE_BUDGET))
    assert (finding["path"], finding["line"], finding["proof"]["base"]) == ("fees.py", 5, "passed")
    assert finding["title"].endswith("fee(50): 0 → 5")


@pytest.mark.toolchain
@pytest.mark.usefixtures("sandbox")
def test_an_option_lost_while_splitting_a_typescript_file_is_found(repo, monkeypatch):
    bound_searches(monkeypatch, 250)
    declared, used = "; keep?(word: string): boolean", ".filter((it) => options?.keep?.(it) ?? true)"
    words = (
        f"interface Options {{ most?: number{declared} }}\n"
        "export function words(text: string, options?: Options) {\n"
        f'  return text.split(" "){used}.slice(0, options?.most);\n}}\n'
    )
    test = 'import { test } from "vitest";\nimport { words } from "../src";\n'
    test += 'test("a", () => { words("a b"); });\n'
    base = {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps({"scripts": {"test": "vitest run"}, "main": "dist/index.js"}),
        "src/index.ts": JS_REST + words,
        "test/words.test.ts": test,
    }
    head = {
        "src/index.ts": f'export * from "./words";\n{JS_REST}',
        "src/words.ts": words.replace(declared, "").replace(used, ""),
        "test/words.test.ts": test.replace("../src", "../src/words"),
    }
    install_runners(repo)
    finding = claimed(verify(repo.branch(base, head), probes=["differential"], config=AMPLE_BUDGET))[0]
    assert (finding["path"], finding["line"], finding["proof"]["base"]) == ("src/words.ts", 3, "passed")
    assert "keep: " in finding["title"]
