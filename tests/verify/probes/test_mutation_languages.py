"""The mutation probe beyond Python: what a run says of a mutant, which tests run, and real toolchains."""

import json
import shutil
from types import SimpleNamespace

import pytest

from pdks_verify.execution.executor import Suite
from pdks_verify.languages.go.mutation import GoPlanner
from pdks_verify.languages.javascript.mutation import JavaScriptPlanner
from pdks_verify.languages.rust.mutation import RustPlanner
from pdks_verify.mutation.fates import Fate, fate_in
from pdks_verify.mutation.plan import BatchOfTests
from pdks_verify.runners.report import RecordedTest, Report
from pdks_verify.sandbox.job import Ending
from support import junit_projects
from support.command import claimed, verify
from support.executors import open_executor


def result(file, outcome="passed", name="t"):
    return RecordedTest(id=f"{file}::{name}" if name else file, file=file, name=name, outcome=outcome)


def report(*tests, **fields):
    return Report(**{"tests": tests, "complete": True, "exit_code": 0, **fields})


A, B = result("a"), result("b")


@pytest.mark.parametrize(
    ("run", "fate"),
    [
        (report(A, B), Fate.SURVIVED),
        (report(A, B, exit_code=1, failed_linters=("prettier",)), Fate.SURVIVED),
        (report(A, result("b", "failed"), exit_code=1), Fate.FAILED),
        (report(ending=Ending.TIMEOUT), Fate.STOPPED),
        (report(A, result("b", "failed", name=""), exit_code=1), Fate.UNUSABLE),
        (report(A, B, exit_code=2, failed_linters=("tsc",)), Fate.UNUSABLE),
        (report(complete=False, exit_code=1), Fate.UNUSABLE),
        (report(A), Fate.UNUSABLE),
    ],
)
def test_an_edit_that_does_not_build_is_neither_killed_nor_a_survivor(run, fate):
    assert fate_in(run, BatchOfTests(None, report(A, B))) is fate


def covering(repo, planner, command, files, path):
    """The parts chosen of a suite that has one test in each file named as a test."""
    repo.branch({"README.md": ""}, files)
    with open_executor(repo) as executor:
        whole = BatchOfTests(
            Suite(command, SimpleNamespace(selects=True)),
            report(*(result(it) for it in files if "test" in it)),
        )
        return planner(SimpleNamespace(context=executor), "").covering(whole, path)


def test_go_runs_the_package_and_then_all_that_lead_to_it(repo):
    imports = {"a": "", "b": "a", "c": "b", "d": "ab", "ab": ""}
    files = {f"m/{name}/x.go": f'package x\nimport "e.com/m/{used}"\n' for name, used in imports.items()}
    files |= {f"m/{name}/x_test.go": "package x\n" for name in "acd"} | {"m/go.mod": "module e.com/m\n"}
    batches = covering(repo, GoPlanner, "cd ./m && go test -race ./...", files, "m/a/x.go")
    assert [it.suite.command for it in batches] == [f"cd ./m && go test -race ./{it}" for it in "ac"]


def test_rust_runs_the_crate_and_its_dependents(repo):
    files = {f"{name}/Cargo.toml": f'[package]\nname = "{name}"\n' for name in "abc"}
    files["b/Cargo.toml"] += '[dependencies]\na = { path = "../a" }\n'
    files |= {f"{name}/tests/t.rs": "" for name in "abc"}
    (batch,) = covering(repo, RustPlanner, "cargo test --workspace", files, "a/src/lib.rs")
    assert batch.suite.command == "cargo test -p a -p b"


def test_javascript_runs_the_files_whose_imports_lead_there(repo):
    files = {"a.ts": "", "b.ts": 'import "./a"', "b.test.ts": 'import "./b.js"', "c.test.ts": ""}
    (batch,) = covering(repo, JavaScriptPlanner, "vitest", files, "a.ts")
    assert [test.file for test in batch.only] == ["b.test.ts"]


def mutated(repo, program, base, head, config=None):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    verdict = verify(repo.branch(base, head), probes=["mutation"], config=config)
    (row,) = (it for it in verdict["coverage"]["probes"] if it["name"] == "mutation")
    return claimed(verdict), row


GO = """\
package shop

func Fee(total int) int {
	if total >= 50 {
		return 0
	}
	return 5
}
"""
GO_TEST = 'package shop\nimport "testing"\nfunc TestFee(t *testing.T) { if Fee(10) != 5 { t.Fail() } }\n'


@pytest.mark.toolchain
def test_only_lines_that_the_suite_ran_are_mutated(repo, monkeypatch):
    monkeypatch.setenv("GOFLAGS", "-vet=off")
    head = {"shop.go": GO, "shop_test.go": GO_TEST}
    (finding,), row = mutated(repo, "go", {"go.mod": "module shop\n\ngo 1.19\n"}, head)
    assert (finding["status"], finding["path"], finding["line"]) == ("open", "shop.go", 4)
    assert finding["title"].endswith("`if total >= 50 {` → `if total > 50 {`")
    assert finding["explanation"].endswith("1 test passed. The suite runs the line.")
    assert row["did"] == "tried 2 mutants, of which 1 survived"
    assert row["not_reached"] == ["shop.go:5 (no passing test was seen to run it)"]


@pytest.mark.toolchain
@pytest.mark.parametrize(("loaded", "survivors"), [("./shop.js", 1), ("./dist/shop.js", 0)])
def test_tests_that_run_a_committed_build_let_no_mutant_survive(repo, loaded, survivors):
    source = "exports.gift = (total) => total >= 100;\n"
    test = f'require("node:test")("gift", () => require("assert")(require("{loaded}").gift(200)));\n'
    base = {"package.json": json.dumps({"scripts": {"test": "node --test"}})}
    base["dist/shop.js"] = source.replace("100", "90")
    head = {"shop.js": source, "shop.test.js": test}
    findings, row = mutated(repo, "node", base, head)
    assert [it["path"] for it in findings] == ["shop.js"] * survivors
    assert any("shop.js:1 (no test fails even if" in it for it in row["not_reached"]) != survivors


@pytest.mark.toolchain
def test_where_lines_are_not_measured_an_error_at_the_line_must_fail_a_test(repo):
    sample = junit_projects.RSPEC
    base = {**sample.files, "spec/shop_spec.rb": junit_projects.RUBY_TESTS.replace("(50)", "(60)")}
    head = {sample.source: junit_projects.RUBY.replace("total", "sum")}
    (finding,), row = mutated(repo, "rspec", base, head, {"checks": [sample.check]})
    assert "sum > 50" in finding["title"]
    assert finding["explanation"].endswith("2 tests passed. An error raised there does fail a test.")
    assert [it.partition(" ")[0] for it in row["not_reached"]] == ["lib/shop.rb:8"]
