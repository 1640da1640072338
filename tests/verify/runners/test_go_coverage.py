import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdks_verify.languages.go.lines import CoverBlock, file_lines, read_profile
from pdks_verify.runners.report import FileLines
from pdks_verify.syntax.outline import outline
from support.executors import outcomes, run_tests

needs_go = pytest.mark.skipif(not shutil.which("go"), reason="Go is not installed")

MODULE = {"go.mod": "module example.com/shop\n\ngo 1.19\n"}
SIGN = """\
package sign

const Limit = 3

func Of(n int) int {
	if n > 0 {
		return 1
	} else if n < 0 {
		return -1
	}
	return 0
}
"""
POSITIVE = FileLines(ran={6, 7}, missed={8, 9, 11})
UNMEASURED = FileLines(is_measured=False)


def go_test(package, body, *imports):
    imported = "; ".join(f'"{name}"' for name in ("testing", *imports))
    return f"package {package}\n\nimport ({imported})\n\nfunc TestIt(t *testing.T) {{ {body} }}\n"


def function(package):
    return f"package {package}\n\nfunc Work() int {{\n\treturn 1\n}}\n"


@pytest.mark.toolchain
@needs_go
def test_lines_are_measured_in_whichever_test_binary_holds_them(repo):
    not_linked = 'if flag.Lookup("plugin") != nil { t.Fail() }'
    repo.commit(
        {
            "go.work": "go 1.19\nuse (\n.\n./till\n)\n",
            **MODULE,
            "till/go.mod": "module example.com/till\n\ngo 1.19\n",
            "till/till_test.go": go_test("till", "sign.Of(sign.Limit)", "example.com/shop/sign"),
            "plugin/plugin_test.go": go_test("plugin_test", ""),
            "other/other_test.go": go_test("other", not_linked, "flag"),
        }
    )
    plugin = 'package plugin\n\nimport "flag"\n\nfunc init() {\n\tflag.Bool("plugin", false, "")\n}\n'
    repo.write(
        {
            "sign/sign.go": SIGN,
            "sign/names.go": 'package sign\n\nconst Name = "sign"\n',
            "sign/sign_plan9.go": function("sign"),
            "only/only_plan9.go": function("only"),
            "plugin/plugin.go": plugin,
            "unused/unused.go": function("unused"),
            "apart/go.mod": "module example.com/apart\n",
            "apart/apart.go": function("apart"),
        }
    )
    report = run_tests(repo, "go build ./... && go test -count 1 ./... ./till/... -run It", measured=True)
    assert (report.complete, len(report.passes), report.exit_code) == (True, 3, 0), report.output
    assert report.lines == {
        "sign/sign.go": POSITIVE,
        "sign/names.go": FileLines(),
        "sign/sign_plan9.go": UNMEASURED,
        "only/only_plan9.go": UNMEASURED,
        "plugin/plugin.go": FileLines(ran={6}),
    }


@pytest.mark.toolchain
@needs_go
def test_a_proof_holds_only_what_it_imports(repo, ask):
    repo.commit({**MODULE, "sign/sign_test.go": go_test("sign", "Of(1)")})
    repo.write({"sign/sign.go": SIGN, "tax/tax.go": function("tax"), "tax/tax_test.go": go_test("tax", "")})
    command = ask(".go", lambda runner, tree: runner.proof_command("sign/sign_test.go", tree))
    assert run_tests(repo, command, measured=True).lines == {"sign/sign.go": POSITIVE}


@pytest.mark.toolchain
@needs_go
def test_the_projects_own_profile_is_left_as_it_is(repo):
    shared = go_test("till", "tax.Work()", "example.com/shop/tax")
    tests = {"sign/sign_test.go": go_test("sign", "Of(1)"), "till/till_test.go": shared}
    repo.commit({**MODULE, **tests, "sign/old.go": function("sign")})
    repo.write({"sign/sign.go": SIGN, "tax/tax.go": function("tax")})
    command = "go test -covermode atomic -coverprofile=c.out ./... && grep -c 'sign/old.go' c.out"
    report = run_tests(repo, command, measured=True)
    assert (report.exit_code, len(report.passes)) == (0, 2), report.output
    assert report.lines == {"sign/sign.go": POSITIVE, "tax/tax.go": UNMEASURED}


@pytest.mark.toolchain
@needs_go
def test_a_panic_behind_a_pipe_is_recorded_and_its_lost_counts_miss_no_line(repo):
    tests = go_test("sign", "Of(0); First(nil)") + "func TestLater(t *testing.T) { Of(1) }\n"
    repo.commit({**MODULE, "sign_test.go": tests})
    repo.write({"sign.go": SIGN + "\nfunc First(all []int) int {\n\treturn all[0]\n}\n"})
    report = run_tests(repo, "go test | tee log || true", measured=True)
    assert outcomes(report) == {"sign_test.go::TestIt": "failed", "sign_test.go::TestLater": "passed"}
    assert (report.exit_code, report.failures["sign_test.go::TestIt"].frames[-1]) == (0, ("sign.go", 15))
    assert report.lines == {"sign.go": FileLines(ran={6, 7}, is_measured=False)}


@pytest.mark.toolchain
@needs_go
def test_a_program_that_a_test_builds_is_not_said_to_have_never_run(repo):
    body = (
        'run := exec.Command("go", "run", "../app", "x"); '
        'run.Env = []string{"PATH=" + os.Getenv("PATH"), "GOCACHE=" + os.Getenv("GOCACHE"), "GOPATH=/none"}; '
        "if out, err := run.CombinedOutput(); err != nil { t.Fatal(string(out)) }"
    )
    repo.commit({**MODULE, "e2e/app_test.go": go_test("e2e", body, "os", "os/exec")})
    app = 'package main\n\nimport "example.com/shop/sign"\n\nfunc main() {\n\tsign.Of(1)\n}\n'
    repo.write({"app/main.go": app, "idle/main.go": app, "sign/sign.go": SIGN})
    report = run_tests(repo, measured=True)
    assert outcomes(report) == {"e2e/app_test.go::TestIt": "passed"}, report.output
    assert report.lines == {"app/main.go": UNMEASURED, "sign/sign.go": UNMEASURED}


@pytest.mark.toolchain
@needs_go
@pytest.mark.parametrize(
    ("variables", "expected"),
    [('[]string{"CHILD=1"}', None), ('append(os.Environ(), "CHILD=1")', {"sign.go": UNMEASURED})],
)
def test_a_test_that_starts_its_own_binary_passes_and_misses_no_line(repo, variables, expected):
    body = (
        'if os.Getenv("CHILD") != "" { Of(1); os.Exit(0) }; '
        f"child := exec.Command(os.Args[0]); child.Env = {variables}; "
        "if out, _ := child.CombinedOutput(); len(out) > 0 { t.Fatal(string(out)) }"
    )
    repo.commit({**MODULE, "sign_test.go": go_test("sign", body, "os", "os/exec")})
    repo.write({"sign.go": SIGN})
    report = run_tests(repo, measured=True)
    assert (outcomes(report), report.lines) == ({"sign_test.go::TestIt": "passed"}, expected)


@pytest.mark.parametrize(
    ("text", "blocks", "is_whole", "expected"),
    [
        (SIGN, [(5, 6, True), (6, 8, True), (8, 8, False)], True, FileLines(ran={6}, missed={8})),
        (SIGN, [(5, 6, True), (6, 8, False), (8, 8, True)], False, FileLines(ran={6, 8})),
        (SIGN, [(5, 6, False), (5, 6, True)], True, FileLines(ran={6})),
        (SIGN, [(5, 6, True), (8, 8, False)], False, FileLines(ran={6}, is_measured=False)),
        (SIGN, [], False, UNMEASURED),
        ("package sign\n\nconst Limit = 3\n", [], False, FileLines()),
        (SIGN + "//line sign.y:1\n", [(5, 6, False)], True, UNMEASURED),
    ],
)
def test_blocks_become_lines(text, blocks, is_whole, expected):
    blocks = [CoverBlock(*block) for block in blocks]
    assert file_lines(outline("sign.go", text), (3, 6, 8), blocks, is_whole=is_whole) == expected


@settings(derandomize=True, max_examples=50)
@given(
    st.sets(st.builds(CoverBlock, st.integers(0, 999), st.integers(0, 999), st.booleans())),
    st.text("a:.1, \r\n"),
)
def test_a_profile_is_read_among_any_other_text(blocks, noise):
    rows = [f"a.b/c:d.go:{block.first}.2,{block.last}.9 1 {40 if block.has_run else 0}" for block in blocks]
    assert read_profile("\n".join(["mode: count", noise, *rows, noise]))["a.b/c:d.go"] == blocks
