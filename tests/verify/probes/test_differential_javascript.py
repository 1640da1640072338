"""What the differential probe finds in JavaScript and TypeScript, under each runner."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from pdks_verify import runners
from support.command import claimed, verify
from support.node import install_runners
from support.searches import AMPLE_BUDGET, bound_searches

pytestmark = [pytest.mark.toolchain, pytest.mark.usefixtures("sandbox")]

PAGE = Path(__file__).parents[3] / "docs/differential-javascript.md"


@pytest.fixture(autouse=True)
def _short_searches(monkeypatch):
    bound_searches(monkeypatch, 250)


def compare(repo, files, path, edit, *flags, message="Work"):
    assert edit[0] in files[path]
    repo.branch({".gitignore": "node_modules\n", **files}, {path: files[path].replace(*edit)}, message)
    return verify(repo, *flags, probes=["differential"], config=AMPLE_BUDGET)


def package(script, **more):
    return {"package.json": json.dumps({"name": "shop", "scripts": {"test": script}, **more})}


def plain(source, test):
    start = 'const { test } = require("node:test");\nconst shop = require("../shop.js");\n'
    return {**package("node --test"), "shop.js": source, "test/shop.test.js": f"{start}{test}\n"}


def test_the_documented_boundary_is_found_from_a_table_under_vitest(repo):
    files = {
        **package("vitest run", type="module", main="dist/index.js"),
        "vitest.config.js": 'export default { resolve: { alias: { "~": `${process.cwd()}/src` } } };',
        "src/index.ts": 'export { fee } from "~/fees";\n',
        "src/fees.ts": "export const fee = (total) => (total >= 50 ? 0 : 5);\n",
        "test/fees.test.ts": 'import { expect, test } from "vitest";\nimport { fee } from "../src";\n'
        'test.each([[10, 5], [80, 0]])("%d", (total, due) => expect(fee(total)).toBe(due));\n',
    }
    install_runners(repo)
    (finding,) = claimed(compare(repo, files, "src/fees.ts", (">=", ">")))
    assert finding["status"] == "changed"
    assert f"changed  {finding['title']}\n" in PAGE.read_text()
    assert f"```ts\n{finding['proof']['content']}```" in PAGE.read_text()


def test_a_refactor_that_alters_a_recorded_argument_is_blocked_under_jest(repo):
    files = {
        **package("jest", jest={"globals": {"LEAST": 1}}),
        "shop.js": "exports.cheapest = (prices) => [...prices].splice(LEAST, 1)[0];\n",
        "shop.test.js": 'const { cheapest } = require("./shop");\n'
        'test.each([[[2, 1]]])("%j", (prices) => { expect(cheapest(prices)).toBe(1); });\n',
    }
    install_runners(repo)
    verdict = compare(repo, files, "shop.js", ("[...prices]", "prices"), "--same-behaviour")
    assert verdict["verdict"] == "refuted"
    assert "expect(input).toContain(1);" in claimed(verdict)[0]["proof"]["content"]


def test_an_endless_loop_is_found_and_does_not_stop_the_search(repo):
    source = "exports.halve = (n) => {\n  while (n > 0 && n % 2 === 0) n /= 2;\n  return n;\n};\n"
    files = plain(source, 'test("halves", () => { shop.halve(1); });')
    (finding,) = claimed(compare(repo, files, "shop.js", ("n > 0", "n >= 0")))
    assert re.fullmatch(r".*halve\(0\): 0 → never returns", finding["title"])


def test_a_promise_is_compared_but_the_clock_and_chance_are_not(repo):
    source = """exports.order = async () => {
      const made = { at: Date.now(), id: Math.random() };
      return made;
    };
    exports.stock = async () => new Map([["a", 0]]);
    """
    files = plain(source, 'test("a", async () => { await shop.order(); });\ntest("b", () => shop.stock());')
    edited = source.replace("const made", "Date.now(); Math.random(); const made").replace("0]]", "-0]]")
    (finding,) = claimed(compare(repo, files, "shop.js", (source, edited)))
    assert 'assert.deepEqual(await shop.stock(), new Map([["a", 0]]));' in finding["proof"]["content"]


def test_the_example_of_an_expected_difference_is_far_from_the_changes_own_test(repo):
    source = "exports.path = (url) => url;\n"
    old = 'test("web", () => { shop.path("https://shop/cart"); });'
    files = plain(source, old)
    new = plain(
        source.replace("=> url", '=> url.replace("/~", "")'),
        f'{old}\ntest("own", () => {{ shop.path("file/~me"); }});',
    )
    repo.branch(files, new, "Work")
    findings = claimed(verify(repo, probes=["differential"], config=AMPLE_BUDGET))
    (title,) = (it["title"] for it in findings if it["title"].startswith("Expected from its own tests"))
    assert "/~" in title
    assert "file" not in title


def test_code_that_cannot_be_loaded_is_not_reached_and_no_gap(repo):
    source = (
        'if (!process.env.NODE_TEST_CONTEXT) throw new Error("no set-up");\nexports.fee = (n) => n + 1;\n'
    )
    verdict = compare(
        repo, plain(source, 'test("a", () => { shop.fee(1); });'), "shop.js", ("n + 1", "1 + n")
    )
    (probe,) = (it for it in verdict["coverage"]["probes"] if it["name"] == "differential")
    assert probe["not_reached"] == ["fee (it could not be loaded: no set-up)"]
    assert (verdict["verdict"], verdict["gaps"]) == ("attested", [])


def test_a_refactors_promise_covers_the_codes_own_boundary(repo):
    source = "const FREE = 50;\nexports.fee = (total) => (total >= FREE ? 0 : 5);\n"
    files = plain(source, 'test("a", () => { shop.fee(10); });')
    verdict = compare(repo, files, "shop.js", (">=", ">"), message="refactor: tidy the fee")
    assert verdict["verdict"] == "refuted"
    assert claimed(verdict)[0]["title"] == "shop.fee(50): 0 → 5"


def test_code_loads_with_set_up_files_aliases_and_a_function_from_a_table(repo):
    files = {
        **package(
            "jest",
            jest={"setupFiles": ["<rootDir>/setup.js"], "moduleNameMapper": {"^@/(.*)": "<rootDir>/src/$1"}},
        ),
        "setup.js": "globalThis.DELAY = 300;\n",
        "src/wait.js": "exports.wait = () => new Promise((resolve) => setTimeout(resolve, DELAY));\n",
        "src/shop.js": 'const { wait } = require("@/wait");\n'
        "exports.first = async (items) => wait().then(() => items[0] ?? null);\n",
        "shop.test.js": 'const { first: head } = require("./src/shop");\n'
        'test.each([head])("first", async (pick) => { expect(await pick([1])).toBe(1); });\n',
    }
    install_runners(repo)
    finding = claimed(compare(repo, files, "src/shop.js", (" ?? null", "")))[0]
    assert finding["title"] == "first via await head([]): null → undefined"


def test_a_script_that_damages_a_built_in_does_not_spoil_the_next(repo):
    source = "exports.wipe = () => delete Object.keys;\nexports.count = (it) => Object.keys(it).length;\n"
    files = plain(
        source, 'test("a", () => { shop.count({ a: 1 }); });\ntest.skip("b", () => { shop.wipe(); });'
    )
    finding = claimed(compare(repo, files, "shop.js", (".length", ".length || 1")))[0]
    assert finding["title"] == "shop.count({}): 0 → 1"


def test_commonjs_that_loads_only_once_is_compared_under_vitest(repo):
    files = {
        **package("vitest run"),
        "shop.js": 'exports.fee = (n) => n || 5;\nObject.defineProperty(global, "once", { value: {} });\n',
        "shop.test.js": 'import { test } from "vitest";\nimport { fee } from "./shop.js";\n'
        'test("a", () => { fee(1); });\n',
    }
    install_runners(repo)
    assert claimed(compare(repo, files, "shop.js", ("||", "??")))[0]["title"] == "fee(0): 5 → 0"


def test_a_tables_falsy_member_is_tried_with_the_seeds(repo, monkeypatch):
    bound_searches(monkeypatch, 1)
    source = "const DAYS = { mon: 1, sun: 0 };\n"
    source += "exports.day = (text) => DAYS[text.slice(3).toLowerCase()] ?? -1;\n"
    files = plain(source, 'test("a", () => { shop.day("on MON"); });')
    assert claimed(compare(repo, files, "shop.js", ("??", "||")))[0]["title"] == 'shop.day("on SUN"): 0 → -1'


def test_recording_has_ts_jest_compile_each_file_alone(tmp_path):
    config = tmp_path / "ts-jest/dist/legacy/config/config-set.js"
    config.parent.mkdir(parents=True)
    config.write_text("exports.ConfigSet = class { constructor() { this.isolatedModules = false; } };")
    notes = Path(runners.__file__).with_name("inside") / "pdks_search_notes.cjs"
    code = f"new (require({json.dumps(str(config))}).ConfigSet)().isolatedModules"
    assert subprocess.check_output(["node", "-r", notes, "-p", code], text=True) == "true\n"
