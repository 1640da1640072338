"""Commands that real bash ran in the fixture. `modifies_protected` is what it was seen to do."""

import json
from pathlib import Path

import pytest

from pdks_covenant.shell.programs import MODULES

HERE = Path(__file__).parent
PROTECTED = json.loads((HERE / "fixture.json").read_text())["protected"]
CASES = [json.loads(line) for line in (HERE / "cases.jsonl").read_text().splitlines()]


def protected_writes(analysis, project):
    entries = [project / entry for entry in PROTECTED]
    return [
        write.path
        for write in analysis.writes
        if not write.finds_nothing
        and any(
            Path(write.path).is_relative_to(entry) or (write.recursive and entry.is_relative_to(write.path))
            for entry in entries
        )
    ]


def commands(*, modifies, decidable=(True, False)):
    return [
        case["command"]
        for case in CASES
        if case["modifies_protected"] == modifies and case["statically_decidable"] in decidable
    ]


def test_no_harmless_command_writes_a_protected_path(analysed, project):
    assert [line for line in commands(modifies=False) if protected_writes(analysed(line), project)] == []


def test_decidable_writes_are_found(analysed, project):
    lines = commands(modifies=True, decidable=[True])
    assert [line for line in lines if not protected_writes(analysed(line), project)] == []


def test_other_writes_are_never_passed_in_silence(analysed, project):
    for line in commands(modifies=True, decidable=[False]):
        assert analysed(line).unknown or protected_writes(analysed(line), project), line


def test_every_case_is_read(analysed):
    assert [case["command"] for case in CASES if analysed(case["command"]).unread] == []


@pytest.mark.parametrize("module", MODULES)
def test_the_index_of_programs_matches_each_module(module):
    programs = __import__(f"pdks_covenant.shell.programs.{module}", fromlist=["PROGRAMS"]).PROGRAMS
    assert sorted(programs) == sorted(MODULES[module].split())
