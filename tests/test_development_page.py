"""The developers' page names only files that exist, and its example is a host that works."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/development.md").read_text()


def test_each_path_exists():
    paths = re.findall(r"`((?:polydeukes|pdks_\w+|tests|prompts)/[\w/.-]*)`", PAGE)
    folders = [ROOT, *(ROOT / name for name in ("core", "covenant", "memory", "verify"))]
    missing = [it for it in paths if "NAME" not in it and not any((top / it).exists() for top in folders)]
    assert (len(paths) > 30, missing) == (True, [])


def test_the_example_host_is_the_one_that_the_conformance_suite_runs():
    suite = (ROOT / "tests/hooks/test_host_conformance.py").read_text()
    examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    assert [example in suite for example in examples] == [True, True]
