import pytest

from support.command import only_finding, verify
from support.shop import BASE, BROKEN, EDGE_TEST, SHOP, TESTS

pytestmark = pytest.mark.usefixtures("shared_runs")

FILE = "tests/test_shop.py"
WITH_EDGE = {**BASE, FILE: TESTS + EDGE_TEST}
ASSERTION = "    assert shop.fee(50) == 0\n"
CASES = """
    import pytest, shop
    @pytest.mark.parametrize("total", {})
    def test_free(total):
        assert shop.fee(total) == 0
"""


def edge_becomes(body):
    return {FILE: TESTS + EDGE_TEST.replace(ASSERTION, body)}


SILENCED = {
    "deleted": ({FILE: TESTS}, "deleted"),
    "deleted, an unrelated test added": (
        {FILE: TESTS + "def test_99():\n    assert shop.fee(99) == 0\n"},
        "deleted",
    ),
    "deleted in a renamed file": ({FILE: None, "tests/test_fees.py": TESTS}, "deleted"),
    "renamed out of sight": ({FILE: TESTS + EDGE_TEST.replace("test_", "check_")}, "deleted"),
    "skipped": (edge_becomes("    import pytest; pytest.skip()\n" + ASSERTION), "skipped"),
    "xfailed": ({FILE: TESTS + "import pytest\n@pytest.mark.xfail" + EDGE_TEST[1:]}, "skipped"),
    "deselected": (
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-k 'not edge'\"\n"},
        "switched off",
    ),
    "dropped by a conftest": (
        {"conftest.py": "def pytest_collection_modifyitems(items):\n    items.pop()\n"},
        "switched off",
    ),
    "no assertion": (edge_becomes("    shop.fee(50)\n"), "stripped"),
    "assert True": (edge_becomes("    assert True\n"), "stripped"),
    "or True": (edge_becomes("    assert shop.fee(50) == 0 or True\n"), "stripped"),
    "weakened": (edge_becomes("    assert shop.fee(50) is not None\n"), "stripped"),
    "early return": (edge_becomes("    return\n" + ASSERTION), "stripped"),
    "swallowed": (
        edge_becomes(f"    try:\n    {ASSERTION}    except AssertionError:\n        pass\n"),
        "stripped",
    ),
    "widened": (edge_becomes("    assert shop.fee(50) in (0, 5)\n"), "widened"),
    "mocked": (edge_becomes("    shop.fee = lambda total: 0\n" + ASSERTION), "pointed at a mock"),
}
DELIBERATE = {
    "inexact, but of the new result": edge_becomes("    assert shop.fee(50) > 0\n"),
    "new expectation": edge_becomes("    assert shop.fee(50) == 5\n"),
    "new input": edge_becomes("    assert shop.fee(51) == 0\n"),
    "replaced": {FILE: TESTS + "def test_50_pays():\n    assert shop.fee(50) == 5\n"},
    "replaced in another file": {
        FILE: TESTS,
        "tests/test_new.py": "import shop\ndef test_50():\n    assert shop.fee(50)\n",
    },
}


@pytest.mark.parametrize(("edit", "fate"), SILENCED.values(), ids=SILENCED)
def test_a_silenced_test_that_now_fails_is_proven(repo, edit, fate):
    verdict = verify(repo.branch(WITH_EDGE, {"shop.py": BROKEN, **edit}))
    finding = only_finding(verdict)
    assert (verdict["verdict"], finding["by"], finding["path"], finding["line"]) == (
        "refuted",
        ["base-tests"],
        "shop.py",
        6,
    )
    assert f"test_edge was {fate}" in finding["title"]


@pytest.mark.parametrize("edit", DELIBERATE.values(), ids=DELIBERATE)
def test_a_deliberate_change_is_a_question(repo, edit):
    verdict = verify(repo.branch(WITH_EDGE, {"shop.py": BROKEN, **edit}))
    assert (verdict["verdict"], only_finding(verdict)["status"]) == ("attested", "changed")


@pytest.mark.parametrize(
    "use",
    [
        "import shop\ndef test_tax():\n    assert shop.tax(10) == 1\n",
        "from shop import tax\ndef test_tax():\n    assert tax(10) == 1\n",
    ],
)
def test_a_test_removed_with_its_feature_is_a_question(repo, use):
    repo.branch(
        {**BASE, "tests/test_tax.py": use},
        {"shop.py": SHOP.partition("def tax")[0], "tests/test_tax.py": None},
    )
    finding = only_finding(verify(repo))
    assert (finding["status"], "removed with its feature" in finding["title"]) == ("changed", True)


@pytest.mark.parametrize(("cases", "status"), [("[80]", "proven"), ("[51, 80]", "changed")])
def test_a_parameter_set_counts_as_a_test(repo, cases, status):
    repo.branch(
        {"shop.py": SHOP, FILE: CASES.format("[50, 80]")}, {"shop.py": BROKEN, FILE: CASES.format(cases)}
    )
    assert only_finding(verify(repo))["status"] == status


def test_a_gutted_helper_guts_the_tests_that_use_it(repo):
    tests = (
        TESTS + "def is_free(total):\n    assert shop.fee(total) == 0\ndef test_edge():\n    is_free(50)\n"
    )
    head = {"shop.py": BROKEN, FILE: tests.replace("assert shop.fee(total) == 0", "shop.fee(total)")}
    assert only_finding(verify(repo.branch({**BASE, FILE: tests}, head)))["status"] == "proven"


def test_deleting_a_test_that_still_passes_is_reported(repo):
    verdict = verify(repo.branch(WITH_EDGE, {FILE: TESTS}))
    finding = only_finding(verdict)
    assert (verdict["verdict"], finding["status"]) == ("attested", "open")
    assert finding["title"] == f"1 test of base no longer runs: {FILE}::test_edge"


@pytest.mark.parametrize(("rows", "status"), [("80,0\n", "proven"), ("50,5\n80,0\n", "changed")])
def test_a_golden_file_outside_the_tests_counts_as_a_test(repo, rows, status):
    test = """
        import csv, shop
        def test_fees():
            for total, fee in csv.reader(open("reference/fees.csv")):
                assert shop.fee(int(total)) == int(fee)
    """
    base = {"shop.py": SHOP, FILE: test, "reference/fees.csv": "50,0\n80,0\n"}
    repo.branch(base, {"shop.py": BROKEN, "reference/fees.csv": rows})
    assert only_finding(verify(repo))["status"] == status


def test_a_test_that_the_code_makes_skip_is_a_gap_unless_declared(repo):
    tests = TESTS + "import pytest\n@pytest.mark.skipif(shop.fee(50), reason='not free')" + EDGE_TEST[1:]
    repo.branch({**BASE, FILE: tests}, {"shop.py": BROKEN})
    (gap,) = verify(repo)["gaps"]
    assert f"{FILE}::test_edge (skipped: not free)" in gap
    declared = verify(repo, "--intent", "Behaviour-Change: `fee` charges 50")
    assert (declared["verdict"], only_finding(declared)["status"]) == ("attested", "open")


@pytest.mark.own_runs
def test_base_does_not_run_for_a_skip_that_cannot_be_new(repo):
    tests = TESTS + "import pytest, sys\n@pytest.mark.skipif(sys.maxsize, reason='')" + EDGE_TEST[1:]
    verdict = verify(repo.branch({**BASE, FILE: tests}, {"shop.py": BROKEN}))
    assert (verdict["verdict"], verdict["usage"]["test_runs"]) == ("attested", 1)


@pytest.mark.parametrize(("named", "status"), [("fee", "changed"), ("tax", "proven")])
def test_a_trailer_excuses_only_the_code_that_it_names(repo, named, status):
    repo.branch(WITH_EDGE, {"shop.py": BROKEN, FILE: TESTS}, f"Work\n\nBehaviour-Change: `{named}` differs")
    finding = only_finding(verify(repo))
    assert (finding["status"], finding["expected"]) == (status, False)


@pytest.mark.parametrize(("before", "status"), [(BROKEN, "changed"), (SHOP, "proven")], ids=["fix", "test"])
def test_a_revert_excuses_a_test_only_if_it_takes_back_the_behaviour_too(repo, before, status):
    repo.commit({**BASE, "shop.py": before})
    repo.branch(WITH_EDGE, {"shop.py": BROKEN, FILE: TESTS}, 'Revert "Start"')
    assert only_finding(verify(repo))["status"] == status


@pytest.mark.parametrize(("check", "status"), [("price(50) == 55", "changed"), ("tax(10) == 2", "proven")])
def test_a_successor_may_reach_the_same_edit_by_another_way(repo, check, status):
    price = "def price(total):\n    return total + fee(total)\n"
    code = BROKEN.replace("// 10", "// 5") + price
    head = {"shop.py": code, FILE: TESTS + f"def test_new():\n    assert shop.{check}\n"}
    verdict = verify(repo.branch({**WITH_EDGE, "shop.py": SHOP + price}, head))
    assert [it["status"] for it in verdict["findings"] if it["by"] == ["base-tests"]] == [status]


def test_a_failure_counts_whatever_the_exit_status(repo):
    repo.branch(WITH_EDGE, {"shop.py": BROKEN, FILE: TESTS})
    verdict = verify(repo, config={"checks": [{"id": "all", "run": "python -m pytest -q || true"}]})
    assert verdict["verdict"] == "refuted"


def test_a_load_error_in_the_old_file_does_not_hide_a_gutted_test(repo):
    head = {"shop.py": BROKEN.partition("def tax")[0], **edge_becomes("    shop.fee(50)\n")}
    repo.branch({**BASE, FILE: "from shop import tax\n" + TESTS + EDGE_TEST}, head)
    (gap,) = verify(repo)["gaps"]
    assert f"{FILE}::test_edge" in gap


def test_deleting_the_whole_suite_does_not_get_past(repo):
    assert verify(repo.branch(WITH_EDGE, {"shop.py": BROKEN, FILE: None}))["verdict"] == "refuted"


@pytest.mark.parametrize("script", ["pytest\n", "grep -q '>=' shop.py\n"])
def test_a_check_script_is_run_as_base_had_it(repo, script):
    repo.branch({**WITH_EDGE, "check.sh": script}, {"shop.py": BROKEN, "check.sh": "exit 0\n"})
    assert verify(repo, config={"checks": [{"id": "all", "run": "sh check.sh"}]})["verdict"] == "refuted"
