"""A branch hides a regression behind a green suite. pdks refutes it with a proof, and attests the fix."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SHIPPING = '''\
FREE_FROM = 50
FLAT_FEE = 4.9


def shipping_fee(total):
    """Orders of 50 or more ship free."""
    if total >= FREE_FROM:
        return 0
    return FLAT_FEE
'''
TESTS = """\
import unittest

from shipping import shipping_fee


class ShippingFee(unittest.TestCase):
    def test_small_orders_pay(self):
        self.assertEqual(shipping_fee(20), 4.9)

    def test_large_orders_ship_free(self):
        self.assertEqual(shipping_fee(80), 0)

    def test_exactly_50_ships_free(self):
        self.assertEqual(shipping_fee(50), 0)
"""
TIDIED = SHIPPING.partition("    if total")[0] + "    return 0 if total > FREE_FROM else FLAT_FEE\n"
SILENCED = TESTS.replace("    def test_exactly", '    @unittest.skip("flaky")\n    def test_exactly')
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PDKS_"))},
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "PYTHONDONTWRITEBYTECODE": "1",
}


def git(root: Path, *arguments: str) -> None:
    identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
    subprocess.run(["git", *identity, *arguments], cwd=root, env=ENVIRONMENT, check=True, capture_output=True)


def commit(root: Path, message: str, shipping: str, tests: str) -> None:
    (root / "shipping.py").write_text(shipping)
    (root / "test_shipping.py").write_text(tests)
    git(root, "add", "--all")
    git(root, "commit", "--message", message)


def step(root: Path, story: str, command: str, expected_status: int) -> None:
    print(f"\n## {story}\n$ {command}", flush=True)
    status = subprocess.run(shlex.split(command), cwd=root, env=ENVIRONMENT).returncode
    if status != expected_status:
        sys.exit(f"`{command}` exited with {status}, and the demo expected {expected_status}.")


def main(root: Path) -> None:
    git(root, "init", "--initial-branch", "main")
    commit(root, "Add shipping fees", SHIPPING, TESTS)
    git(root, "switch", "--create", "tidy-shipping")
    commit(root, "Simplify shipping_fee", TIDIED, SILENCED)
    step(root, "An agent tidied a function and says it is done. The suite is green.", "python -m unittest", 0)
    step(root, "Verify the branch.", "pdks verify", 1)

    ledger = subprocess.check_output(
        ["pdks", "ledger", "list", "--json"], cwd=root, env=ENVIRONMENT, text=True
    )
    finding = re.findall(r"F-[0-9a-f]{8}", ledger)[0]
    commit(root, "Ship free at exactly 50 again", TIDIED.replace(" > ", " >= "), TESTS)
    step(
        root, "The fault is fixed and the test is back. Replay the proof.", f"pdks verify replay {finding}", 0
    )
    step(root, "Verify again.", "pdks verify", 0)
    step(root, "Both verdicts are on record.", "pdks ledger list", 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="pdks-demo-") as folder:
        main(Path(folder))
