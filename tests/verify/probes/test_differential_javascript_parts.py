"""How the differential search reads JavaScript: tests, changes, modules and types."""

import re
from random import Random
from textwrap import dedent

import pytest

from pdks_verify.languages.javascript.differential.assertions import Assertions
from pdks_verify.languages.javascript.differential.declared_types import DeclaredTypes
from pdks_verify.languages.javascript.differential.dialect import DIALECT
from pdks_verify.languages.javascript.differential.follow_ups import with_counted_handlers
from pdks_verify.languages.javascript.differential.imported_names import imported_names
from pdks_verify.languages.javascript.differential.known_values import InputValues
from pdks_verify.languages.javascript.differential.lifting import Lifter, asserting_helpers
from pdks_verify.languages.javascript.differential.modules import Modules
from pdks_verify.languages.javascript.differential.recording import Blanks
from pdks_verify.languages.javascript.differential.regex_samples import sample_of
from pdks_verify.languages.javascript.differential.simplifying import with_fewer_steps
from pdks_verify.languages.javascript.differential.source_functions import functions_in, with_marks
from pdks_verify.languages.javascript.differential.steps import COUNTER, PAUSE, read_step, with_imports
from pdks_verify.syntax.outline import outline
from support.texts import Files


def lifted(test):
    root = outline("a.test.ts", dedent(test)).root
    lifter = Lifter(Assertions(asserting_helpers(root)), {"f", "Queue", "fs"}, {"fs"})
    return [list(it.steps) for it in lifter.excerpts(root)]


@pytest.mark.parametrize(
    ("statement", "steps"),
    [
        ("expect(f<string>(1 as any)!).not.toBe(2)", ["f(1)"]),
        ("assert.deepEqual(f('a'), [1])", ["f('a')"]),
        ("f(2).should.equal(3)", ["f(2)"]),
        ("expect(() => f(null)).toThrow(/no/)", ["f(null)"]),
        ("await expect(f(1)).resolves.toBe(1)", ["f(1)"]),
        ("const a: number = 1, b = 2; expect(f(a)).toBe(b)", ["const a = 1", "f(a)"]),
        ("f((x: number) => { expect(x).toBe(1) })", ["const seen = []", "f((x) => { void seen.push(x) })"]),
    ],
)
def test_a_test_is_lifted_without_its_types_and_assertions(statement, steps):
    assert lifted(f"it('x', async () => {{ {statement} }})") == [steps]


def test_a_lifted_statement_keeps_the_hooks_and_calls_that_prepare_it():
    test = """
        describe("queue", () => {
          let queue, unused = f();
          beforeEach(() => { queue = new Queue() });
          it("pops", () => {
            queue.push(1);
            expect(() => queue.push()).toThrow();
            expect(queue.pop()).toBe(1);
          });
        });
    """
    prepared = ["let queue", "queue = new Queue()", "queue.push(1)"]
    assert lifted(test) == [[*prepared, "queue.push()"], [*prepared, "queue.pop()"]]


@pytest.mark.parametrize(
    ("test", "blanks", "values", "steps"),
    [
        (
            "for (const t of rows) it('x', () => expect(f(...t.all)).toBe(t.out))",
            ["t.all"],
            ["[1, 2]"],
            ["f(1, 2)"],
        ),
        ("it.each(rows)('x', ({ a }) => { expect(f({ a })).toBe(1) })", ["a"], ['"x"'], ['f({ a: "x" })']),
        ("function check(a, b) { assert.equal(f(a.trim()), 1) }", ["a"], ['" "'], ['f(" ".trim())']),
        (
            "it('x', () => { const a = fs.read(); expect(f(a, a)).ok })",
            ["a"],
            ["[]"],
            ["const a = []", "f(a, a)"],
        ),
    ],
)
def test_what_only_a_run_knows_is_left_blank_and_filled_in(test, blanks, values, steps):
    (excerpt,) = lifted(test)
    found = Blanks(excerpt, {"f"})
    assert (found.expressions, found.filled(values)) == (blanks, steps)


def test_imports_are_written_from_the_root_and_kept_only_where_used():
    text = 'import a, { b as c } from "../src"; import * as d from "x"; const { e } = require(".."), g = 1'
    known = {name: it.step for name, it in imported_names("test/a.ts", outline("a.ts", text).root).items()}
    assert with_imports([known["d"], "a(c, e)"], known) == (
        'import a from "./src"',
        'import { b as c } from "./src"',
        'const { e } = require("./")',
        "a(c, e)",
    )


def test_marks_keep_the_lines_and_the_meaning():
    text = 'function f(a) {\n  "use strict";\n  if (a) return 1 // One.\n'
    text += "  else for (let i = 0; ; ) g(() => i)\n}\n"
    spots = []
    marked = with_marks(text, functions_in(Files({"a.js": text}), "a.js").values(), spots)
    assert re.sub(r"globalThis.pdksMark\(\d\)", "M", marked).split("\n")[1:4] == [
        '  "use strict";;M;',
        "  M;if (a) {M;return 1} // One.",
        "  else {M;for (let i = 0; ; ) {M;g(() => (M, i))}}",
    ]
    assert [line for _, line in spots] == [1, 3, 3, 4, 4, 4]


def test_the_branches_within_a_line_are_marked_apart_from_it():
    text, spots = "const f = (a) => a ? b || 1 : 2", []
    marked = with_marks(text, functions_in(Files({"a.js": text}), "a.js").values(), spots)
    assert re.sub(r"globalThis.pdksMark\(\d\)", "M", marked).endswith("(M, a ? (M, b || (M, 1)) : (M, 2))")
    assert len(set(spots)) == 4
    assert [line for _, line in spots if line > 0] == [1]


def test_types_and_layout_are_no_change_but_a_space_in_a_string_is():
    def code(text):
        (function,) = functions_in(Files({"a.ts": text}), "a.ts").values()
        return function.code

    plain = code("function f(a) { return g(a, 'x y') }")
    assert code('function f(a?: string): number {\n  // Why.\n  return g(a as any, "x y",);\n}') == plain
    assert code("function f(a) { return g(a, 'xy') }") != plain


def test_a_build_leads_to_its_source_and_only_what_an_entry_exports_is_public():
    files = {
        "package.json": '{"name": "shop", "exports": {".": {"import": "./dist/index.mjs"}}}',
        "src/index.ts": 'export * from "./fees.js";\nexport { tax } from "./tax";\n'
        'import { pad } from "./pad";',
        **dict.fromkeys(["src/fees.ts", "src/tax.ts", "src/pad.ts"], ""),
    }
    modules = Modules(Files(files))
    assert {modules.resolve("test/a.ts", it) for it in ("shop", "..", "../dist/index.mjs")} == {
        "src/index.ts"
    }
    names = [("fees", "fee"), ("tax", "tax"), ("tax", "rate"), ("pad", "pad")]
    assert [modules.is_public(f"src/{file}.ts", name) for file, name in names] == [True, True, False, False]


@pytest.mark.parametrize(
    ("call", "is_ruled_out"),
    [
        ('ship("a")', False),
        ('ship("a", { mode: "fast", tags: ["x"], extra: null })', False),
        ("ship(variable, ...more)", False),
        ("unknown(1)", False),
        ("ship()", True),
        ("ship(null)", True),
        ('ship("a", {})', True),
        ('ship("a", { mode: "other" })', True),
        ('ship("a", { mode: "fast", tags: [1] })', True),
        ('ship("a", { mode: "fast", other: 1 })', True),
    ],
)
def test_declared_types_rule_out_calls(call, is_ruled_out):
    source = """
        type Mode = "fast" | "slow";
        interface Options { mode: Mode; tags?: string[]; extra?: unknown }
        export function ship(to: string, options?: Options) {}
    """
    assert (
        DeclaredTypes(Files({"a.ts": source}), ["a.ts"]).rules_out(read_step(call).calls[0]) is is_ruled_out
    )


@pytest.mark.parametrize("pattern", [r"^\d{2,3}(?:px|em)$", r"[A-Za-z]:\/+[^/]*", r"(a|b(c|d))+\.?\s"])
def test_a_sample_matches_its_pattern(pattern):
    assert all(re.fullmatch(pattern, sample_of(pattern, Random(seed))) for seed in range(20))


def test_a_smaller_script_keeps_what_its_last_step_needs():
    smaller = list(with_fewer_steps(["const a = [1]", "g()", "f(a)", "h()"], 2))
    assert ["const a = [1]", "f(a)"] in smaller
    assert ["g()", "f([1])"] in smaller
    assert ["g()", "f(a)"] not in smaller


def test_handlers_are_counted_but_callbacks_that_compute_are_not():
    steps = ["use((next) => { next() })", "sort((a, b) => { return a - b })", PAUSE]
    assert with_counted_handlers(steps) == [COUNTER, "use((next) => { calls++; next() })", *steps[1:]]
    assert with_counted_handlers(steps[:2]) is None


def test_a_text_is_unusual_if_it_has_no_word_or_signs_that_no_test_has():
    inputs = InputValues()
    inputs.learn_texts(["--name", "/"])
    texts = ["--flag=false", "/", "", "-_name", "name ", "-"]
    assert list(map(inputs.is_usual, texts)) == [True, True, True, False, False, False]


def test_shapes_tell_apart_what_javascript_does():
    shown = ["undefined", "null", "NaN", "-0", "1n", '"1"', "[]", "new Map([])", "<Date>"]
    assert len(set(map(DIALECT.shape, shown))) == len(shown)


def test_a_fake_timer_is_waited_for():
    (steps,) = lifted("it('x', () => { const a = f(); vi.advanceTimersByTime(50); expect(a.done()).ok })")
    assert steps == ["const a = f()", "await new Promise((resolve) => setTimeout(resolve, 50))", "a.done()"]
