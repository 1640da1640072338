"""What measuring the changed lines adds to a suite's time, against the same suite in the same run.

With no argument it makes a small project in each language, whose tests spend their time in the changed code.
Given the paths of clones, it measures the change that `pdks verify` would see in each.
"""

import asyncio
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import use_own_tools
from pdks_verify.execution.checks import project_checks
from support.executors import open_executor
from support.repos import Repo

REPEATS, TESTS = 5, 100
PYTHON = """\
def words(text):
    counts = {}
    for word in text.split():
        key = word.strip(".,").lower()
        counts[key] = counts.get(key, 0) + 1
    return sorted(counts.items())
"""
PYTHON_TESTS = f"""\
import pytest, text
@pytest.mark.parametrize("n", range({TESTS}))
def test_words(n):
    assert text.words("One, two. " * 40_000)
"""
NODE = """\
exports.words = (text) => {
  const counts = new Map();
  for (const word of text.split(" ")) {
    const key = word.replace(/[.,]/, "").toLowerCase();
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return [...counts].sort();
};
"""
NODE_TESTS = f"""\
const test = require("node:test"), assert = require("node:assert"), {{ words }} = require("./text.js");
for (let n = 0; n < {TESTS}; n++) test(`words ${{n}}`, () => assert.ok(words("One, two. ".repeat(80000))));
"""
GO = """\
package text
import "strings"
func Words(text string) map[string]int {
\tcounts := map[string]int{}
\tfor _, word := range strings.Fields(text) {
\t\tcounts[strings.ToLower(strings.Trim(word, ".,"))]++
\t}
\treturn counts
}
"""
GO_TESTS = f"""\
package text
import ("strings"; "testing")
func TestWords(t *testing.T) {{
\tfor n := 0; n < {TESTS}; n++ {{
\t\tif len(Words(strings.Repeat("One, two. ", 80000))) != 2 {{ t.Fail() }}
\t}}
}}
"""
PROJECTS = {
    "python": ("text.py", PYTHON, {"test_text.py": PYTHON_TESTS}),
    "node": ("text.js", NODE, {"text.test.js": NODE_TESTS}),
    "go": ("text.go", GO, {"text_test.go": GO_TESTS, "go.mod": "module example.com/text\n"}),
}


async def compare(executor, name):
    for check in project_checks(executor):
        seconds, ran = {False: [], True: []}, 0
        for repeat in range(REPEATS):
            for measured, times in seconds.items():
                started = time.perf_counter()
                report = await executor.test(
                    check.suite, executor.snapshot.head, repeat=repeat, measured=measured
                )
                times.append(time.perf_counter() - started)
                assert report.passes, report.output
            ran = sum(len(lines.ran) for lines in (report.lines or {}).values())
        assert ran, f"No changed line of {name} was measured."
        plain, measuring = map(statistics.median, seconds.values())
        print(
            f"{name}, `{check.suite.command}`: {plain:.2f} s, {measuring / plain:.2f}x measuring {ran} lines"
        )


def measure(repo, name):
    with open_executor(repo) as executor:
        asyncio.run(compare(executor, name))


def main(clones):
    use_own_tools()
    for clone in clones:
        measure(Repo(Path(clone).resolve(), create=False), clone)
    for name, (path, code, others) in () if clones else PROJECTS.items():
        if shutil.which(name):
            with tempfile.TemporaryDirectory() as folder:
                base = {**others, path: "\n"}
                measure(Repo(folder).branch(base, {path: code}), name)


if __name__ == "__main__":
    main(sys.argv[1:])
