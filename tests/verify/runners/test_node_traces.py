import asyncio
import json
import shutil

import pytest

from pdks_verify.trial.locate_failure import edits_run_by
from pdks_verify.trial.proof_runner import ProofRunner
from support.command import only_finding, verify
from support.executors import open_executor
from support.node import install_runners

pytestmark = [
    pytest.mark.toolchain,
    pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed"),
    pytest.mark.usefixtures("sandbox"),
]

SHOP = """\
const { rate } = require("./rates.json");
const FREE_FROM = 50;
function total(prices) {
  for (const [index, price] of prices.entries()) {
    if (index < 0) return price;
  }
  return prices.length;
}
function fee(amount) {
  if (amount >= FREE_FROM) return 0;
  return rate;
}
function old() {
  return 1;
}
function label({ name } = {}) {
  return String(name);
}
module.exports = { total, fee, old, label };
"""
STRICT = SHOP.replace(">= FREE", "> FREE")
BOTH = STRICT.replace("prices.length", "prices.length + 0")
ASSERTS = 'const same = require("assert").strictEqual, fs = require("fs"), shop = require("../shop.js");\n'
NODE_TEST = 'const { test } = require("node:test");'
FRAMEWORKS = {
    "node:test": ("node --test", NODE_TEST + ASSERTS),
    "jest": ("jest", ASSERTS),
    "mocha": ("mocha", "const test = it;" + ASSERTS),
    "vitest": (
        "vitest",
        'import { test } from "vitest"; import { strictEqual as same } from "assert";'
        'import fs from "fs"; import * as shop from "../shop.js";\n',
    ),
}
PROOF = "test/proof.test.js"


def project(repo, base, head, script="node --test"):
    package = json.dumps({"scripts": {"test": script}})
    repo.commit(
        {"package.json": package, ".gitignore": "node_modules\n", "rates.json": '{"rate": 5}', **base}
    )
    if not script.startswith("node"):
        install_runners(repo)
    repo.write(head)


def trace(repo, proof):
    with open_executor(repo) as executor:
        report = asyncio.run(ProofRunner.set_up(executor, PROOF, proof).run(executor.snapshot.head))
    assert report.passes, report.output
    return report.trace


def line_of(text, start):
    return next(n for n, line in enumerate(text.splitlines(), 1) if line.strip().startswith(start))


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_trace_has_the_functions_that_ran_and_the_files_that_were_used(repo, framework):
    script, header = FRAMEWORKS[framework]
    sides = [SHOP, STRICT]
    if framework == "vitest":
        sides = [
            it.replace("module.exports =", "export").replace(
                "const { rate } = require(", "import { rate } from "
            )
            for it in sides
        ]
        sides = [it.replace('.json")', '.json"') for it in sides]
    idle = "exports.idle = function () {\n  return 1;\n};\n"
    project(repo, {"shop.js": sides[0]}, {"shop.js": sides[1], "idle.js": idle}, script)
    body = """test("uses", () => {
        same(shop.total([]), 0);
        if (shop.missing) {
          same(shop.fee(50), 0);
        }
        fs.readFileSync("shop.js");
        fs.writeFileSync("notes.txt", "");
    });"""
    found = trace(repo, header + body)
    assert found.watched == {"shop.js", "idle.js", PROOF}
    assert (found.lines["shop.js"], "idle.js" in found.lines) == (set(range(3, 9)), False)
    assert set(range(1, 10)) - found.lines[PROOF] == {5}
    assert (found.source_read, found.written) == ({"shop.js"}, {"notes.txt"})
    assert "rates.json" in found.data_read


@pytest.mark.parametrize(("options", "is_seen"), [("--sourcemap --minify", True), ("", False)])
def test_a_bundle_is_followed_through_its_map_and_else_proves_nothing(repo, options, is_seen):
    build = f"esbuild shop.js --bundle --format=cjs --outdir=dist {options}"
    package = json.dumps({"scripts": {"build": build, "test": "npm run build && node --test"}})
    project(repo, {"shop.js": SHOP, "package.json": package}, {"shop.js": STRICT}, "esbuild")
    found = trace(repo, NODE_TEST + 'test("uses", () => require("../dist/shop.js").fee(1));')
    assert found.would_show("shop.js") is is_seen
    assert found.lines.get("shop.js") == (set(range(9, 13)) if is_seen else None)


def test_a_proof_that_runs_the_type_checker_is_not_held_to_running_code(repo):
    source = "export const fee = (amount: %s) => 5;\n"
    project(repo, {"shop.ts": source % "number"}, {"shop.ts": source % "string"}, "tsc && node --test")
    check = 'const ts = require("typescript"); ts.sys.readFile("shop.ts"); fs.readFileSync("shop.ts");'
    repo.write({"package.json": json.dumps({"scripts": {"test": "node --test"}})})
    found = trace(repo, f'{NODE_TEST} const fs = require("fs"); test("compiles", () => {{ {check} }});')
    assert (found.would_show("shop.ts"), found.source_read) == (False, set())


def judge(repo, head, accused, body, path="shop.js"):
    project(repo, {"shop.js": SHOP}, head)
    proof = {"path": PROOF, "content": f'{NODE_TEST}{ASSERTS}test("holds", async () => {{\n{body}\n}});\n'}
    claim = {"title": "It is wrong", "path": path, "line": line_of(head[path], accused), "proof": proof}
    verdict = verify(
        repo, "--same-behaviour", claims=[claim], config={"checks": [{"id": "none", "run": "true"}]}
    )
    return only_finding(verdict)


CHILD = """const code = 'console.log(require("./shop.js").fee(50))';
same(String(require("child_process").execFileSync(process.execPath, ["-e", code], { env: {} })), "0\\n");"""
WORKER = """const { Worker, workerData } = require("worker_threads");
const code = 'require("worker_threads").parentPort.postMessage(require("./shop.js").fee(50))';
const worker = new Worker(code, { eval: true, env: {}, execArgv: [] });
same(await new Promise((done) => worker.once("message", done)), 0);"""
HANDLER = 'try {\n  same(shop.fee(50), 0);\n} catch {\n  same("it threw", "");\n}'
TRUE_PROOFS = {
    "child process": ({"shop.js": STRICT}, "if (amount", CHILD),
    "worker": ({"shop.js": STRICT}, "if (amount", WORKER),
    "handler": ({"shop.js": STRICT}, "if (amount", HANDLER),
    "constant": ({"shop.js": SHOP.replace("= 50", "= 51")}, "const FREE", "same(shop.fee(50), 0);"),
    "parameter": (
        {"shop.js": SHOP.replace(" = {})", ")")},
        "function label",
        'require("assert").doesNotThrow(() => shop.label());',
    ),
    "export": (
        {"shop.js": SHOP.replace(" old,", "")},
        "return 1",
        'require("assert").notStrictEqual(shop.old, undefined);',
    ),
    "data": ({"rates.json": '{"rate": 6}'}, "{", "same(shop.fee(1), 5);", "rates.json"),
}


@pytest.mark.parametrize("case", TRUE_PROOFS)
def test_a_true_proof_holds_whatever_the_trace_saw(repo, case):
    finding = judge(repo, *TRUE_PROOFS[case])
    assert finding["status"] == "proven", finding["reason"]


def test_a_claim_about_a_removed_function_may_point_at_the_next_one(repo):
    gone = SHOP.replace("function old() {\n  return 1;\n}\n", "").replace(" old,", "")
    finding = judge(repo, {"shop.js": gone}, "function label", "same(Boolean(shop.old), true);")
    assert finding["status"] != "rebutted", finding["reason"]


@pytest.mark.parametrize(
    ("accused", "body", "reason"),
    [
        ("return prices", "same(shop.fee(50), 0);", "never runs the code it accuses (total)"),
        (
            "if (amount",
            'same(String(shop.fee).includes(">="), true);',
            "never runs the code it accuses (fee)",
        ),
        (
            "if (amount",
            'const file = "shop.js"; shop.fee(1);\nsame(fs.readFileSync(file).includes(">="), true);',
            "it reads shop.js instead of testing behaviour",
        ),
        ("if (amount", "if (shop.fee(50)) {\n  same(1, 2);\n}", "on base it never reaches line 4"),
    ],
    ids=["other function", "function's text", "file's text", "other path"],
)
def test_a_false_proof_is_refused(repo, accused, body, reason):
    finding = judge(repo, {"shop.js": BOTH}, accused, body)
    assert (finding["status"], reason in finding["reason"]) == ("rebutted", True), finding["reason"]


def test_a_failure_is_placed_at_the_edit_that_its_test_runs(repo):
    tests = """const charge = (amount) => shop[["f", "ee"].join("")](amount);
        test("counts", () => same(shop.total([]), 0));
        test("is free", () => same(charge(50), 0));"""
    project(repo, {"shop.js": SHOP, "test/a.test.js": NODE_TEST + ASSERTS + tests}, {"shop.js": BOTH})

    async def edits(executor):
        suite = executor.suite("node --test")
        [failure] = (await executor.test_head(suite)).failures.values()
        return await edits_run_by(executor, suite, executor.snapshot.head, failure)

    with open_executor(repo) as executor:
        assert [edit.hunk.new_start for edit in asyncio.run(edits(executor))] == [line_of(BOTH, "if (amount")]
