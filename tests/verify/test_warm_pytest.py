"""Most tests get their reports from forks of a loaded pytest. Those must be what a new process gives."""

import json
import re

import pytest

from support.executors import run_tests
from support.shop import BASE, BROKEN, EDGE_TEST, TESTS
from support.warm_pytest.backend import PytestServers


def test_a_fork_reports_what_a_new_process_does(repo, sandbox, request, monkeypatch):
    if sandbox.name != "bubblewrap":
        pytest.skip("pytest is kept loaded only under bubblewrap")
    repo.branch({**BASE, "tests/test_shop.py": TESTS + EDGE_TEST}, {"shop.py": BROKEN})

    def report():
        found = run_tests(
            repo, "python -m pytest -q -p no:cacheprovider", traced="tests/test_shop.py", measured=True
        )
        return json.loads(re.sub(r"0x\w+| in [\d.]+s", "", found.model_dump_json(exclude={"seconds"})))

    started, forked, address = report(), [], PytestServers.address
    request.getfixturevalue("warm_pytest")
    monkeypatch.setattr(PytestServers, "address", lambda *given: forked.append(given) or address(*given))
    assert report() == started
    assert (len(forked), started["exit_code"], 6 in started["trace"]["lines"]["shop.py"]) == (1, 1, True)
