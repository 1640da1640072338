import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdks_covenant.shell import limits
from pdks_covenant.shell.analysis import commands_of
from pdks_covenant.shell.disk import Disk
from pdks_covenant.shell.interpreter import ShellInterpreter
from pdks_covenant.shell.state import State
from pdks_covenant.shell.stdin_data import without_stdin_data

LINES = (Path(__file__).parent / "cases.jsonl").read_text().splitlines()
PIECES = sorted({piece for line in LINES for piece in json.loads(line)["command"].split(" ")})


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_no_text_raises(project, line):
    commands_of(line)
    without_stdin_data(line)
    # Below the entry point's safety net, which would hide a fault.
    budget = limits.AnalysisBudget()
    ShellInterpreter(Disk(budget), budget).run_line(line, State(str(project), {}))


HOSTILE = {
    "braces": "touch " + "{a,b}" * 40,
    "range": "touch {1..999999999}",
    "loops": "for a in {1..999}; do for b in {1..999}; do touch $a$b; done; done",
    "recursion": "f() { f; f; }; f",
    "eval": "x='eval $x'; eval $x",
    "doubling": "a=xx; for i in {1..99}; do a=$a$a; done; touch $a",
    "nesting": "$(" * 5000,
    "arithmetic": "echo " + "$((a " * 40 + ") )" * 40,
    "subshells": "( " * 5000 + "touch a" + " )" * 5000,
    "commands": "a;" * 400_000,
    "size": "#" * (limits.LINE_LENGTH + 1),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_passing_a_cap_is_quick_and_recorded(name, analysed, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.3)
    start = time.thread_time()
    assert analysed(HOSTILE[name]).unknown
    assert time.thread_time() - start < 2


def test_commands_after_an_endless_loop_are_still_seen(written):
    assert written("while true; do sleep 1; done; for i in {1..5000}; do :; done; rm .env") == [".env"]


def test_a_cut_walk_is_recorded(analysed, monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_ENTRIES", 5)
    for line in ("find . -name '*.sql' -delete", "rm */*.sql", "ruff format", "find . | xargs rm"):
        assert analysed(line).unknown, line


def test_start_up_stays_lean_and_tree_sitter_still_imports(project):
    script = """
import sys
import re  # The hook has it already, and tree-sitter needs it.
before = set(sys.modules)
from pdks_covenant.shell.stdin_data import without_stdin_data
without_stdin_data("ls")
assert "pdks_covenant.shell.syntax" not in sys.modules
from pdks_covenant.shell.analysis import analyse
line = "cd src && for f in *.py; do sed -i s/a/b/ $f; done; git status | grep x > y"
assert len(analyse(line, sys.argv[1], {}).writes) == 3
heavy = {"typing", "dataclasses", "enum", "pathlib", "subprocess", "glob", "shlex", "ast", "shutil"}
assert not (heavy | {"tree_sitter"}) & (set(sys.modules) - before)
import tree_sitter, tree_sitter_bash
assert tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language())).parse(b"a").root_node
assert len(analyse(line, sys.argv[1], {}).writes) == 3
"""
    subprocess.run([sys.executable, "-c", script, project], check=True)
