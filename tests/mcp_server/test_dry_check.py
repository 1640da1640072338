"""`covenant_check` and the hook agree."""

import pytest

from polydeukes.mcp_server.dry_check import DryCheck
from support.hooks import Agent
from support.rules import CONFIG, NO_PRINT, configure

RULES = {
    "protectedPaths": ["LICENSE"],
    "disciplines": [NO_PRINT],
    "guardrails": {"forbidden_commands": [{"pattern": "git push*--force*"}], "protected_branches": ["main"]},
    "on": {
        "pre_edit": [{"when": {"path": "gen/**"}, "action": {"block": "Generated."}}],
        "pre_command": [
            {"when": {"command": "deploy"}, "action": {"block": {"message": "Sure?", "once": True}}},
            {"id": "builds", "when": {"command": "ship"}, "action": {"run": "touch ran"}},
            {
                "id": "attested",
                "when": {"command": "ship"},
                "unless": {"verified": True},
                "action": {"block": "No."},
            },
            {
                "id": "reviewed",
                "when": {"command": "tag", "not": {"finished_since_commit": "reviewer"}},
                "action": {"block": "No."},
            },
        ],
    },
}


@pytest.fixture
def project(repo):
    configure(repo, RULES).commit({"LICENSE": "", f"lib/{CONFIG}": "protectedPaths: [old]\n"})
    return repo


def checker(repo):
    return DryCheck(str(repo.root), posture="block", unattended=True)


def test_it_blocks_what_the_hook_blocks(project):
    agent = Agent(project)
    for line, code in {
        "git push --force": 2,
        "git commit -am x": 2,
        "git switch -c work && git commit -am x": 0,
        "rm .claude/settings.json": 2,
        "pdks ledger push": 2,
        "git status": 0,
    }.items():
        assert (checker(project).of_command(line).code, agent.ask(line).code) == (code, code), line
    for path, code in {"gen/a": 2, "lib/old": 2, "LICENSE": 2, "a": 0}.items():
        assert (checker(project).of_write(path, "x").code, agent.write(path).code) == (code, code), path


def test_it_does_not_use_up_a_once_or_leave_a_record(project):
    assert ["Sure?" in checker(project).of_command("deploy").text() for _ in range(2)] == [True, True]
    assert [
        *project.root.glob(".git/polydeukes-hooks/sessions/*"),
        *project.root.glob(".polydeukes/*.log"),
    ] == []
    assert [Agent(project).ask("deploy").code for _ in range(2)] == [2, 0]


@pytest.mark.parametrize(
    ("line", "notes"),
    [
        ("ship", ["note: not judged, as they need a command to run: builds, attested"]),
        ("tag", ["note: not judged, as they read the session: reviewed"]),
        ("ls", []),
    ],
)
def test_it_names_the_gates_that_it_cannot_decide_and_runs_none(project, line, notes):
    outcome = checker(project).of_command(line)
    assert (outcome.code, outcome.judgment.notes, (project.root / "ran").exists()) == (0, notes, False)
