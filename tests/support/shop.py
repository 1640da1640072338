"""A small project, a change that breaks its promise at exactly 50, and a true claim about that."""

from textwrap import dedent

SHOP = '''\
FREE_FROM = 50


def fee(total):
    """Orders of 50 or more ship free. The total must not be negative."""
    if total >= FREE_FROM:
        return 0
    return 5


def tax(total):
    return total // 10
'''
BROKEN = SHOP.replace(">=", ">")
HARMLESS = SHOP.replace("total >= FREE_FROM", "FREE_FROM <= total")
TESTS = """\
import shop


def test_small():
    assert shop.fee(20) == 5


def test_large():
    assert shop.fee(80) == 0
"""
EDGE_TEST = """

def test_edge():
    assert shop.fee(50) == 0
"""
BASE = {"shop.py": SHOP, "tests/test_shop.py": TESTS}
CONTRACT = {"path": "shop.py", "quote": "Orders of 50 or more ship free."}
NO_CHECKS = {"checks": [{"id": "none", "run": "true"}], "budget": 0}


def claim(proof="def test_edge():\n    assert shop.fee(50) == 0\n", **fields):
    content = proof and "import shop\n" + dedent(proof)
    return {
        "title": "An order of exactly 50 is charged",
        "path": "shop.py",
        "line": 6,
        "severity": "high",
        "explanation": "The comparison became strict.",
        "proof": proof and {"path": "tests/test_proof.py", "content": content},
        "contract": CONTRACT,
        **fields,
    }
