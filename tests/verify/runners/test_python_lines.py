from support.executors import outcomes, run_tests

LIBRARY = '''\
"""Kept as the docstring."""
from __future__ import annotations
LIMIT = 3
def sign(n):
    """Kept too."""
    if n > 0:
        return 1
    elif n < 0:
        return -1
    try:
        return 1 // n
    except KeyError:
        return None
def never(): return 1
def in_fork():
    return 2
'''
TESTS = """\
import os, subprocess, sys, library
def test_sign():
    assert library.sign(1) == 1
    assert (library.__doc__, library.sign.__doc__) == ("Kept as the docstring.", "Kept too.")
def test_line_numbers_stay():
    library.sign(0)
def test_other_processes():
    assert subprocess.check_output([sys.executable, "script.py"]) == b"False\\n"
    if os.fork() == 0:
        os._exit(library.in_fork())
    os.wait()
def test_nothing():
    pass
"""
SCRIPT = "import sys\nif sys.argv[1:]:\n    sys.exit(1)\nprint('json' in sys.modules)\n"


def test_changed_lines_are_measured_in_imports_scripts_and_forks_without_changing_what_they_do(repo):
    head = {"library.py": LIBRARY, "script.py": SCRIPT, "unused.py": "a = 1\n", "test_it.py": TESTS}
    report = run_tests(repo.branch({"README.md": "Hello\n"}, head), measured=True)
    assert {path: (sorted(it.ran), sorted(it.missed)) for path, it in report.lines.items()} == {
        "library.py": ([3, 6, 7, 8, 11, 16], [9, 13, 14]),
        "script.py": ([2, 4], [3]),
    }
    assert list(outcomes(report).values()) == ["passed", "failed", "passed", "passed"]
    assert report.failures["test_it.py::test_line_numbers_stay"].frames[-1] == ("library.py", 11)
    assert [test.ran_change for test in report.tests] == [True, True, False, False]


def test_a_command_that_runs_no_python_measures_nothing(repo):
    assert (
        run_tests(repo.branch({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"}), "true", measured=True).lines is None
    )
