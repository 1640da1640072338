import os
import shutil
import subprocess
import tomllib

import pytest

from pdks_verify.languages.rust.runner import CargoRunner
from pdks_verify.languages.rust.toolchain import source_settings
from support.executors import outcomes, run_tests
from support.repos import Repo

needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="Cargo is not installed")

LIBRARY = """
    pub mod price;

    /// ```
    /// assert_eq!(shop::double(2), 4);
    /// ```
    pub fn double(number: i32) -> i32 { number * 2 }

    #[cfg(test)]
    mod tests {
        #[test] fn passes() { println!("test fake ... ok"); }
        #[test] fn fails() { assert_eq!(vec![1, 2], vec![2, 1]); }
        #[test] #[ignore = "later"] fn ignored() {}
        #[test] #[should_panic] fn panics() { panic!() }
    }
"""
PRICE = "pub fn first(prices: &[i32]) -> i32 {\n    prices[0]\n}\n#[cfg(test)]\nmod tests;\n"


def package(name, rest=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{rest}'


WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
    "crates/shop/Cargo.toml": package("shop"),
    "crates/shop/src/lib.rs": LIBRARY,
    "crates/shop/src/price.rs": PRICE,
    "crates/shop/src/price/tests.rs": "#[test]\nfn empty() {\n    super::first(&[]);\n}\n",
    "crates/till/Cargo.toml": package("till", '[dependencies]\nshop = { path = "../shop" }\n'),
    "crates/till/src/lib.rs": "#[test]\nfn adds() {}\n",
}


@pytest.mark.toolchain
@needs_cargo
def test_no_failure_hides_another(repo):
    repo.commit({**WORKSPACE, "crates/shop/tests/broken.rs": "#[test]\nfn calls() { shop::gone(); }\n"})
    report = run_tests(repo, "cargo --version && cargo test -q --workspace -- --nocapture")
    assert (report.complete, report.exit_code) == (True, 101), report.output
    assert outcomes(report) == {
        "crates/shop/src/lib.rs::tests::passes": "passed",
        "crates/shop/src/lib.rs::tests::fails": "failed",
        "crates/shop/src/lib.rs::tests::ignored": "skipped",
        "crates/shop/src/lib.rs::tests::panics": "passed",
        "crates/shop/src/lib.rs::double (example 1)": "passed",
        "crates/shop/src/price/tests.rs::empty": "failed",
        "crates/shop/tests/broken.rs": "failed",
        "crates/till/src/lib.rs::adds": "passed",
    }
    failures = {name.removeprefix("crates/shop/"): test for name, test in report.failures.items()}
    assert failures["tests/broken.rs"].message.startswith("error[E0425]: cannot find function `gone`")
    assert failures["src/lib.rs::tests::fails"].compared.difference == "order"
    panic = failures["src/price/tests.rs::empty"]
    assert panic.message.startswith("panic: index out of bounds")
    assert (panic.name, panic.frames[-2:]) == ("empty", ((panic.file, 3), ("crates/shop/src/price.rs", 2)))


@pytest.mark.toolchain
@needs_cargo
def test_a_library_that_does_not_compile_fails_every_file_that_needs_it(repo):
    repo.commit({**WORKSPACE, "crates/shop/src/price.rs": PRICE.replace("prices[0]", "gone()")})
    report = run_tests(repo)
    assert report.complete, report.output
    files = {"crates/shop/src/lib.rs", "crates/shop/src/price/tests.rs", "crates/till/src/lib.rs"}
    assert outcomes(report) == dict.fromkeys(files, "failed")
    assert {test.frames for test in report.tests} == {(("crates/shop/src/price.rs", 2),)}


@pytest.mark.toolchain
@needs_cargo
@pytest.mark.parametrize("stop", ["exit(0)", "abort()"])
def test_a_run_that_stops_early_is_not_complete(repo, stop):
    repo.commit(
        {
            "Cargo.toml": package("shop"),
            "src/main.rs": f"#[test]\nfn a() {{ std::process::{stop} }}\nfn main() {{}}",
        }
    )
    report = run_tests(repo)
    assert (report.exit_code == 0, report.complete, report.passes) == (stop == "exit(0)", False, {})


@pytest.mark.toolchain
@needs_cargo
def test_a_proof_runs_alone_in_a_workspace(repo, prove):
    repo.commit(WORKSPACE)
    path, proof = "crates/till/tests/proof.rs", "#[test]\nfn doubles() { assert_eq!(shop::double(1), 3); }\n"
    assert outcomes(prove(path, proof)) == {f"{path}::doubles": "failed"}
    assert outcomes(prove(path, proof, control=True)) == {f"{path}::runs": "passed"}


@pytest.mark.toolchain
@needs_cargo
def test_downloaded_crates_are_lent_and_credentials_are_not(repo, tmp_path, monkeypatch, sandbox):
    tax = Repo(tmp_path / "tax")
    tax.commit({"Cargo.toml": package("tax"), "src/lib.rs": "pub const RATE: i32 = 7;\n"})
    home = tmp_path / "cargo-home"
    monkeypatch.setenv("CARGO_HOME", str(home))
    hidden = f'std::fs::read("{home}/credentials.toml").is_err()'
    test = f"#[test]\nfn rate() {{ assert!(tax::RATE == 7 && {hidden}); }}"
    manifest = package("shop", f'[dependencies]\ntax = {{ git = "{tax.root.as_uri()}" }}\n')
    repo.commit({"Cargo.toml": manifest, "src/lib.rs": test})
    subprocess.run(["cargo", "fetch", "-q"], cwd=repo.root, check=True)
    (home / "credentials.toml").write_text('[registry]\ntoken = "made-up"\n')
    shutil.rmtree(tax.root)
    report = run_tests(repo)
    assert outcomes(report) == {"src/lib.rs::rate": "passed"}, report.output


@pytest.mark.toolchain
@needs_cargo
def test_finding_the_toolchain_runs_nothing_of_the_project(repo, tmp_path, ask, monkeypatch):
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    repo.write({"tools/bin/cargo": script, "tools/bin/rustc": script, "src/lib.rs": ""})
    for program in (repo.root / "tools/bin").iterdir():
        program.chmod(0o755)
    repo.commit({"rust-toolchain.toml": f'[toolchain]\npath = "{repo.root}/tools"\n'})
    monkeypatch.chdir(repo.root)
    assert ask(".rs", lambda runner, _: runner.needs()).path
    assert not os.path.exists(tmp_path / "ran")


def test_only_the_sources_of_the_users_settings_are_passed_on(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text(
        '[source.crates-io]\nreplace-with = "house"\n'
        '[registries.house]\nindex = "sparse+https://example.com/"\ntoken = "made-up"\n'
    )
    assert tomllib.loads(source_settings()) == {
        "source": {"crates-io": {"replace-with": "house"}},
        "registries": {"house": {"index": "sparse+https://example.com/"}},
    }


TESTS = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn é() { assert!(super::a() == 1); }\n}"


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        (f"fn a() {{}}\n{TESTS}\n", f"fn b() {{}}\n{TESTS}\n", None),
        ("fn a() {}\n", f"fn a() {{}}\n{TESTS}\n", None),
        (TESTS, f"// é\n{TESTS.replace('== 1', '== 2')}\nfn b() {{}}", f"// é\n{TESTS}\nfn b() {{}}"),
        (TESTS, TESTS.replace("cfg(test)", "cfg(any())"), TESTS),
        (f"fn a() {{}}\n{TESTS}\n", "fn b() {}\n", f"fn b() {{}}\n\n{TESTS}\n"),
        (f"mod inner {{ {TESTS} }}", "mod inner {}", f"mod inner {{\n{TESTS}\n}}"),
        ("#[cfg(test)]\nmod tests;\n", "", "\n#[cfg(test)]\nmod tests;\n"),
        ("#[cfg(not(test))]\nmod real {}\n", "", None),
    ],
)
def test_head_gets_the_test_modules_of_base(base, head, expected):
    assert CargoRunner(None).with_base_tests("src/lib.rs", base, head) == expected


@pytest.mark.parametrize(
    ("addition", "matters"),
    [
        ("autotests = false", True),
        ("[lib]\ntest = false", True),
        ('[[test]]\nname = "a"\nharness = false', True),
        ('[dependencies]\ntax = "1"\n[lib]\nname = "other"', False),
    ],
)
def test_settings_that_choose_tests(addition, matters):
    assert (CargoRunner(None).test_settings("a/Cargo.toml", package("shop", addition)) is not None) == matters
