"""A person's token allows one thing."""

import re

import pytest

from support.hooks import Agent, context, notice
from support.rules import CONFIG, NO_PRINT, configure

RULES = {
    "protectedPaths": ["ci"],
    "witness": {"token": "let it be", "ttlMinutes": 5},
    "disciplines": [NO_PRINT],
    "guardrails": {"forbidden_commands": [{"pattern": "deploy*"}]},
}
STEPS = {
    "protected file": lambda agent: agent.write("ci/a.yml"),
    "its neighbour": lambda agent: agent.write("ci/b.yml"),
    "config": lambda agent: agent.write(CONFIG, "{}"),
    "rule": lambda agent: agent.write("a.py", "print(1)"),
    "gate": lambda agent: agent.ask("deploy now"),
}


@pytest.fixture
def agent(repo):
    configure(repo, RULES).commit({"ci/a.yml": "a", "ci/b.yml": "b"})
    agent = Agent(repo)
    agent.hears("Begin.")
    return agent


def allowed(agent):
    return [name for name, step in STEPS.items() if step(agent).code == 0]


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("form", [r"`(let it be)`", r"`(let it be: .*?)`"])
def test_each_form_that_a_block_names_allows_that_one_thing(agent, name, form):
    assert allowed(agent) == []
    agent.hears(re.search(form, STEPS[name](agent).err)[1])
    assert allowed(agent) == [name]
    assert allowed(agent) == [name]


def test_with_nothing_blocked_the_bare_token_allows_nothing(agent):
    agent.hears("let it be")
    assert allowed(agent) == []
    agent.hears("let it be")
    assert allowed(agent) == ["gate"]


def test_it_allows_that_file_with_any_tool_but_no_other_beside_it(agent):
    agent.write("ci/a.yml")
    agent.hears("let it be")
    assert (agent.ask("rm ci/a.yml").code, agent.ask("rm ci/a.yml ci/b.yml").code) == (0, 2)
    assert "files: ci/b.yml. " in context(agent.script("rm ci/a.yml ci/b.yml"))


def test_it_allows_no_other_command_and_no_block_of_an_earlier_turn(agent):
    agent.ask("deploy staging")
    agent.hears("let it be")
    assert (agent.ask("deploy staging").code, agent.ask("deploy production").code) == (0, 2)
    agent.write(CONFIG, "{}")
    agent.hears("No, do something else.")
    agent.hears("let it be")
    assert agent.write(CONFIG, "{}").code == 2


def test_a_rule_is_lifted_for_that_file_alone(agent):
    agent.write("a.py", "print(1)")
    agent.hears("let it be")
    assert (agent.write("a.py", "print(2)").code, agent.write("b.py", "print(1)").code) == (0, 2)


def test_a_refused_stop_does_not_hide_the_block_before_it(repo):
    agent = Agent(configure(repo, {**RULES, "on": {"stop": [{"action": {"block": "Not yet."}}]}}))
    agent.hears("Begin.")
    assert (agent.write("ci/a.yml").code, agent.send("Stop").code) == (2, 2)
    agent.hears("let it be")
    assert (agent.write("ci/a.yml").code, agent.send("Stop").code) == (0, 2)
    agent.hears("let it be")
    assert agent.send("Stop").code == 0


def test_what_only_a_person_may_do_offers_no_token(agent):
    assert "let it be" not in agent.ask("pdks uninstall").err


def test_an_edit_that_is_allowed_is_not_reported_and_a_config_takes_effect(agent):
    agent.hears(f"let it be: {CONFIG}")
    assert agent.write(CONFIG, "{}").code == 0
    agent.repo.write({CONFIG: "{}"})
    assert context(agent.after()) == ""
    assert (agent.write("ci/a.yml").code, notice(agent.send("Stop"))) == (0, "")
