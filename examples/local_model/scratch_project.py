"""A tiny git repository whose branch breaks a docstring's promise, in a way that its tests do not notice."""

import os
import subprocess
from pathlib import Path

SHIPPING = '''\
def shipping_fee(total):
    """Orders of 50 or more ship free. Any other order pays 5."""
    if total >= 50:
        return 0
    return 5
'''

TESTS = """\
import unittest

from shipping import shipping_fee


class ShippingFeeTest(unittest.TestCase):
    def test_small_order_pays(self):
        self.assertEqual(shipping_fee(10), 5)

    def test_large_order_ships_free(self):
        self.assertEqual(shipping_fee(80), 0)
"""


def environment() -> dict[str, str]:
    """Without the GIT_* variables that would point git at the caller's own repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


def create(root: Path) -> None:
    (root / "tests").mkdir(parents=True)
    (root / "tests" / "__init__.py").touch()
    (root / "tests" / "test_shipping.py").write_text(TESTS)
    (root / "shipping.py").write_text(SHIPPING)
    _git(root, "init", "--initial-branch", "main")
    _git(root, "add", ".")
    _git(root, "commit", "--message", "Add the shipping fee")
    _git(root, "switch", "--quiet", "--create", "tidy-shipping")
    (root / "shipping.py").write_text(SHIPPING.replace("total >= 50", "total > 50"))
    _git(root, "commit", "--all", "--message", "Tidy the shipping fee")


def _git(root: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Example", "-c", "user.email=example@example.invalid"]
    no_user_config = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    env = environment() | no_user_config
    subprocess.run(["git", *identity, *arguments], cwd=root, env=env, stdout=subprocess.DEVNULL, check=True)
