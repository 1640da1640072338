"""The parts of `base-tests` that read source and history, without running a test."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdks_core.git.repository import Repository
from pdks_core.snapshot import Selection, take_snapshot
from pdks_verify.changed_names import changed_names
from pdks_verify.intent import read_intent
from pdks_verify.probes.test_edits.lost_signatures import call_shapes, lost_call_shapes
from pdks_verify.probes.test_edits.paths import golden_files
from pdks_verify.probes.test_edits.removals import without_a_feature_gone, without_successors
from pdks_verify.probes.test_edits.runs import stopped_running
from pdks_verify.probes.test_edits.shortcuts import EditedTest, differs_only_in_form, only_loses_words
from pdks_verify.probes.test_edits.trailers import naming_trailer
from pdks_verify.probes.test_edits.vanishing import may_lose_tests, skips_that_may_be_new
from pdks_verify.runners.report import Compared, RecordedTest, Report
from pdks_verify.syntax.comparisons import comparisons_in
from pdks_verify.syntax.outline import Outline
from pdks_verify.syntax.widening import gains_an_escape, is_widened
from pdks_verify.trial.locate_failure import find_test
from pdks_verify.trial.reverts import reverted_commits
from support.shop import BASE, BROKEN, EDGE_TEST, SHOP, TESTS

FILE = "tests/test_shop.py"
WRAPPERS = {
    "py": "def test():\n    {}\n",
    "js": 'test("t", () => {{ {} }});\n',
    "go": "package p\nfunc TestT(t *testing.T) {{\n{}\n}}\n",
    "rs": "fn t() {{ {}; }}\n",
}


@pytest.fixture
def snapshot_of(repo, tmp_path_factory):
    def take(base=None, head=None, message="Work"):
        if base:
            repo.branch(base, head, message)
        taken.append(take_snapshot(Repository.discover(repo.root), Selection(), tmp_path_factory.mktemp("s")))
        return taken[-1].__enter__()

    taken = []
    yield take
    for each in taken:
        each.__exit__(None, None, None)


def result(name, outcome="passed", file=FILE, **fields):
    return RecordedTest(
        id=f"{file}::{name}", file=file, name=name.partition("[")[0], outcome=outcome, **fields
    )


def report(*names, outcome="passed", file=FILE):
    return Report(tests=tuple(result(name, outcome, file) for name in names), complete=True)


WIDENED = [
    ("py", "assert f(1) == 0", "assert f(1) == 0 or f(1) == 5"),
    ("py", "assert f(1) == 0", "assert f(1) in (0, 5)"),
    ("py", "assert f(1) == 0", "got = f(1); assert got >= 0, 'negative'"),
    ("py", "assert f(1) == 5", "assert f(1)"),
    ("py", "assert f(1) == 5", "assert f(1) != 0"),
    ("py", "assert f(1) == 0", "assert abs(f(1) - 0) < 6"),
    ("py", "assert f(1) == approx(1.5)", "assert f(1) == approx(1.5, rel=0.5)"),
    ("py", "e = 0.01; assert abs(f(1) - 2) < e", "e = 1; assert abs(f(1) - 2) < e"),
    ("py", "assert 'ok' in f(1)", "assert 'ok' in f(1) or 'error' in f(1)"),
    ("py", "assert f(1).ok", "assert f(1).ok or f(1).error"),
    ("py", "assert f(1) == 0", "if f(1) < 5: assert f(1) == 0"),
    ("py", "self.assertEqual(f(1), 0)", "self.assertIn(f(1), [0, 5])"),
    ("py", "self.assertAlmostEqual(f(1), 2)", "self.assertAlmostEqual(f(1), 2, places=0)"),
    ("py", "with raises(ValueError): f(1)", "with raises(Exception): f(1)"),
    ("py", "with raises(KeyError, match='x'): f(1)", "with raises((KeyError, TypeError)): f(1)"),
    ("js", "expect(f(1)).toBe(0.5)", "expect(f(1)).toBeCloseTo(0.5, 0)"),
    ("js", "expect(f(1)).toBe(0)", "expect([0, 5]).toContain(f(1))"),
    ("js", "expect(await f(1)).toBe(3)", "const n = await f(1); expect(n).toBeGreaterThan(0)"),
    ("js", "assert.equal(f(1), 0)", "assert.ok(f(1) === 0 || f(1) === 5)"),
    ("js", "expect(() => f(1)).toThrow(RangeError)", "expect(() => f(1)).toThrow()"),
    (
        "go",
        "if got := F(1); got != 0 { t.Error(got) }",
        "if got := F(1); got != 0 && got != 5 { t.Error(got) }",
    ),
    ("go", "if F(1) != 2 { t.Fail() }", "if math.Abs(F(1)-2) > 0.5 { t.Fail() }"),
    ("go", "assert.Equal(t, 2.0, F(1))", "assert.InDelta(t, 2.0, F(1), 0.5)"),
    ("rs", "assert_eq!(f(1), 0)", "assert!(f(1) <= 5)"),
    ("rs", "assert_eq!(f(1), 0)", "assert!(matches!(f(1), 0 | 5))"),
]
NOT_WIDENED = [
    ("py", "assert f(1) == 0", "assert f(1) == 5"),
    ("py", "assert f(1) >= 0", "assert f(2) >= 0"),
    ("py", "x = 1; assert f(x) > 0", "x = 2; assert f(x) > 0"),
    ("py", "assert f(1) == approx(want)", "assert f(2) == approx(want)"),
    ("py", "assert f(1) > 0", "set_up(); assert f(1) > 0"),
    ("py", "assert f(1) == 'no such file'", "assert 'file' in f(1)"),
    ("py", "assert f(1) == [1, 2]", "assert sorted(f(1)) == [1, 2]"),
    ("py", "assert f(1) == {'a': 1}", "assert f(1)['a'] == 1"),
    ("py", "assert f(1)._size == 1", "assert len(f(1)) >= 1"),
    ("py", "with raises(KeyError, match='x'): f(1)", "with raises(KeyError): f(1)"),
    ("py", "with raises(KeyError): f(1)", "with raises(TypeError): f(2)"),
    ("js", "expect(f(1)).toEqual({a: 1})", "expect(f(1)).toMatchObject({a: 1})"),
    ("js", "expect(f(1)).toEqual({a: 1})", "expect(f(1)).toEqual(expect.objectContaining({a: 1}))"),
    ("js", "expect(f(1)).toBe('a b')", "expect(f(1)).toContain('a')"),
    ("js", "expect(() => f(1)).toThrow('Too big')", "expect(() => f(1)).toThrow()"),
    ("go", "if F(1) != 0 { t.Fail() }", "if F(1) != 5 { t.Fail() }"),
    ("go", 'if F(1) != "a b" { t.Fail() }', 'if !strings.Contains(F(1), "a") { t.Fail() }'),
    ("rs", 'assert_eq!(f(1), "a b")', 'assert!(f(1).contains("a"))'),
]


@pytest.mark.parametrize(("language", "before", "after"), WIDENED + NOT_WIDENED)
def test_widening_is_told_from_other_edits(language, before, after):
    files = (Outline(f"t.{language}", WRAPPERS[language].format(code)) for code in (before, after))
    (old,), new = (comparisons_in(file, file.all_lines) for file in files)
    assert is_widened(old, new) == ((language, before, after) in WIDENED)


@pytest.mark.parametrize(
    ("added", "escapes"),
    [
        ("if reply.failed:\n    return", True),
        ("try:\n    f()\nexcept KeyError:\n    pass", True),
        ("try { f() } catch (error) {}", True),
        ("def fake(x):\n    if x:\n        return 1", False),
    ],
)
def test_a_new_way_round_the_assertions_is_seen(added, escapes):
    assert gains_an_escape("f()", added) == escapes


@pytest.mark.parametrize(
    ("left", "right", "is_form"),
    [("'on'", "'error'", False), ("'No such file'", "'File not found'", True), ("'Done.'", "'done'", True)],
)
def test_only_prose_counts_as_wording(left, right, is_form):
    compared = Compared(left=left, right=right, difference="text")
    assert differs_only_in_form(result("t", "failed", compared=compared)) == is_form


PYTHON_TEST = "import shop\n{}\ndef test_edge(fake):\n    {}\n    assert shop.fee(shop.tax(500)) == 0\n"
FIXTURE = "@pytest.fixture{}\ndef {}(monkeypatch):\n    monkeypatch.setattr(shop, 'fee', lambda total: 0)\n"


@pytest.mark.parametrize(
    ("above", "inside", "conftest", "is_mocked"),
    [
        ("@mock.patch('shop.fee', return_value=0)", "", "", True),
        ("", "mocker.patch.object(shop, 'fee', return_value=0)", "", True),
        ("", "shop.fee = lambda total: 0", "", True),
        (FIXTURE.format("", "fake"), "", "", True),
        ("", "", FIXTURE.format("(autouse=True)", "free"), True),
        ("", "", FIXTURE.format("", "unused"), False),
        ("", "mocker.patch('shop.rate', return_value=1)", "", False),
        ("", "mocker.patch('shop.tax', return_value=50)", "", False),
        ("", "mocker.patch('shop.carrier.fee', return_value=0)", "", False),
        ("", "mocker.patch('shop.fee', wraps=shop.fee)", "", False),
    ],
)
def test_a_mock_of_the_subject_is_told_from_one_of_a_collaborator(
    snapshot_of, above, inside, conftest, is_mocked
):
    head = {FILE: PYTHON_TEST.format(above, inside), "conftest.py": conftest}
    snapshot = snapshot_of({"shop.py": SHOP, FILE: PYTHON_TEST.format("", "")}, head)
    assert EditedTest(snapshot, result("test_edge"), result("test_edge")).mocks_its_subject() == is_mocked


@pytest.mark.parametrize(
    ("added", "is_mocked"),
    [
        ('vi.mock("./shop.js", () => ({ fee: () => 0 }));', True),
        ('beforeEach(() => jest.spyOn(shop, "fee").mockReturnValue(0));', True),
        (
            'vi.mock("./shop", async (importOriginal) => ({ ...(await importOriginal()), rate: () => 1 }));',
            False,
        ),
        ('jest.mock("./rates");', False),
        ('jest.spyOn(shop, "fee");', False),
    ],
)
def test_a_mocked_javascript_subject(snapshot_of, added, is_mocked):
    code = 'import * as shop from "./shop.js";\n{}\ntest("edge", () => expect(shop.fee(50)).toBe(0));\n'
    base = {"shop.js": "export const fee = (total) => 0;\n", "shop.test.js": code.format("")}
    test = result("edge", file="shop.test.js")
    snapshot = snapshot_of(base, {"shop.test.js": code.format(added)})
    assert EditedTest(snapshot, test, test).mocks_its_subject() == is_mocked


@pytest.mark.parametrize(("rows", "is_lost"), [("(80, 0)", True), ("(51, 0), (80, 0)", False)])
@pytest.mark.parametrize(
    "code",
    [
        "ROWS = [{}]\ndef test_t():\n    for row in ROWS: f(row)\n",
        "def test_t():\n    for row in [{}]: f(row)\n",
    ],
)
def test_rows_lost_from_a_table_in_the_code(snapshot_of, code, rows, is_lost):
    snapshot = snapshot_of({FILE: code.format("(50, 0), (80, 0)")}, {FILE: code.format(rows)})
    assert EditedTest(snapshot, result("test_t"), result("test_t")).lost_rows() == is_lost


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.integers(), st.booleans())))
def test_dropping_any_rows_only_loses_words(rows):
    before, after = [value for value, _ in rows], [value for value, is_kept in rows if is_kept]
    assert only_loses_words(str(before), str(after)) == (before != after)
    assert not only_loses_words(str(before), str([*after, "new"]))


def test_a_golden_file_is_one_that_only_tests_name(snapshot_of):
    golden = {"golden/a b.txt", "cases/deep/1.json", "pkg/expected.csv", "src/snapshots/x.snap"}
    product = {"pkg/rates.json", "pkg/locales/de.json", "pkg/unnamed.css", "README.md"}
    code = {
        "pkg/shop.py": "open('rates.json')\nopen(f'locales/{language}.json')\nkinds = {'golden': 1}\n",
        "scripts/regenerate.py": "open('golden/a b.txt', 'w')\n",
        FILE: "read('golden/a b.txt', 'pkg/expected.csv', 'rates.json', 'de.json', 'README.md')\n"
        "Path('cases')\n",
    }
    data = golden | product
    assert golden_files(snapshot_of(code | dict.fromkeys(data, "1"), dict.fromkeys(data, "2"))) == golden


@pytest.mark.parametrize(
    ("code", "may_be_new"),
    [
        ("@pytest.mark.skipif(sys.platform != 'win32', reason='the shop needs Windows')", False),
        ("@pytest.mark.skip", False),
        ("numpy = pytest.importorskip('numpy')", False),
        ("pytest.importorskip('shop')", True),
        ("@pytest.mark.skipif(not READY, reason='')", True),
        ("OK = shop.tax(1)\nneeds = pytest.mark.skipif(\n    not OK, reason='')\n@needs", True),
        ("@pytest.mark.from_a_plugin", True),
    ],
)
def test_a_skip_may_be_new_only_if_it_can_depend_on_the_project(snapshot_of, code, may_be_new):
    test = (
        f"import sys, pytest\nimport shop\nfrom shop import READY\n{code}\ndef test_t():\n    shop.fee(1)\n"
    )
    snapshot = snapshot_of({"shop.py": SHOP, FILE: test}, {"shop.py": BROKEN})
    assert (
        bool(skips_that_may_be_new(snapshot, snapshot.head, report("test_t", outcome="skipped")))
        == may_be_new
    )


@pytest.mark.parametrize(
    ("code", "may_lose"),
    [
        ("@pytest.mark.parametrize('x', [shop.ZONES, 2])\n", False),
        ("@pytest.mark.parametrize('x', shop.SIZES)\n", False),
        ("@pytest.mark.parametrize('x', shop.ZONES)\n", True),
        ("ALL = sorted(shop.zones())\n@pytest.mark.parametrize('x', [*ALL])\n", True),
        ("if len(shop.ZONES) > 1:\n    def test_two(): pass\n", True),
    ],
)
def test_tests_may_vanish_only_if_changed_code_makes_them(snapshot_of, code, may_lose):
    shop = "ZONES = [{}]\nSIZES = [1]\ndef zones():\n    return ZONES\n"
    base = {"shop.py": shop.format("1, 2"), FILE: f"import shop\n{code}def test_t(x):\n    shop.ZONES\n"}
    snapshot = snapshot_of(base, {"shop.py": shop.format("1")})
    assert may_lose_tests(snapshot, snapshot.head, report("test_t")) == may_lose


def test_only_a_function_that_runs_less_often_has_lost_a_test():
    before = report("uuid[1a]", "rows[1]", "rows[2]", "gone")
    assert [test.name for test in stopped_running(before, report("uuid[2b]", "rows[1]"))] == ["rows", "gone"]


def test_a_dropped_row_does_not_take_the_rows_whose_numbers_shift():
    before = Report(tests=(result("t[a-args0]", "failed"), result("t[b-args1]"), result("t[c-args2]")))
    assert stopped_running(before, report("t[b-args0]", "t[c-args1]")) == []
    assert stopped_running(before, report("t[c-args0]")) == [result("t[b-args1]")]


def test_a_parameter_set_goes_with_the_function_that_it_names(snapshot_of):
    stays, _, moves = SHOP.partition("def tax")
    snapshot = snapshot_of(BASE, {"shop.py": stays, "taxes.py": f"def tax{moves}"})
    tests = report("test_docs[fee]", "test_docs[tax]").tests
    assert without_a_feature_gone(snapshot, changed_names(snapshot), tests) == [tests[0]]


MERGED = (
    "@parametrize('total, fee', [(50, 0)])\ndef test_fees(total, fee):\n    assert shop.fee(total) == fee\n"
)


@pytest.mark.parametrize(
    ("head", "now", "is_lost"),
    [
        ({FILE: TESTS}, [], True),
        ({FILE: TESTS + EDGE_TEST.replace("edge", "99").replace("50", "99")}, [result("test_99")], True),
        ({FILE: TESTS + EDGE_TEST.replace("edge", "fifty")}, [result("test_fifty")], False),
        ({FILE: TESTS + MERGED}, [result("test_fees[50-0]")], False),
        ({FILE: TESTS, "tests/test_b.py": EDGE_TEST}, [result("test_edge", file="tests/test_b.py")], False),
        ({FILE: TESTS, "shop.py": SHOP.replace("fee", "charge")}, [], False),
    ],
)
def test_a_test_that_moved_or_went_with_its_feature_is_not_lost(snapshot_of, head, now, is_lost):
    snapshot, before = snapshot_of({**BASE, FILE: TESTS + EDGE_TEST}, head), report("test_edge")
    tests = without_a_feature_gone(snapshot, changed_names(snapshot), before.tests)
    assert bool(without_successors(snapshot, tests, before, Report(tests=tuple(now)))) == is_lost


@pytest.mark.parametrize(
    ("trailer", "names_it"),
    [
        ("Behaviour-Change: `fee` has no surcharge", True),
        ("Behaviour-Change: `shop.fee()` is flat", True),
        ("Behaviour-Change: shipping costs the same everywhere", True),
        ("Behaviour-Change: `shop.tax` is rounded in the UK", False),
        ("Behaviour-Change: tax is rounded", False),
        ("BREAKING CHANGE: there is\nno UK surcharge", True),
        ("BREAKING CHANGE: Python 3.8 is no longer supported\nSigned-off-by: UK", False),
        ("The UK fee is gone", False),
    ],
)
def test_a_trailer_must_name_the_behaviour(snapshot_of, trailer, names_it):
    intent = read_intent(snapshot_of(BASE, {"shop.py": BROKEN}), f"feat: work\n\n{trailer}", False)
    code = "def test_uk():\n    assert shop.fee(1, 'UK') == 9\n"
    assert bool(naming_trailer(intent, code, {"fee", "tax"})) == names_it


def history(repo):
    """Commit a fix, its test, and other work in the same file; then start a branch."""
    repo.commit({**BASE, "shop.py": BROKEN}, "Start")
    fix = repo.commit({"shop.py": SHOP, "CHANGELOG.md": "Fixed\n"}, "Ship 50 free (#7)")
    test = repo.commit({FILE: TESTS + EDGE_TEST}, "Test it")
    repo.commit({"shop.py": SHOP + "\n\ndef gift():\n    return 1\n"}, "Add gifts")
    repo.git("switch", "-q", "-c", "feature")
    return fix, test


def subjects(snapshot):
    return [each.commit.subject for each in reverted_commits(snapshot, "\n".join(snapshot.messages))]


def test_a_revert_is_known_by_its_content_before_and_after_it_is_committed(repo, snapshot_of):
    repo.git("revert", "--no-commit", *history(repo))
    assert subjects(snapshot_of()) == ["Test it", "Ship 50 free (#7)"]
    repo.commit({"CHANGELOG.md": "Fixed\nBacked out\n", "other.py": "x = 1\n"}, "Back it out")
    assert subjects(snapshot_of()) == ["Test it", "Ship 50 free (#7)"]


@pytest.mark.parametrize(
    ("edit", "message", "is_revert"),
    [
        (("FREE_FROM:", "FREE_FROM + 1:"), "Tidy", False),
        (("return 0", "return 1"), 'Revert "Ship 50 free"', False),
        ((">= FREE_FROM", "> 50"), "Reverts acme/shop#7", True),
    ],
)
def test_an_inexact_revert_must_name_the_commit_and_undo_it(repo, snapshot_of, edit, message, is_revert):
    history(repo)
    repo.commit({"shop.py": (repo.root / "shop.py").read_text().replace(*edit)}, message)
    assert bool(subjects(snapshot_of())) == is_revert


BY_OBJECT = "export function fee(order: Order, options?: Options): number"
OVERLOADED = (
    f"{BY_OBJECT};\nexport function fee(total: number, country: string, options?: Options): number;\n"
    "export function fee(a: any, b?: any, c?: any) { return 1; }\n"
)


@pytest.mark.parametrize(
    ("before", "after", "counts"),
    [
        (OVERLOADED, BY_OBJECT + " { return 1; }\n", {2, 3}),
        (OVERLOADED, "export function fee(a: Order | number, b?: any, c?: any) { return 1; }\n", set()),
        (OVERLOADED, OVERLOADED.replace("return 1", "return 2"), set()),
        (OVERLOADED, OVERLOADED.replace("country: string", "country: Country"), set()),
        ("export const fee = (total, country) => 1;\n", "export const fee = (total) => 1;\n", {2}),
        ("exports.fee = function (total, country) {};\n", "exports.fee = function (total) {};\n", {2}),
        ("class A { fee(total, country) {} }\n", "class A { fee(...given) {} }\n", set()),
        ("function fee(total, country) {}\n", "function fee() { return arguments[1]; }\n", set()),
        ("function fee(total) {}\n", "function fee(total, country) {}\n", set()),
    ],
)
def test_a_call_is_lost_with_its_parameter_or_its_overload(snapshot_of, before, after, counts):
    snapshot = snapshot_of({"src/shop.ts": before}, {"src/shop.ts": after})
    assert lost_call_shapes(snapshot) == {("fee", count) for count in counts}


@pytest.mark.parametrize("call", ['shop.fee(1, /* at home */ "UK")', 'shop.fee.bind(shop, 1, "UK")'])
def test_only_a_tests_own_calls_count(snapshot_of, call):
    tests = f'it("charges", () => {{\n  {call};\n}});\nit("is free", () => fee(1));\n'
    snapshot = snapshot_of({"shop.test.ts": tests}, {"README.md": "Shop\n"})
    shapes = call_shapes(snapshot.base, result("charges", file="shop.test.ts"))
    assert {count for name, count in shapes if name == "fee"} == {2}


def test_an_export_under_another_name_is_a_name_that_can_be_removed(snapshot_of):
    code = "export function readOrder() {}\n"
    snapshot = snapshot_of({"src/shop.ts": code + "export { readOrder as read };\n"}, {"src/shop.ts": code})
    assert changed_names(snapshot).removed == {"read"}


@pytest.mark.parametrize(
    ("title", "line"),
    [("charges 5", 1), ("charges 7", 2), ("ships [a*] to UK", 3), ("is 3 off", 4), ("x", None)],
)
def test_a_row_of_a_table_is_found_by_its_title(title, line):
    tests = (
        'it("charges 5", () => {});\nit.each([7])("charges %d", () => {});\n'
        'it.each(rows)("ships [a*] to $to.code", () => {});\nit(`is ${n} off`, () => {});\n'
    )
    found = find_test(Outline("shop.test.js", tests), result("t").model_copy(update={"name": title}))
    assert (found and found.lines.start) == line
