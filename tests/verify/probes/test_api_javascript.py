"""What the API probe reports in JavaScript and TypeScript, and that its proofs hold."""

import json
from pathlib import Path

import pytest

from pdks_verify.languages.javascript.api.uses import uses_in_examples, uses_in_script
from support.api import standings, weighed_breaks
from support.command import only_finding, pdks, verify
from support.node import install_runners
from support.searches import AMPLE_BUDGET
from support.shop import NO_CHECKS

PAGE = Path(__file__).parents[3] / "docs/probes.md"


def package(folder="", **fields):
    return {f"{folder}package.json": json.dumps({"name": "shop", **fields}, indent=2)}


FEE = "export function fee(total: number, rate?: number) {\n  return total * (rate ?? 1);\n}\n"
REST = """export const tax = (total: number) => total / 10;
export interface Order { total: number }
export class Cart {
  limit = 3;
  add(item: string) {}
  get size() { return 0; }
  private sum() {}
}
"""
CORE, INDEX = "src/core.ts", "src/index.ts"
BUILT = {"import": "./dist/index.mjs", "require": "./dist/index.cjs"}
TYPED = {**package(exports=BUILT), INDEX: 'export * from "./core";\n', CORE: FEE + REST}
NO_FEE = {CORE: REST}
EXAMPLE = {"README.md": '# Shop\n\n```js\nimport { fee } from "shop";\n\nfee(1, 2);\n```\n'}
CALLER = {"src/bill.ts": 'import * as core from "./core";\n\nexport const bill = () => core.fee(1);\n'}
COMMON = {
    **package(scripts={"test": "node --test"}),
    "index.js": 'module.exports = require("./lib/shop");\n',
    "lib/shop.js": """var cart = require("./cart");
exports = module.exports = function shop() {};
exports.fee = function (total, rate) {};
exports.cart = cart;
""",
    "lib/cart.js": "var cart = module.exports = {};\n/** Add. */\ncart.add = () => 1;\ncart.sum = () => 1;",
}
WORKSPACE = {
    **package(name="all", private=True, workspaces=["packages/*"]),
    **package("packages/shop/", private=True, main="index.js"),
    **package("packages/app/", name="app", private=True, dependencies={"shop": "*"}),
    "packages/shop/index.js": "export const fee = 1;\nexport const tax = 2;\n",
    "packages/app/index.js": 'import { fee } from "shop";\n',
}


def edit(files, path, old, new=""):
    assert old in files[path]
    return {path: files[path].replace(old, new)}


def core(old, new=""):
    return edit(TYPED, CORE, old, new)


def index(text):
    return {INDEX: text}


# Base's other files, the change, and each break with its standing.
OF_MODULES = {
    "removed": ({}, NO_FEE, "shop.fee UNEXPLAINED"),
    "saved by Windows": ({}, {CORE: "\ufeff" + REST.replace("\n", "\r\n")}, "shop.fee UNEXPLAINED"),
    "moved": ({}, {CORE: REST + 'export { fee } from "./fees.js";', "src/fees.ts": FEE}, ""),
    "renamed, with the old name kept": (
        {},
        core(FEE, "const cost = (a, b?) => 1;\nexport { cost as fee };"),
        "",
    ),
    "renamed by the entry": (
        index('export { fee } from "./core";'),
        index('export { fee as cost } from "./core";'),
        "shop.fee UNEXPLAINED",
    ),
    "never in the entry": (index('export { tax } from "./core";'), NO_FEE, ""),
    "the default export": (index("export default () => 1;"), index("export {};"), "shop.default UNEXPLAINED"),
    "in a namespace": (index('export * as all from "./core";'), NO_FEE, "shop.all.fee UNEXPLAINED"),
    "only its type is left": (
        index('export { Cart } from "./core";'),
        index('export type { Cart } from "./core";'),
        "shop.Cart UNEXPLAINED",
    ),
    "modules that export each other": (
        {CORE: FEE + 'export * from "./index";'},
        {CORE: ""},
        "shop.fee UNEXPLAINED",
    ),
    "a type": ({}, core("export interface", "interface"), "shop.Order UNEXPLAINED"),
    "a method": ({}, core("add(", "put("), "shop.Cart.add UNEXPLAINED"),
    "a method made private": ({}, core("add(", "private add("), "shop.Cart.add UNEXPLAINED"),
    "a field that is private by its name": (core("limit", "limit_"), core("limit = 3;"), ""),
    "a private method": ({}, core("private sum() {}"), ""),
    "a method that became a field": ({}, core("add(item: string) {}", "add = (item: string) => {};"), ""),
    "a method moved to a parent": (
        {},
        core("export class Cart {", "export class Cart extends Bag {}\nclass Bag {"),
        "",
    ),
    "internal": (core(FEE, "/** @internal */\n" + FEE), NO_FEE, ""),
    "deprecated": (core(FEE, "/** @deprecated */\n" + FEE) | EXAMPLE, NO_FEE, "shop.fee DEPRECATED"),
    "an application": (package(private=True, exports=BUILT), NO_FEE, ""),
    "a caller": (CALLER, NO_FEE, "shop.fee PROMISED"),
    "a caller that does not go through the entry": (
        CALLER | index('export { fee } from "./core";'),
        index("export {};"),
        "shop.fee UNEXPLAINED",
    ),
    "a caller whose call still fits": (CALLER, core(", rate?: number"), "shop.fee UNEXPLAINED"),
    "an example": (EXAMPLE, NO_FEE, "shop.fee PROMISED"),
    "an example's call": (EXAMPLE, core(", rate?: number"), "shop.fee PROMISED"),
    "a changelog": ({"CHANGELOG.md": EXAMPLE["README.md"]}, NO_FEE, "shop.fee UNEXPLAINED"),
    "require dropped": ({}, package(exports={"import": "./dist/index.mjs"}), "shop UNEXPLAINED"),
    "conditions merged": ({}, package(exports="./dist/index.js"), ""),
    "a subpath": (
        package(exports={".": BUILT, "./core": "./dist/core.js"}),
        package(exports=BUILT),
        "shop/core UNEXPLAINED",
    ),
    "a subpath that a wildcard now gives": (
        package(exports={"./core": "./dist/core.js"}),
        package(exports={"./*": "./dist/*.js"}),
        "",
    ),
    "a subpath shut out of a wildcard": (
        package(exports={"./*": "./dist/*.js"}),
        package(exports={"./*": "./dist/*.js", "./core": None}),
        "shop/core UNEXPLAINED",
    ),
    "a wildcard's file": (
        package(exports={"./fees/*": "./dist/fees/*.js"}) | {"src/fees/flat.ts": FEE},
        {"src/fees/flat.ts": None},
        "shop/fees/flat UNEXPLAINED",
    ),
}
DEEP = {"README.md": '```js\nconst cart = require("shop/lib/cart");\n```\n'}
OF_COMMONJS = {
    "removed": ({}, edit(COMMON, "lib/shop.js", "exports.fee", "var fee"), "shop.fee UNEXPLAINED"),
    "a parameter": ({}, edit(COMMON, "lib/shop.js", ", rate"), ""),
    "a described member": ({}, edit(COMMON, "lib/cart.js", ".add", ".put"), "shop.cart.add UNEXPLAINED"),
    "another member": ({}, edit(COMMON, "lib/cart.js", ".sum", ".all"), "shop.cart.sum INTERNAL"),
    "no longer a function": ({}, edit(COMMON, "lib/shop.js", "function shop() {}", "{}"), "shop UNEXPLAINED"),
    "a class in place of a prototype": (
        {"index.js": "function A() {}\nA.prototype.b = function () {};\nmodule.exports = { A };"},
        {"index.js": "exports.A = class { b() {} };"},
        "",
    ),
    "a declaration": (
        {"index.d.ts": "export function fee(a: number): void;\nexport type Rate = 1;"},
        {"index.d.ts": "export function fee(a: number): void;"},
        "shop.Rate UNEXPLAINED",
    ),
    "a new exports map": (
        {},
        package(exports="./index.js"),
        "shop/lib/cart.js INTERNAL, shop/lib/shop.js INTERNAL",
    ),
    "a new exports map, and an example": (
        DEEP | package(files=["lib/cart.js"]),
        package(exports="./index.js"),
        "shop/lib/cart PROMISED",
    ),
    "an internal file": ({"lib/old.js": "exports.a = 1;"}, {"lib/old.js": None}, ""),
    "main leads nowhere": (
        package(main="lib/shop.js"),
        package(main="shop.js") | {"index.js": None},
        "shop UNEXPLAINED",
    ),
    "main leads to a build": ({".gitignore": "dist\n"}, package(main="dist/index.js"), ""),
    "a command": (package(bin={"till": "index.js"}), package(bin="index.js"), "till UNEXPLAINED"),
    "a command written the long way": (package(bin="index.js"), package(bin={"shop": "./index.js"}), ""),
    "a manifest that is no JSON": ({}, {"package.json": "{"}, ""),
}
SHOP = "packages/shop/index.js"
OF_WORKSPACES = {
    "used by a sibling": ({}, edit(WORKSPACE, SHOP, "fee", "cost"), "shop.fee PROMISED"),
    "private and unused": ({}, edit(WORKSPACE, SHOP, "tax", "duty"), ""),
    "published": (package("packages/shop/"), edit(WORKSPACE, SHOP, "tax", "duty"), "shop.tax UNEXPLAINED"),
    "deleted": ({}, {SHOP: None, "packages/shop/package.json": None}, "shop PROMISED"),
}
STANDINGS = [
    pytest.param(files | base, head, expected, id=f"{kind}: {name}")
    for kind, files, table in (
        ("modules", TYPED, OF_MODULES),
        ("CommonJS", COMMON, OF_COMMONJS),
        ("workspaces", WORKSPACE, OF_WORKSPACES),
    )
    for name, (base, head, expected) in table.items()
]


@pytest.mark.parametrize(("base", "head", "expected"), STANDINGS)
def test_what_counts_as_a_break(repo, base, head, expected):
    assert standings(repo.branch(base, head, "Tidy")) == expected


@pytest.mark.parametrize(
    ("head", "message", "expected"),
    [
        (NO_FEE, "refactor: tidy", "shop.fee PROMISED"),
        (NO_FEE, "refactor: remove `fee`", "shop.fee ANNOUNCED"),
        (NO_FEE, "Tidy\n\nBehaviour-Change: `fee` goes", "shop.fee ANNOUNCED"),
        (package(exports={"import": "./dist/index.mjs"}), "Go ESM-only", "shop ANNOUNCED"),
    ],
)
def test_what_the_message_changes(repo, head, message, expected):
    assert standings(repo.branch(TYPED, head, message)) == expected


def test_a_finding_points_at_the_export_and_not_at_a_comment(repo):
    before = f"// cost\n{FEE}{REST}export {{ fee as cost }};\n"
    repo.branch(TYPED | {CORE: before}, {CORE: f"// fee\n{FEE}{REST}"})
    assert [language.spot(it.found) for language, it in weighed_breaks(repo)] == [(CORE, 12)]


PARAMETERS = [
    ("a: number, b?: number", "a: number", "`b` was removed: `shop.f0(_, _)`"),
    ("a: number, b = 1", "a: number, b: number", "`b` is now required: `shop.f1(_)`"),
    ("a: string | number", "a: string", "`a` was narrowed: `shop.f2(1234)`"),
    ("a: string", 'a: "x" | "y"', '`a` was narrowed: `shop.f3("text")`'),
    ("a: { b?: 1; c?: 1 }", "a: { b?: 1 }", "`c` was removed: `shop.f4({ c: _ })`"),
    ("a: { b?: 1 }", "a: { b: 1 }", "`b` is now required: `shop.f5({})`"),
    ("a: Mode[]", "a: Mode[]", '`a` was narrowed: `shop.f6(["slow"])`'),
    ("a: number, ...more: number[]", "a: number", "`more` was removed: `shop.f7(_, _)`"),
    ("a: number", "b: number | string, c?: number", None),
    ("a: number, b: number", "...all: number[]", None),
    ("a: string", "a: Unknown", None),
    ("a: number, _depth = 0", "a: number", None),
    ("this: Window, a: number", "a: number", None),
]


def test_how_parameters_change(repo):
    def side(column, modes):
        functions = (f"export function f{at}({row[column]}) {{}}\n" for at, row in enumerate(PARAMETERS))
        return {
            CORE: f'import {{ Mode }} from "./mode";\n{"".join(functions)}',
            "src/mode.ts": f"export type Mode = {modes};",
        }

    repo.branch(TYPED | side(0, '"fast" | "slow"'), side(1, '"fast"'))
    titles = [language.was_and_now(it.found) for language, it in weighed_breaks(repo)]
    assert titles == [f"{row[2]} compiled → now a type error" for row in PARAMETERS if row[2]]


def test_a_call_may_fit_any_overload_but_not_the_implementation(repo):
    def overloads(*kinds):
        return {
            CORE: "".join(f"export function fee(a: {it});\n" for it in kinds) + "export function fee(a) {}"
        }

    repo.branch(TYPED | overloads("string | number", "null"), overloads("number", "string"))
    assert [it.found.call.arguments for _, it in weighed_breaks(repo)] == ["null"]


@pytest.mark.parametrize(
    ("source", "refers"),
    [
        ('import { fee as cost } from "shop";', True),
        ('import * as shop from "shop";\nshop.fee(1);', True),
        ('const { fee } = require("shop");\nfee(1);', True),
        ('export { fee } from "shop";', True),
        ('const { fee } = require("shop");', False),
        ('import { fee } from "bank";', False),
        ('import * as shop from "shop";\nconst f = (shop) => shop.fee(1);', False),
        ('const shop = require("shop");\nif (shop.fee) shop.fee(1);', False),
        ('const shop = require("shop");\nshop.fee?.(1);\nconst f = shop.fee || g;', False),
        ('const shop = require("shop");\ntry { shop.fee(1); } catch {}', False),
        ('const shop = require("shop");\nshop.fee = 1; // shop.fee(1)', False),
    ],
)
def test_whose_name_code_uses(source, refers):
    assert (
        any((it.source, it.access) == ("shop", ("fee",)) for it in uses_in_script("a.js", source)) == refers
    )


@pytest.mark.parametrize(
    ("later", "refers"),
    [
        ("```ts\ncart.add(1)\n```", True),
        ("Call `cart.add(1)`.", False),
        ("```python\ncart.add(1)\n```", False),
        ("```js\nconst cart = new Set()\ncart.add(1)\n```", False),
        ("Before:\n\n```js\ncart.add(1)\n```", False),
    ],
)
def test_an_example_knows_the_names_of_earlier_ones(later, refers):
    text = f'```js\nimport {{ Cart }} from "shop"\nconst cart = new Cart()\n```\n\n{later}\n'
    assert (
        any(it.access == ("Cart", "prototype", "add") for it in uses_in_examples("README.md", text)) == refers
    )


def by_api(repo):
    return verify(repo, probes=["api"], config=NO_CHECKS | AMPLE_BUDGET)


def account(verdict):
    (probe,) = (each for each in verdict["coverage"]["probes"] if each["name"] == "api")
    return probe


@pytest.mark.toolchain
@pytest.mark.usefixtures("sandbox")
class TestProofs:
    def test_an_example_blocks_until_a_shim_restores_the_name(self, repo):
        example = {"README.md": '```js\nconst shop = require("shop");\nshop.fee(1);\n```\n'}
        renamed = edit(COMMON, "lib/shop.js", "exports.fee", "exports.cost")
        finding = only_finding(by_api(repo.branch(COMMON | example, renamed)))
        assert (finding["status"], finding["path"], finding["line"]) == ("proven", "lib/shop.js", 3)
        assert finding["contract"] == {"path": "README.md", "quote": "shop.fee(1);"}
        repo.commit({"lib/shop.js": renamed["lib/shop.js"] + "exports.fee = exports.cost;\n"})
        assert pdks(repo, "verify", "replay", finding["id"]).code == 0

    def test_a_parameter_is_shown_by_the_projects_typescript_under_vitest(self, repo):
        files = {
            **package(exports=BUILT, type="module", scripts={"test": "vitest run"}),
            ".gitignore": "node_modules\n",
            "tsconfig.json": '{ "compilerOptions": { "module": "nodenext", "lib": ["es5"], "types": [] } }',
            "test/a.test.ts": 'import { test } from "vitest";\ntest("a", () => {});\n',
            **index('export * from "./core.js";'),
        }
        install_runners(repo)
        finding = only_finding(by_api(repo.branch(TYPED | files, core("rate?:", "rate:"))))
        assert finding["title"] == "`rate` is now required: `shop.fee(_)` compiled → now a type error"
        assert (finding["status"], finding["proof"]["base"]) == ("changed", "passed")
        assert "TS2554" in finding["proof"]["failure"]
        assert finding["title"] in PAGE.read_text()

    @pytest.mark.parametrize(
        ("base", "head", "title"),
        [
            (
                package(exports=BUILT),
                package(exports={"import": "./dist/index.mjs"}),
                '`require("shop")` worked → now ERR_PACKAGE_PATH_NOT_EXPORTED',
            ),
            (package(bin="dist/till.js"), package(), "the command `shop` worked → now it is not in `bin`"),
        ],
        ids=["condition", "command"],
    )
    def test_an_entry_is_shown_with_no_build(self, repo, base, head, title):
        finding = only_finding(by_api(repo.branch(TYPED | base, head)))
        assert (finding["title"], finding["status"], finding["path"]) == (title, "changed", "package.json")

    def test_without_typescript_a_type_is_not_reached(self, repo):
        verdict = by_api(repo.branch(TYPED, core("export interface", "interface")))
        assert verdict["findings"] == []
        assert account(verdict)["not_reached"] == [
            "shop.Order (only the type checker shows it, and TypeScript is not installed)"
        ]

    def test_a_change_that_breaks_nothing_runs_only_its_check(self, repo):
        verdict = by_api(repo.branch(TYPED, core("/ 10", "/ 5")))
        assert account(verdict)["did"] == "compared the public names of 1 changed module"
        assert (verdict["findings"], verdict["usage"]["test_runs"]) == ([], 1)
