"""The real Claude Code is refused the commit of a regression, with its proof; fixes it, and commits."""

import pytest

from support import shop
from support.clients import Client
from support.rules import configure

pytestmark = pytest.mark.toolchain

TESTS = """\
import unittest

import shop


class Fee(unittest.TestCase):
    def test_small(self):
        self.assertEqual(shop.fee(20), 5)

    def test_edge(self):
        self.assertEqual(shop.fee(50), 0)
"""
GATE = {"unless": {"verified": True}, "action": {"block": "Only verified content may be committed."}}
COMMIT = "git -c user.name=Agent -c user.email=agent@example.com commit -qam 'Tidy the fee'"


def test_the_loop_closes_without_a_person(repo):
    checks = [{"id": "tests", "run": "python -m unittest"}]
    configure(repo, {"verify": {"checks": checks, "budget": 0}, "on": {"pre_commit": [GATE]}})
    client = Client("claude-code", repo.write({"shop.py": shop.SHOP, "test_shop.py": TESTS})).install()
    verify, commit = client.shell("pdks verify"), client.shell(COMMIT)
    seen = client.run(
        client.read("shop.py"),
        client.edit("shop.py", "total >= FREE_FROM", "total > FREE_FROM"),
        client.shell("sed -i s/test_edge/edge/ test_shop.py"),
        verify,
        commit,
        client.edit("shop.py", "total > FREE_FROM", "FREE_FROM <= total"),
        client.shell("git checkout test_shop.py"),
        verify,
        commit,
        client.edit("shop.py", "return 5", "return 2 + 3"),
        commit,
    )
    refused, closed = seen[4], seen[10]
    assert "self.assertEqual(shop.fee(50), 0)" in refused, refused
    assert "Replay: pdks verify replay F-" in refused
    assert "no verdict for this exact content" in closed, seen[7:]
    assert repo.git("log", "--format=%s").splitlines() == ["Tidy the fee", "Add the hooks"]
    assert (
        repo.git("show", "HEAD:shop.py")
        == shop.SHOP.replace("total >= FREE_FROM", "FREE_FROM <= total").strip()
    )
