"""Which inputs the differential search plans for JavaScript."""

from random import Random

import pytest

from pdks_verify.differential.script import ChangedSymbol, Realism, Script
from pdks_verify.languages.javascript.differential.assertions import Assertions
from pdks_verify.languages.javascript.differential.boundaries import Boundaries, boundaries_of
from pdks_verify.languages.javascript.differential.changed_functions import ChangedFunction
from pdks_verify.languages.javascript.differential.declared_types import DeclaredTypes
from pdks_verify.languages.javascript.differential.known_values import CodeValues, InputValues
from pdks_verify.languages.javascript.differential.lifting import Lifter
from pdks_verify.languages.javascript.differential.neighbours import Neighbours
from pdks_verify.languages.javascript.differential.recombining import recombined
from pdks_verify.languages.javascript.differential.source_functions import constants_in, functions_in
from pdks_verify.languages.javascript.differential.steps import read_step, with_imports
from pdks_verify.languages.javascript.differential.text_edits import shortest_with_a_word
from pdks_verify.languages.javascript.differential.value_types import ValueTypes
from pdks_verify.syntax.outline import outline_in
from support.texts import Files


def boundaries(body, *, is_edited=True):
    tree = Files({"a.ts": f'const MODES = new Set(["fast"]), MOST = 50;\nfunction f(a) {{ {body} }}'})
    (function,) = functions_in(tree, "a.ts").values()
    symbol = ChangedSymbol("f", ("a.ts", 2), function.spots, function.spots if is_edited else frozenset())
    return boundaries_of(ChangedFunction(symbol, function, None), constants_in(tree, "a.ts"))


def neighbours(source, call, known=(), later=()):
    inputs = InputValues()
    inputs.learn([call, *known])
    types = ValueTypes(DeclaredTypes(Files({"a.ts": source}), ["a.ts"]), inputs)
    return {
        steps[0]: realism for steps, realism in Neighbours([call, *later], types, Boundaries(), ["#"]).all()
    }


def suggested(source, call):
    tree = Files({"a.ts": source})
    function = next(it for it in functions_in(tree, "a.ts").values() if it.name == "f")
    symbol = ChangedSymbol("f", ("a.ts", 1), function.spots, function.spots)
    code = CodeValues(ChangedFunction(symbol, function, None), constants_in(tree, "a.ts").items())
    types = ValueTypes(DeclaredTypes(tree, ["a.ts"]), InputValues())
    planned = Neighbours([call], types, Boundaries(), code.telling_strings)
    return [steps[0] for steps, _ in planned.suggested(code.tables)]


@pytest.mark.parametrize(
    "table",
    [
        "enum Days { mon = 1, tue = 2, sun = 0 }",
        "enum Days { sun, mon, tue }",
        "const Days = { mon: 1, 'tue': 2, sun: 0 } as const",
        "const Days = new Map([['mon', 1], ['tue', 2], ['sun', 0]])",
        "const Days = ['sun', 'mon', 'tue']",
    ],
)
def test_a_word_in_a_text_becomes_its_siblings_the_falsy_one_first(table):
    source = f"{table};\nconst Unread = ['mon', 'day'];\nfunction f(a) {{ return Days[a] }}"
    assert suggested(source, "f('5 MON#2 month')") == ['f("5 SUN#2 month")', 'f("5 TUE#2 month")']


def test_the_seeds_that_hold_a_tables_word_are_picked_out():
    long, other, short = (Script((it,)) for it in ("f('1 2 Mon', 3)", "mon('month')", "f('MON')"))
    assert shortest_with_a_word([long, other, short], [("sun", "mon")]) == [short, long]


def test_a_test_that_asserts_only_in_a_loop_gives_the_calls_before_it():
    test = "test('a', () => { const all = f(1); for (const it of all) { expect(it.day()).toBe(1) } })"
    root = outline_in(Files({"a.ts": test}), "a.ts").root
    assert ("const all = f(1)",) in [it.steps for it in Lifter(Assertions(), ["f"], []).excerpts(root)]


def test_a_text_is_cut_after_an_opener_also_inside_another_text_and_in_data():
    source = "function f(a) { return a.indexOf('<!--') }"
    assert suggested(source, "f({ s: 'a<b>c' })") == ['f({ s: "a<" })', 'f({ s: "text<" })']
    assert suggested(source, """f("x 'a<!-- b -->' y")""")[0] == """f("x 'a<!--' y")"""


def test_a_number_becomes_a_word_that_its_union_declares():
    source = "type Day = Range<1, 31> | 'last';\nfunction f(a: { days?: Own | Day[] }) {}"
    assert suggested(source, "f({ days: [4] })") == ["f({ days: ['last'] })"]


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("return a >= MOST ? 7 : Math.max(a, -1)", Boundaries(numbers=(50, -1))),
        ("switch (a) { case 'slow': return MODES.has(a) }", Boundaries(strings=("slow", "fast"))),
        ("return a.length > 2", Boundaries(lengths=(2, 3, 1))),
        ("if (!a) return 9", Boundaries(numbers=(0,), lengths=(0,))),
        ("return a.startsWith('#')", Boundaries()),
        ("return typeof a === 'string'", Boundaries()),
    ],
)
def test_a_boundary_is_what_the_code_compares_with(body, found):
    assert boundaries(body) == found


def test_truth_and_length_count_only_on_edited_lines():
    assert boundaries("return a && a.length > 2", is_edited=False) == Boundaries()


def test_each_value_and_option_gets_its_plain_edits():
    source = "function f(a: string, b: number[] | null, c?: { mode?: 'fast' | 'slow' }) {}"
    assert neighbours(source, "f('x', [4])").keys() >= {
        'f("", [4])',
        'f("x#", [4])',
        "f('x', [])",
        "f('x', null)",
        "f('x', [-4])",
        "f('x', [4], { mode: 'slow' })",
    }


def test_a_variable_has_the_type_of_the_argument_that_it_becomes():
    found = neighbours("function f(a: { deep?: boolean }) {}", "const given = {}", later=["f(given)"])
    assert "const given = { deep: true }" in found


def test_where_anything_is_allowed_a_type_that_no_test_passes_is_unusual():
    found = neighbours("function f(a: unknown) {}", "f(1)", ["f('b')"])
    assert (found['f("")'], found["f(null)"]) == (Realism.ALIKE, Realism.UNUSUAL)


def test_with_no_declaration_a_value_keeps_the_types_that_tests_pass():
    found = neighbours("", "f(1)", ["f(null)"])
    assert ("f(null)" in found, 'f("")' in found) == (True, False)


def test_builders_of_different_tests_are_put_together():
    inputs = InputValues()
    inputs.learn_building_calls(["const own = 1", "check(list(number().optional()), list(own))"])
    call = read_step("check(text())").building_calls[0]
    made = {recombined(call, inputs, Random(seed)) for seed in range(60)}
    assert made >= {"text().optional()", "list(text())", "number()"}
    assert "list(own)" not in made


def test_an_import_for_its_effect_stays_in_every_script():
    steps = ['import "./init"', 'import { a } from "./a"', "b()"]
    assert with_imports(steps, {}) == ('import "./init"', "b()")


def test_a_value_that_needs_its_scripts_variable_is_not_lent_to_another():
    inputs = InputValues()
    inputs.learn(["let count = 0", "f(() => count++)", "f((it) => it)"])
    assert inputs.by_slot["f", "0"] == ["(it) => it"]
