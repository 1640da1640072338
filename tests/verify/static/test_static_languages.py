"""The static checks of JavaScript, TypeScript, Go and Rust."""

import os
import shutil
from pathlib import Path

import pytest

from pdks_verify.languages.javascript.static.scopes import facts_of
from support.static import faults, inspect

TYPESCRIPT = Path(os.environ.get("PDKS_TEST_NODE_MODULES", "/nowhere"), "typescript")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.mark.parametrize(
    ("source", "free"),
    [
        ("function f(a) { return a } function g() { return a }", "a"),
        ("import a, { b as c, d } from 'x'; import * as e from 'y'; a(b, c, d, e)", "b"),
        ("const { a, b: [c], ...d } = e; for (const f of a) f(c, d, { g })", "e g"),
        ("try {} catch ({ a }) { a } const f = b => b; class C { m(c) { return C + c } }", ""),
        ("if (typeof a !== 'undefined') a(); b = 1; b.c", ""),
        ("export { a as b } from 'x'; const c = 1; export { c as d, e }", "e"),
        ("const a = <div id={b}><C.D /><E /></div>", "b C E"),
        ("type A<T> = { [K in keyof T]: T extends (infer U)[] ? U : B }", "B"),
        ("type A<T> = T extends { a: (b: infer U) => void } ? U : never", ""),
        ("type A = [first: string, rest?: number]; enum B { C } let d: ns.E = B.C", "ns"),
        ("namespace N { export const a = 1 } declare function f(b: number): b is 1; f(N)", ""),
    ],
)
def test_free_names(source, free):
    assert list(facts_of("a.tsx", source).free) == free.split()


def test_exports():
    facts = facts_of(
        "a.ts",
        "export const { a, b: [c] } = x, d = 1; export default function e() {} export type F = 1\n"
        "export * from './g'; export * as h from './h'; export { i as j }; export declare enum K {}",
    )
    assert (facts.exports, facts.exports_all_of) == ({*"acdFhjK", "default"}, ["./g"])


@needs("node")
def test_javascript(repo, no_sandbox):
    base = {
        ".gitignore": "out/\n",
        "lib.js": "export const fee = 1\nexport const tax = 2\n",
        "index.js": "export * from './lib.js'\n",
        "user.js": "import { tax } from './index.js'\n",
        "old.cjs": "module.exports = { a: 1 }\n",
        "loader.cjs": "require('./gone')\n",
        "gone.js": "exports.gone = true\n",
        "setup.js": "globalThis.supplied = 1\n",
    }
    head = {
        "lib.js": "export const fee = 1\n",
        "gone.js": None,
        "broken.js": "export function f( {\n",
        "twice.mjs": "const a = 1\nconst a = 2\n",
        "names.js": "export const f = (total) => totl + fee\n",
        "fine.js": """
            import { fee } from './index'
            import { a } from './old.cjs'
            import './out/built.js'
            try { require('./optional') } catch {}
            export const b = [supplied, new SomeBrowserThing(), <p>{fee + a}</p>]
            """,
        "common.js": "exports.f = (total) => totl\n",
        "sloppy.js": "exports.f = (all) => { for (each in all) count = each; return count }\n",
        "page.js": "drawChart()\n",
        "flow.js": "// @flow\nexport const f = (a: number) => a\n",
    }
    assert faults(repo.branch(base, head)) == {
        ("broken.js", "syntax", ""),
        ("twice.mjs", "syntax", ""),
        ("names.js", "undefined-name", "totl"),
        ("names.js", "undefined-name", "fee"),
        ("common.js", "undefined-name", "totl"),
        ("user.js", "import", "tax from ./index.js"),
        ("loader.cjs", "import", "./gone"),
    }


def test_an_error_that_no_parser_confirms_is_a_gap(repo):
    cases, context = inspect(repo.branch({}, {"a.tsx": "export function f( {\n"}))
    assert cases == []
    assert "a syntax error at a.tsx:1" in context.gaps.pop()


@pytest.mark.toolchain
@pytest.mark.skipif(not TYPESCRIPT.exists(), reason="PDKS_TEST_NODE_MODULES has no typescript")
def test_the_projects_typescript_decides(repo, sandbox):
    shutil.copytree(TYPESCRIPT, repo.root / "node_modules/typescript")
    base = {
        ".gitignore": "node_modules\n",
        "tsconfig.json": '{"compilerOptions": {"lib": ["es5"], "skipLibCheck": true}, "include": ["src"]}',
        "src/lib.ts": "export const fee = 1\n",
    }
    head = {
        "scripts/broken.ts": "export function f( {\n",
        "scripts/newer.ts": "export interface A<in out T> { a: T }\nexport type * from '../src/lib'\n",
        "src/a.ts": "import { fees } from './lib'\nexport let a: Order, b: PropertyDescriptor, c: 1 = 2\n",
    }
    assert faults(repo.branch(base, head)) == {
        ("scripts/broken.ts", "syntax", ""),
        ("src/a.ts", "import", "fees from ./lib"),
        ("src/a.ts", "undefined-name", "Order"),
    }


@pytest.mark.toolchain
@needs("go")
def test_go_with_no_tests(repo, sandbox):
    base = {"go.mod": "module example.com/a\n\ngo 1.19\n", "a.go": "package a\n\nvar A = old\n"}
    head = {"b/b.go": "package b\n\nvar B = totl\n", "c_plan9.go": "package a\n\nfunc f( {\n"}
    assert faults(repo.branch(base, head)) == {
        ("b/b.go", "undefined-name", "totl"),
        ("c_plan9.go", "syntax", ""),
    }


@pytest.mark.toolchain
@needs("rustfmt")
def test_rust_that_no_build_includes(repo, sandbox):
    head = {"a.rs": "fn f( {\n", "b.rs": 'unsafe extern "C" { pub safe fn f(); }\nmod elsewhere;\n'}
    assert faults(repo.branch({}, head)) == {("a.rs", "syntax", "")}
