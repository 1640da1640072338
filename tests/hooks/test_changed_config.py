"""A config that changes, breaks or goes takes no rule away, and never traps the agent."""

import subprocess

import pytest

from support.hooks import Agent, notice
from support.rules import CONFIG, configure

RULES = """\
protectedPaths: [keys]
disciplines:
  - {id: no-print, forbid: 'print\\(', enforce: block}
guardrails:
  forbidden_commands: [{pattern: 'deploy*'}]
"""


def codes(agent):
    replies = (agent.write("keys/a"), agent.write("a.py", "print(1)"), agent.ask("deploy"), agent.write("b"))
    return [reply.code for reply in replies]


@pytest.fixture
def agent(repo):
    repo.commit({"keys/a": "a"})
    repo.git("branch", "old")
    configure(repo, RULES).commit()
    return Agent(repo)


@pytest.mark.parametrize("script", [f"echo {{}} > {CONFIG}", f"echo [ > {CONFIG}", f"rm {CONFIG}"])
def test_a_script_takes_no_rule_away(agent, script):
    agent.script(script)
    assert codes(agent) == [2, 2, 2, 0]


def test_what_it_adds_applies_at_once_and_what_it_drops_after_the_persons_message(agent):
    added = "protectedPaths: [b]\nguardrails: {forbidden_commands: [{pattern: 'launch*'}]}\n"
    agent.run("sleep 0", lambda: configure(agent.repo, added))
    assert (codes(agent), agent.ask("launch").code) == ([2, 2, 2, 2], 2)
    agent.send("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    assert codes(agent) == [2, 2, 2, 2]
    agent.hears("I changed the config.")
    assert codes(agent) == [0, 0, 0, 2]


def test_a_branch_from_before_the_config_can_be_worked_on_and_left(agent):
    agent.run("git checkout -q old")
    assert codes(agent) == [2, 2, 2, 0]
    assert "There is no polydeukes.config.yaml" in notice(agent.hears("Go on."))
    assert codes(agent) == [2, 2, 2, 0]
    assert agent.run("git checkout -q main").code == 0
    assert agent.repo.git("branch", "--show-current") == "main"


def test_a_session_that_begins_without_the_config_can_go_back(agent):
    agent.repo.git("checkout", "-q", "old")
    assert "git switch BRANCH" in agent.write("b").err
    refused = ("git checkout -f main", "git checkout .", "git checkout keys", "git switch main && rm b")
    assert [agent.ask(line).code for line in refused] == [2] * 4
    agent.run("git switch -q main")
    agent.repo.write({CONFIG: None})
    agent.run(f"git restore {CONFIG}")
    assert codes(agent) == [2, 2, 2, 0]


@pytest.fixture
def conflict(agent):
    repo = agent.repo
    repo.git("switch", "-qc", "theirs")
    configure(repo, RULES.replace("[keys]", "[keys, docs]")).commit()
    repo.git("switch", "-q", "main")
    configure(repo, RULES.replace("[keys]", "[keys, infra]")).commit()
    assert subprocess.run(["git", "merge", "theirs"], cwd=repo.root, capture_output=True).returncode == 1
    return agent


def test_a_conflict_in_it_can_be_looked_at_and_aborted(conflict):
    looks = ("git status --short", "git diff | head -50", f"cat {CONFIG}", "git log --merge --oneline")
    assert [conflict.ask(line).code for line in looks] == [0] * 4
    others = (f"git checkout --theirs {CONFIG}", f"git checkout HEAD {CONFIG}", "git diff --output=keys/a")
    assert [conflict.ask(line).code for line in others] == [2] * 3
    conflict.run("git merge --abort")
    assert codes(conflict) == [2, 2, 2, 0]


BOTH = RULES.replace("[keys]", "[keys, docs, infra]")


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        (RULES.replace("[keys]", "[keys, infra]"), "docs"),
        (BOTH.replace("no-print", "other"), "no-print"),
        (BOTH.partition("guardrails")[0], "guardrails.forbidden_commands[0]"),
    ],
)
def test_a_repair_cannot_drop_a_rule_of_either_side(conflict, text, lost):
    assert f"would drop {lost}." in conflict.write(CONFIG, text).err


def test_a_repair_that_weakens_a_rule_is_shown_and_waits_for_the_person(conflict):
    weaker = BOTH.replace("enforce: block", "enforce: advise")
    assert "no longer as committed: no-print" in notice(conflict.write(CONFIG, weaker))
    configure(conflict.repo, weaker)
    conflict.after()
    assert (codes(conflict), conflict.write("docs/a").code) == ([2, 2, 2, 0], 2)
    assert CONFIG in notice(conflict.send("Stop"))
    conflict.hears("That is right.")
    assert codes(conflict) == [2, 0, 2, 0]


def test_a_repair_need_not_bring_back_what_the_person_took_out(agent):
    agent.hears("Begin.")
    configure(agent.repo, "protectedPaths: [keys\nguardrails: {forbidden_commands: [{pattern: 'deploy*'}]}")
    repaired = "protectedPaths: [keys]\nguardrails: {forbidden_commands: [{pattern: 'deploy*'}]}"
    assert "no longer as committed: no-print" in notice(agent.write(CONFIG, repaired))
