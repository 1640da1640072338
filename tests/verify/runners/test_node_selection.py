import asyncio
import json
import re
import shutil

import pytest

from pdks_verify.languages.javascript.selection import select
from pdks_verify.probes.blame import blame_failures
from pdks_verify.runners.report import RecordedTest
from support.executors import open_executor, outcomes, run_tests
from support.node import install_runners

needs_node = [
    pytest.mark.toolchain,
    pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed"),
]

HEADERS = {
    "node:test": 'const { describe, test } = require("node:test");',
    "jest": "",
    "vitest": 'import { describe, test } from "vitest";',
    "mocha": "const test = it;",
}
SCRIPTS = {
    "node:test": "node --test test/",
    "jest": "jest --coverage nothing --passWithNoTests && jest test/",
    "vitest": "vitest run other && vitest test/",
    "mocha": "mocha",
}
ODD = "a.* (b|c) [$(touch x)] `d` 'e' \"f\" \\ é😀\n::g"
TESTS = f"""
const fail = () => {{ throw new Error("no"); }};
describe("outer", () => {{
  describe("inner", () => {{
    test({json.dumps(ODD)}, fail);
    test("neighbour", fail);
  }});
  test("twice", () => {{}});
  test("twice", fail);
  for (const size of [1, 10]) test(`size ${{size}}`, () => {{}});
  test.skip("skipped", fail);
  test.skip("also skipped", fail);
}});
test("top", () => {{}});
test("not top", fail);
"""
LOUD = 'console.log("un" + "wanted"); test("top", () => {});'


def named(*ids):
    parts = [it.partition("::") for it in ids]
    return tuple(
        RecordedTest(id="".join(it), file=it[0], name=it[2].rpartition("::")[2], outcome="failed")
        for it in parts
    )


def project(repo, framework, files, script=None):
    package = json.dumps({"scripts": {"test": script or SCRIPTS[framework]}})
    files = {path: HEADERS[framework] + text for path, text in files.items()}
    repo.commit({"package.json": package, ".gitignore": "node_modules\n", **files})
    if framework != "node:test":
        install_runners(repo)


def selection_of(repo, *ids):
    repo.commit({"a.test.js": 'describe("outer", () => {});'})
    with open_executor(repo) as executor:
        return select(named(*ids), executor.snapshot.head)


def test_a_suites_title_selects_nothing_but_a_parent_tests_does(repo):
    found = selection_of(repo, "a.test.js::outer::parent::child #2")
    titles = ["outer", "parent", "child", "child #2", "child #3"]
    assert [it for it in titles if re.search(found.own_titles, it)] == ["parent", "child", "child #2"]


def test_a_long_list_or_a_file_that_did_not_load_selects_whole_files(repo):
    for ids in ([f"a.test.js::case {n}" for n in range(5000)], ["a.test.js", "a.test.js::one"]):
        found = selection_of(repo, *ids)
        assert (found.files, found.full_titles, found.own_titles) == (("a.test.js",), "", "")


def test_a_test_of_no_known_file_needs_the_whole_suite(repo):
    assert selection_of(repo, "a.test.js::one", "::two") is None


class TestRuns:
    pytestmark = needs_node

    @pytest.mark.parametrize("framework", HEADERS)
    def test_only_the_selected_tests_run(self, repo, framework):
        project(repo, framework, {"test/a.test.js": TESTS, "test/other.test.js": LOUD})
        expected = {f"outer::inner::{ODD}": "failed", "outer::twice #2": "failed", "top": "passed"}
        expected |= {"outer::size 1": "passed", "outer::skipped": "skipped"}
        report = run_tests(repo, only=named(*(f"test/a.test.js::{it}" for it in expected)))
        expected["outer::twice"] = "passed"
        assert outcomes(report) == {f"test/a.test.js::{it}": expected[it] for it in expected}, report.output
        assert report.complete
        assert "unwanted" not in report.output

    def test_a_subtest_runs_through_its_parent_and_a_shared_test_through_its_user(self, repo):
        files = {
            "test/a.test.js": 'test("parent", (t) => t.test("child", () => {})); require("../shared.js");',
            "shared.js": 'test("shared", () => {}); test("other", () => {});',
        }
        project(repo, "node:test", files)
        report = run_tests(repo, only=named("test/a.test.js::parent::child"))
        assert set(report.passes) == {"test/a.test.js::parent::child", "test/a.test.js::parent"}
        assert outcomes(run_tests(repo, only=named("shared.js::shared"))) == {"shared.js::shared": "passed"}

    def test_mocha_keeps_the_set_up_of_other_files(self, repo):
        files = {
            "test/a.js": 'test("ready", () => hooked.length + defined.length);',
            "test/b.js": '\nbefore(() => { global.hooked = ""; });\ntest("other", () => {});',
            "test/c.js": 'global.defined = "";',
        }
        project(repo, "mocha", files)
        assert outcomes(run_tests(repo, only=named("test/a.js::ready"))) == {"test/a.js::ready": "passed"}

    def test_a_linter_is_left_out_and_another_framework_is_noticed(self, repo):
        script = "node node_modules/eslint/bin/eslint.js && node --test test/ && node node_modules/ava/cli.js"
        project(repo, "node:test", {"test/a.test.js": 'test("one", () => {});'}, script)
        linter = 'console.log("lin" + "ted"); process.exitCode = 1;'
        repo.write({"node_modules/eslint/bin/eslint.js": linter, "node_modules/ava/cli.js": ""})
        report = run_tests(repo, only=named("test/a.test.js::one"))
        assert (report.exit_code, len(report.passes), report.runs_whole) == (0, 1, True)
        assert "linted" not in report.output

    def test_a_test_that_fails_only_after_another_is_blamed(self, repo):
        tests = """const cart = require("../cart.js");
            test("first", () => { cart.add(); });
            test("second", () => require("assert").equal(cart.add(), 1));"""
        project(repo, "node:test", {"test/a.test.js": tests, "cart.js": "exports.add = () => 1;"})
        repo.write({"cart.js": "let count = 0; exports.add = () => ++count;"})

        async def blame(executor):
            suite = executor.suite("node --test test/")
            failures = list((await executor.test_head(suite)).failures.values())
            return await blame_failures(executor, suite, executor.snapshot.head, failures, repeats=1)

        with open_executor(repo) as executor:
            found = asyncio.run(blame(executor))
        assert ([test.name for test in found.new], found.flaky) == (["second"], [])
