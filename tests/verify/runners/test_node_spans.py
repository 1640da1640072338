import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdks_verify.languages.javascript.spans import targets_of
from pdks_verify.syntax.outline import Outline


def spanned(text, line):
    rows = [row.encode("utf-16-le") for row in re.split("[\n\u2028]", text)]
    spans = targets_of(Outline("a.ts", text), [line])[line].spans
    return [
        rows[row][2 * start : 2 * end if row == last else None].decode("utf-16-le")
        for (row, start), (last, end) in spans
    ]


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ("exports.may = (u, o) => true;", 1, ["true"]),
        ("export const f = (a) => {\n  run(a);\n};", 1, ["run(a);"]),
        ("function f() {\n  const g = () => 1;\n}", 2, ["const g = () => 1;", "() => 1"]),
        ("function f() {\n  return class {\n    g = () => 1;\n  };\n}", 3, ["1"]),
        ("function f() { function g() { a() } b() }", 1, ["b()"]),
        ("export class A extends B {\n  m() { a() }\n}", 1, []),
        ("for (const [a] of all) {}", 1, ["for (const [a] of all) {}", "all"]),
        ("switch (a) {\n  case 1: b();\n}", 2, [": b();"]),
        ("if (a)\n  b();", 2, ["b();"]),
        ("const f = () => (\n  1 + 2\n);", 2, ["("]),
    ],
)
def test_the_code_that_stands_for_a_line(text, line, expected):
    assert spanned(text, line) == expected


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text("aż😀\u2028 ", max_size=8))
def test_positions_count_as_v8_does(words):
    assert spanned(f"\n/*{words}*/ run();", 2) == ["run();"]
