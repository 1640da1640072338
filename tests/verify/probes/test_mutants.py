"""The mutants that tree-sitter gives, for each grammar."""

import pytest

from pdks_verify.mutation.edits import EditableFile
from pdks_verify.mutation.grammars import rules_of
from pdks_verify.syntax.outline import outline

FUNCTIONS = {
    "js": "function f(a, b) {\nBODY\n}",
    "ts": "function f(a: number): boolean {\nBODY\n}",
    "go": 'package p\nimport "fmt"\nfunc f(a, b int) (int, error) {\nBODY\n}',
    "rs": "fn f(a: u8) -> Option<u8> {\nBODY\n}",
    "java": "class A { int f(int a) {\nBODY\n} }",
    "cs": "class A { int F(int a) {\nBODY\n} }",
    "kt": "fun f(a: Int): Boolean {\nBODY\n}\n",
    "php": "<?php function f($a): array {\nBODY\n}",
    "rb": "def f(a, b)\nBODY\nend",
}


def mutants(suffix, text):
    file = outline(f"a.{suffix}", text)
    assert not file.root.has_error
    editable = EditableFile(file, rules_of(file.path))
    return editable, editable.mutants(file.all_lines)


def edited(suffix, text):
    """The edited lines. Each mutant, and each trap, must still parse."""
    editable, found = mutants(suffix, text)
    for edit in (edit for it in found for edit in (it.edit, editable.trap(it))):
        assert not outline(f"a.{suffix}", edit.applied_to(text)).root.has_error
    return [it.shown_in(text)[1] for it in found]


@pytest.mark.parametrize(
    ("suffix", "body", "expected"),
    [
        ("js", "if (a && g('é') < b + 1) return", ["if (a && g('é') <= b + 1) return"]),
        ("js", "if (a && b) return", ["if (a || b) return"]),
        ("js", "if (!a)\n  throw new Error(b + 1)", ["if (a)", "/* omitted */;"]),
        ("js", "const c = g(2)\nconst d = a * b", ["const c = g(3)", "const d = a / b"]),
        ("js", "return g(a)", ["return undefined"]),
        ("ts", "return g(a) as T<1>", ["return !(g(a) as T<1>)"]),
        ("go", "if v := g(); v.ok {\n  a.x = v\n}", ["if v := g(); !v.ok {", "if false { a.x = v }"]),
        ("go", 'fmt.Println()\nreturn 0, fmt.Errorf("%d", a+1)', ["return 0, nil"]),
        ("rs", "if a.ok() {\n  b += a;\n}\ng(a)", ["if !a.ok() {", "if false { b += a; }", "None"]),
        ("rs", "match a {\n  1 if a.0 => g(),\n  _ => h(true),\n}", ["1 if !a.0 => g(),", "_ => h(false),"]),
        ("java", "a.add(b);\nreturn g(a);", ["if (false) { a.add(b); }", "return 0;"]),
        ("java", "if (a == b)\n  g();\nelse\n  h();", ["if (a != b)"]),
        ("cs", "var c = a ? b : d;\nreturn G(a);", ["var c = !a ? b : d;", "return default;"]),
        (
            "kt",
            "val c = h(true)\na.g()\nreturn c",
            ["val c = h(false)", "if (false) { a.g() }", "return !(c)"],
        ),
        ("php", "$c = g();\n$a->c = $c;\nreturn $c;", ["/* omitted */;", "return [];"]),
        (
            "php",
            "if ($a) {\n  return;\n} elseif ($a and $b) { return; }",
            ["if (!$a) {", "} elseif ($a or $b) { return; }"],
        ),
        ("rb", "c = g\n@c = c\nreturn c unless a.empty?", ["nil", "return c unless !a.empty?"]),
    ],
)
def test_each_line_gets_its_most_telling_mutant(suffix, body, expected):
    assert edited(suffix, FUNCTIONS[suffix].replace("BODY", body)) == expected


@pytest.mark.parametrize(
    ("suffix", "text", "expected"),
    [
        ("js", "export const f = (a) => a > 1", 'export const f = (a) => (JSON.parse("trap"), a > 1)'),
        ("kt", "fun f(a: Int) = a > 1\n", "fun f(a: Int) = if (true) throw Error() else a > 1\n"),
        ("rb", "def f(a)\n  g\n  a > 1\nend", 'def f(a)\n  g\n  raise "trap"; a > 1\nend'),
    ],
)
def test_a_trap_goes_before_the_statement_or_the_only_expression(suffix, text, expected):
    editable, found = mutants(suffix, text)
    assert editable.trap(found[-1]).applied_to(text) == expected


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("js", "if (a > 1) {\n  this.#logger.info(a + 1)\n  console.warn(2)\n}"),
        ("js", "const errorMessage = a > 1 ? b : c"),
        ("js", "if (!resultCache.has(a)) {\n  g(1)\n}"),
        ("js", "const c = g({ timeoutMs: 5 }), d = `${a + 1}`, e = 'x' + a"),
        ("js", "if (import.meta.vitest) {\n  g(1)\n}"),
        ("js", "while (a < b.length) {\n  a++\n}"),
        (
            "go",
            'if a > 1 {\n  log.Printf("%d", a+1)\n}\nmu.Lock()\ndefer g(1)\nc := make([]int, 0, 8)\n_ = c',
        ),
        ("go", 'return 0, fmt.Errorf("the import would be unused")'),
        ("go", "err := g()\nreturn a, err"),
        ("go", "return g()"),
        ("rs", 'if a > 1 {\n  log::debug!("{}", a + 1);\n}\nlet c: [u8; 2] = Vec::with_capacity(8);\nNone'),
        ("rs", "if let Some(1) = a.0 {\n  return None;\n}\nNone"),
        ("java", 'assert a > 1;\nSystem.out.println(a + 1);\nLOG.debug("a", 1);\nreturn -1;'),
        ("cs", "Console.WriteLine(a + 1);\n_logger.LogInformation(1);"),
        ("php", "error_log($a + 1);\n$this->logger->info(1);"),
        ("rb", "puts a + 1\nRails.logger.info(1)\n@cache[a] = b"),
        ("js", "if (a > 1) { // pragma: no mutate\n  g(1)\n}"),
        ("js", "// Stryker disable next-line all\ng(1)\n/* istanbul ignore next */\nif (a) {\n  g(1)\n}"),
        ("js", "/* c8 ignore next 2 */\ng(1)\ng(2)"),
        ("go", "// pragma: no mutate\ng(1)"),
        ("rb", "# :nocov:\ng(1)\ng(2)\n# :nocov:"),
    ],
)
def test_what_tests_rightly_ignore_is_left_alone(suffix, body):
    assert edited(suffix, FUNCTIONS[suffix].replace("BODY", body)) == []


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("go", "// Code generated by x. DO NOT EDIT.\npackage p\nfunc f() { g(1) }"),
        ("rs", "#[cfg(test)]\nmod tests {\n  fn f() { g(1); }\n}"),
        ("rs", "#[cfg_attr(test, mutants::skip)]\n#[inline]\nfn f() {\n  g(1);\n}"),
        ("java", 'class A {\n  @Generated("x")\n  void f() {\n    g(1);\n  }\n}'),
        ("cs", "class A {\n  [ExcludeFromCodeCoverage]\n  void F()\n  {\n    G(1);\n  }\n}"),
        ("php", "<?php\n/** @infection-ignore-all */\nfunction f() {\n  g(1);\n}"),
        ("js", "function f() { g(1) }\n//# sourceMappingURL=a.js.map"),
        ("js", "const LIMIT = 1 + 2"),
    ],
)
def test_generated_marked_and_test_code_is_left_alone(suffix, text):
    assert edited(suffix, text) == []


def test_a_mark_reaches_no_further_than_it_says():
    body = "// Stryker disable all\ng()\n// Stryker restore all\nconst c = 1\n"
    body += "g() // pragma: no mutate\nconst d = 2"
    assert edited("js", FUNCTIONS["js"].replace("BODY", body)) == ["const c = 2", "const d = 3"]
    assert edited("go", FUNCTIONS["go"].replace("BODY", "// pragma: no mutate\ng()\nc := 1")) == ["c := 2"]


@pytest.mark.parametrize(
    ("suffix", "body", "expected"),
    [
        ("js", "const c = a > b ? a : b", "const c = !(a > b) ? a : b"),
        ("go", "if a < 0 { a = 0 }", "if !(a < 0) { a = 0 }"),
        ("ts", "if (a === b) return false; return a > b", "if (a !== b) return false; return a > b"),
        ("js", "const c = a < b ? g(a) : g(b)", "const c = !(a < b) ? g(a) : g(b)"),
        ("go", "c := a == 1 || a == 2", "c := a != 1 || a == 2"),
    ],
)
def test_an_edit_that_changes_nothing_gives_way_to_the_next(suffix, body, expected):
    assert edited(suffix, FUNCTIONS[suffix].replace("BODY", body)) == [expected]


def test_an_edit_late_in_a_long_line_still_shows():
    (shown,) = edited("js", FUNCTIONS["js"].replace("BODY", f"const c = g({'a, ' * 60}a < b)"))
    assert shown == "…" + ("a, " * 60 + "a ")[-60:] + "<= b)"
