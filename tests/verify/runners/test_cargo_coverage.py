import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdks_verify.languages.rust.lines import read_lcov
from pdks_verify.languages.rust.runner import CargoRunner
from pdks_verify.runners.report import FileLines
from pdks_verify.runners.runner import Finished
from pdks_verify.sandbox.job import Ending, JobResult
from support.executors import open_executor, outcomes, run_tests

needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="Cargo is not installed")

UNMEASURED = FileLines(is_measured=False)
MANIFEST = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
LIBRARY = """\
pub mod limits;
#[cfg(target_os = "haiku")]
mod haiku;

/// ```
/// assert_eq!(shop::same(2), 2);
/// ```
pub fn same<T>(value: T) -> T {
    value
}

/// ```
/// assert!(true);
/// ```
pub fn never() -> i32 { 7 }

pub fn sign(number: i32) -> i32 {
    if number > 0 {
        return 1;
    }
    0
}
"""
FUNCTION = "pub fn work() -> i32 {\n    1\n}\n"
PROGRAM_TEST = """
    #[test]
    fn runs() { assert!(std::process::Command::new(env!("CARGO_BIN_EXE_shop")).status().unwrap().success()); }
    #[test]
    fn fails() { panic!() }
"""


def printed(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def has_llvm_tools():
    major = re.search(r"LLVM version: (\d+)", printed("rustc", "-vV"))[1]
    own = Path(printed("rustc", "--print", "target-libdir").strip()).parent / "bin/llvm-cov"
    tools = filter(None, map(shutil.which, (own, f"llvm-cov-{major}", "llvm-cov")))
    return any(f"LLVM version {major}." in printed(tool, "--version") for tool in tools)


@pytest.mark.toolchain
@needs_cargo
def test_lines_are_measured_if_the_tools_match_and_a_failure_behind_a_pipe_is_recorded(repo):
    repo.commit({"Cargo.toml": MANIFEST, "tests/program.rs": PROGRAM_TEST})
    repo.write(
        {
            "src/lib.rs": LIBRARY,
            "src/main.rs": "fn main() {\n    shop::sign(1);\n}\n",
            "src/limits.rs": "pub const MOST: i32 = 3;\n",
            "src/haiku.rs": FUNCTION,
            "src/undeclared.rs": FUNCTION,
        }
    )
    report = run_tests(repo, "cargo test | tee log || true; ! ls *.profraw", measured=True)
    assert (report.complete, report.exit_code) == (True, 0), report.output
    assert outcomes(report) == {
        "tests/program.rs::runs": "passed",
        "tests/program.rs::fails": "failed",
        "src/lib.rs::same (example 1)": "passed",
        "src/lib.rs::never (example 1)": "passed",
    }
    measured = {
        "src/lib.rs": FileLines(ran={9, 18, 19}, missed={15, 21}),
        "src/main.rs": FileLines(ran={2}),
        "src/limits.rs": FileLines(),
        "src/haiku.rs": UNMEASURED,
    }
    assert report.lines == (measured if has_llvm_tools() else None)


BUILT = '{"reason":"build-finished","success":true}\n'
RECORD = {
    "output": BUILT,
    "measured": "measured\n",
    "sources": "/p/my shop\n src/lib.rs\n /p/my\\ shop/src/lib.rs\n /elsewhere/lib.rs\n",
    "lines": "SF:/p/my shop/src/lib.rs\nDA:9,0\nDA:18,4\nDA:21,0\nend_of_record\n",
}
EXAMPLE_RAN = BUILT + "test src/lib.rs - same (line 5) ... ok\n"
KILLED = BUILT + "  process didn't exit successfully: `shop` (signal: 6, SIGABRT: process abort signal)\n"


@pytest.mark.parametrize(
    ("record", "wanted", "expected"),
    [
        ({}, ("lib.rs", 1, 9, 18), FileLines(ran={18}, missed={9})),
        ({}, ("lib.rs", 1), FileLines()),
        ({}, ("lib.rs", 15), UNMEASURED),
        ({"output": EXAMPLE_RAN}, ("lib.rs", 9), UNMEASURED),
        ({"output": EXAMPLE_RAN}, ("lib.rs", 18), FileLines(ran={18})),
        ({"output": KILLED}, ("lib.rs", 9), UNMEASURED),
        (
            {"output": EXAMPLE_RAN, "doc-tests": "x", "example-a": "SF:my shop/src/lib.rs\nDA:1,0\nDA:9,1\n"},
            ("lib.rs", 1, 9, 21),
            FileLines(ran={9}, missed={21}),
        ),
        ({"sources": RECORD["sources"] + " tests/server.rs\n"}, ("lib.rs", 9), UNMEASURED),
        ({}, ("haiku.rs", 2), UNMEASURED),
        ({}, ("haiku/inner.rs", 2), UNMEASURED),
        ({}, ("bin/needs_a_feature.rs", 2), UNMEASURED),
        ({}, ("undeclared.rs", 2), None),
    ],
)
def test_what_a_record_shows(repo, tmp_path, record, wanted, expected):
    path = f"my shop/src/{wanted[0]}"
    repo.write({"my shop/tests/server.rs": 'fn a() { start(env!("CARGO_BIN_EXE_shop")).kill(); }'})
    repo.commit({path: FUNCTION, "my shop/Cargo.toml": MANIFEST, "my shop/src/lib.rs": LIBRARY})
    folder = tmp_path / "results/cargo-1"
    folder.mkdir(parents=True)
    for name, text in (RECORD | record).items():
        (folder / name).write_text(text)
    with open_executor(repo) as executor:
        finished = Finished(JobResult(Ending.EXITED), folder.parent, Path("/p"), executor.snapshot.head)
        assert CargoRunner(None).read_lines(finished, {path: wanted[1:]}).get(path) == expected


@settings(derandomize=True, max_examples=50)
@given(st.dictionaries(st.integers(1, 9999), st.integers(0, 2**64), min_size=1), st.text("SFDA:1,\r\n"))
def test_lcov_is_read_among_any_other_text(counts, noise):
    rows = [f"DA:{line},{count}" for line, count in counts.items()]
    lines = read_lcov("\n".join([noise, "SF:/a b.rs", *rows, "BRDA:1,0,0,1", "end_of_record"]))["/a b.rs"]
    assert lines.ran == {line for line, count in counts.items() if count}
    assert lines.missed == counts.keys() - lines.ran
