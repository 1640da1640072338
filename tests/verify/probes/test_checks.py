import pytest

from support.command import only_finding, pdks, verify
from support.shop import BASE, BROKEN, EDGE_TEST, HARMLESS, SHOP, TESTS, claim

pytestmark = pytest.mark.usefixtures("shared_runs")

WITH_EDGE = {**BASE, "tests/test_shop.py": TESTS + EDGE_TEST}
OLD_FAILURE = "def test_old():\n    assert 1 == 2\n"


def checked(command):
    return {"checks": [{"id": "lint", "run": command}]}


def blocks_of_checks(verdict):
    return [it["title"] for it in verdict["findings"] if it["blocking"] and it["by"] == ["checks"]]


@pytest.mark.own_runs
def test_a_green_change_is_attested_after_one_run_and_a_rerun_runs_none(repo):
    repo.branch(BASE, {"shop.py": HARMLESS})
    first, second = verify(repo), verify(repo)
    assert (first["verdict"], first["usage"]["test_runs"], first["coverage"]["checks"][0]["passed"]) == (
        "attested",
        1,
        2,
    )
    assert (second["verdict"], second["usage"]["test_runs"], second["inputs"]) == (
        "attested",
        0,
        first["inputs"],
    )
    assert verify(repo, "--no-cache")["usage"]["test_runs"] == 1
    assert any("No model" in note for note in first["coverage"]["notes"])


@pytest.mark.own_runs
def test_a_newly_failing_test_is_proven_and_points_at_the_edit_that_it_ran(repo):
    repo.branch(WITH_EDGE, {"shop.py": BROKEN.replace("// 10", "// 5")})
    finding = only_finding(verify(repo))
    assert (finding["status"], finding["path"], finding["line"]) == ("proven", "shop.py", 6)
    assert finding["proof"]["tests"] == ["tests/test_shop.py::test_edge"]


def test_an_old_failure_is_not_blamed_even_after_its_file_moves(repo):
    head = {"shop.py": HARMLESS, "tests/test_old.py": None, "tests/test_moved.py": OLD_FAILURE}
    verdict = verify(repo.branch({**BASE, "tests/test_old.py": OLD_FAILURE}, head))
    assert verdict["verdict"] == "attested"
    assert verdict["coverage"]["checks"][0]["already_failing"] == ["tests/test_moved.py::test_old"]


def test_an_old_failure_does_not_hide_a_new_one(repo):
    repo.branch(
        {**WITH_EDGE, "tests/test_old.py": OLD_FAILURE, "pytest.ini": "[pytest]\naddopts = -x\n"},
        {"shop.py": BROKEN},
    )
    assert "test_edge" in only_finding(verify(repo))["title"]


@pytest.mark.parametrize(("fails_on_base", "decision"), [("3", "attested"), ("never", "inconclusive")])
@pytest.mark.own_runs
def test_a_flaky_test_is_not_blamed_and_is_excused_if_it_was_flaky_before(repo, fails_on_base, decision):
    flaky = f"""
        import os, shop, unittest
        class Fee(unittest.TestCase):
            def test_steady(self):
                assert shop.fee(20) == 5
            def test_it(self):
                seed = os.environ["PYTHONHASHSEED"]
                assert seed != "{fails_on_base}" and (shop.fee(50) == 0 or seed == "2")
    """
    repo.branch({"shop.py": SHOP, "test_flaky.py": flaky}, {"shop.py": BROKEN})
    # It takes dozens of runs, and unittest starts four times as fast as pytest.
    verdict = verify(repo, config=checked("python -m unittest"))
    assert (verdict["verdict"], verdict["coverage"]["checks"][0]["flaky"]) == (
        decision,
        ["test_flaky.py::Fee::test_it"],
    )


def test_a_failure_that_needs_the_tests_before_it_is_still_blamed(repo):
    tests = "import shop\n" + "".join(f"def test_{n}():\n    assert shop.take() == 1\n" for n in "ab")
    leaky = "taken = []\ndef take():\n    taken.append(1)\n    return len(taken)\n"
    repo.branch({"shop.py": "def take():\n    return 1\n", "test_shop.py": tests}, {"shop.py": leaky})
    assert only_finding(verify(repo))["status"] == "proven"


@pytest.mark.parametrize("source", ["def fee(:\n", "import mispelt_module\n" + SHOP])
def test_code_that_no_longer_loads_is_refuted(repo, source):
    assert blocks_of_checks(verify(repo.branch(BASE, {"shop.py": source}))) == [
        "tests/test_shop.py does not load"
    ]


def test_files_that_one_error_keeps_from_loading_are_one_finding(repo):
    repo.branch({**BASE, "tests/test_more.py": TESTS}, {"shop.py": "1 / 0\n" + SHOP})
    finding = only_finding(verify(repo))
    assert finding["title"] == "2 test files do not load: tests/test_more.py, tests/test_shop.py"
    assert pdks(repo, "verify", "replay", finding["id"]).code == 1


def test_a_broken_conftest_is_refuted(repo):
    repo.branch({**BASE, "tests/conftest.py": "import shop\n"}, {"shop.py": "def fee(:\n"})
    assert blocks_of_checks(verify(repo)) == ["The check `tests` fails"]


def test_a_declared_dependency_that_is_not_installed_is_a_gap(repo):
    verdict = verify(
        repo.branch(BASE, {"shop.py": "import rates_client\n" + SHOP, "requirements.txt": "rates-client\n"})
    )
    assert (verdict["verdict"], verdict["findings"]) == ("inconclusive", [])
    assert "rates_client, which is not installed" in verdict["gaps"][0]


@pytest.mark.parametrize(
    ("base", "head", "gap"),
    [
        ({"shop.py": SHOP}, {"shop.py": HARMLESS}, "nothing to check"),
        (BASE, {"shop.py": SHOP + "import os; os._exit(0)\n"}, "no complete per-test report"),
        (
            BASE,
            {"tests/test_shop.py": "import pytest\npytestmark = pytest.mark.skip\n" + TESTS},
            "skipped every test",
        ),
        ({**BASE, "conftest.py": "import absent\n"}, {"shop.py": HARMLESS}, "absent"),
        (BASE, {}, "no change to verify"),
    ],
)
def test_a_run_that_did_not_look_is_inconclusive(repo, base, head, gap):
    verdict = verify(repo.branch(base, head))
    assert verdict["verdict"] == "inconclusive"
    assert gap in " ".join(verdict["gaps"])


@pytest.mark.own_runs
def test_a_suite_that_hangs_is_inconclusive(broken):
    verdict = verify(broken, config={**checked("sleep 60"), "timeout": 0.5})
    assert "ran out of time" in verdict["gaps"][0]


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("grep -q '>=' shop.py", "refuted"),
        ("grep -q def shop.py", "attested"),
        ("false", "inconclusive"),
        ("no-such-program", "inconclusive"),
    ],
)
def test_a_check_without_per_test_results_is_compared_by_its_status(broken, command, decision):
    assert verify(broken, config=checked(command))["verdict"] == decision


def test_the_config_comes_from_base(repo):
    config = "verify:\n  checks:\n    - {{id: rule, run: {!r}}}\n"
    base = {**BASE, "polydeukes.config.yaml": config.format("grep -q '>=' shop.py")}
    verdict = verify(repo.branch(base, {"shop.py": BROKEN, "polydeukes.config.yaml": config.format("true")}))
    assert verdict["verdict"] == "refuted"
    assert any("rules come from base" in note for note in verdict["coverage"]["notes"])


@pytest.mark.own_runs
def test_a_change_cannot_ship_its_own_cached_results(repo):
    repo.branch(BASE, {"shop.py": HARMLESS})
    verify(repo)
    repo.git("add", "-f", ".polydeukes/cache")
    assert verify(repo, "--head", "feature")["usage"]["cached_test_runs"] == 0


@pytest.mark.own_runs
def test_without_a_sandbox_checks_run_but_proofs_need_an_opt_in(broken, no_sandbox):
    refused = verify(broken, claims=[claim()])
    assert (refused["verdict"], refused["coverage"]["sandbox"], refused["usage"]["test_runs"]) == (
        "inconclusive",
        "none",
        1,
    )
    assert "--allow-unsandboxed" in refused["gaps"][0]
    assert any("No sandbox" in note for note in refused["coverage"]["notes"])
    assert only_finding(verify(broken, "--allow-unsandboxed", claims=[claim()]))["status"] == "proven"


def test_a_submodule_that_is_not_checked_out_is_not_the_changes_fault(repo):
    repo.branch(BASE, {"tests/test_data.py": "def test_data():\n    open('tests/corpus/a.txt')\n"})
    (repo.root / "tests/corpus").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},tests/corpus")
    verdict = verify(repo)
    assert (verdict["verdict"], verdict["findings"]) == ("inconclusive", [])
    assert "git submodule update" in verdict["gaps"][0]


def test_base_files_that_one_rename_keeps_from_loading_are_one_question(repo):
    test = "from shop import {0}\ndef test_it():\n    assert {0}(80) == 0\n"
    base, head = (dict.fromkeys(("test_a.py", "test_b.py"), test.format(name)) for name in ("fee", "cost"))
    repo.branch({"shop.py": SHOP, **base}, {"shop.py": SHOP.replace("fee", "cost"), **head})
    finding = only_finding(verify(repo))
    assert (finding["status"], finding["title"]) == (
        "changed",
        "Head cannot load base's version of 2 test files: test_a.py, test_b.py",
    )
