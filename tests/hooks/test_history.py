import json
import re
import time
from pathlib import Path

import pytest

from support.hooks import Agent, context
from support.rules import configure, listing

RECORDED = Path(__file__).with_name("recorded")
SESSION = {"s": {"transcript": True}}
SAID = listing(
    {"op": "userTexts", "re": "^"},
    {"op": "field", "name": "text"},
    of="s",
    sources=SESSION,
    message="<{value}>",
)


def typed(agent):
    return re.findall(r"at a: <(.{4})", agent.write("a").err) or re.findall(
        r": <(.{4})", agent.write("a").err
    )


@pytest.mark.parametrize(
    ("host", "journal", "starts"),
    [
        ("claude-code", "journal", ["MAIN", "Now ", "Type", "Remi"]),
        ("claude-code", "journal-subagent", []),
        ("codex", "journal", ["MAIN"]),
        ("codex", "journal-subagent", []),
    ],
)
def test_only_what_a_person_typed_is_read_however_the_journal_grows(repo, host, journal, starts):
    agent = Agent(configure(repo, {"sessionDisciplines": [SAID]}), host)
    data = (RECORDED / f"{host}.{journal}.jsonl").read_bytes()
    assert typed(agent) == []
    for start in range(0, len(data), 1999):
        with agent.journal.open("ab") as file:
            file.write(data[start : start + 1999])
        assert typed(agent) == starts[: len(typed(agent))]
    assert typed(agent) == starts
    agent.journal.write_bytes(data.replace(b'"human"', b'"robot"').replace(b'"cli"', b'"exec"') + b"\n" * 99)
    assert typed(agent) == []


def test_the_token_counts_only_in_a_typed_message(repo):
    agent = Agent(configure(repo, {"protectedPaths": ["a"], "witness": {"token": "go", "ttlMinutes": 5}}))
    row = {
        "type": "user",
        "message": {"content": "go"},
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }
    agent.send("UserPromptSubmit", prompt="go")
    agent.journal.write_text(
        json.dumps({**row, "turnOrigin": "human", "origin": {"kind": "task-notification"}}) + "\n"
    )
    assert agent.write("a").code == 2
    agent.journal.write_text(json.dumps({**row, "origin": {"kind": "human"}}))
    assert "Allowed by the user's override token" in context(agent.write("a"))


def requiring(repo, host, **evidence):
    rule = {"id": "first", "requirePrecedent": evidence, "enforce": "block"}
    return Agent(configure(repo, {"disciplines": [rule]}), host)


def test_a_precedent_is_a_call_that_succeeded_in_this_session(repo):
    agent = requiring(repo, "claude-code", command="test -e ready")
    for command, code in (
        ("echo test -e ready", 2),
        ("test -e ready", 2),
        ("mkdir ready && test -e ready", 0),
    ):
        agent.run(command)
        assert agent.write("a").code == code, command
    assert agent.write("a", session_id="other").code == 2


def test_codex_has_the_exit_code_only_in_its_journal(repo):
    agent = requiring(repo, "codex", command="echo")
    agent.journal.write_bytes((RECORDED / "codex.journal.jsonl").read_bytes())
    for call, code in (
        ("unknown", 2),
        ("exec-88f96dfc-2414-4ffc-aef3-05754b5d7ede", 2),
        ("exec-22b81fc4-61f4-496d-b970-2fdb8659745b", 0),
    ):
        agent.send("PostToolUse", tool_name="Bash", tool_input={"command": "echo"}, tool_use_id=call)
        assert agent.write("a").code == code, call


def test_a_subagent_counts_once_it_has_ended(repo):
    agent = requiring(repo, "claude-code", subagent="planner")
    agent.before("Agent", {"subagent_type": "planner"})
    agent.after(tool_response={"status": "async_launched"})
    agent.send("SubagentStart", agent_type="planner", agent_id="1")
    assert agent.write("a").code == 2
    agent.send("SubagentStop", agent_type="planner", agent_id="1")
    assert agent.write("a").code == 0


def test_the_actor_and_the_sidecar(repo):
    spawned = listing(
        "json", {"op": "agentType", "is": "coder"}, of="s", sources={"s": {"sidecar": True}}, name="spawned"
    )
    agent = Agent(
        configure(
            repo, {"sessionDisciplines": [spawned, listing({"op": "agentType", "is": "coder"}, of="actor")]}
        )
    )
    assert (agent.write("a").code, agent.write("a", agent_type="coder").code) == (0, 2)
    agent.send("SubagentStart", agent_type="coder", agent_id="1")
    assert "'spawned' broken" in agent.write("a").err


def test_our_log_keeps_no_key(repo):
    agent, key = Agent(configure(repo, {})), "sk-ant-" + "b2" * 15
    agent.run(f"echo {key}")
    kept = b"".join(path.read_bytes() for path in repo.root.rglob("*") if path.is_file())
    assert (b"echo [redacted]" in kept, key.encode() in kept) == (True, False)


def test_no_stored_file_holds_a_commands_password(repo):
    gate = {
        "when": {"command": "*psql*"},
        "action": {"run": {"command": "false", "message": "Not {command}"}},
    }
    agent = Agent(configure(repo, {"on": {"post_command": [gate]}}))
    for line in ("PGPASSWORD='canary and canary' psql db && npm test", "sh -c 'mysql -pcanary db'"):
        assert agent.ask(line).code == 0
        agent.after()
    agent.before("mcp__db__connect", {"password": "canary", "url": "pg://me:canary@host"})
    agent.after()
    files = [*repo.root.glob(".git/polydeukes-hooks/**/*"), *repo.root.glob(".polydeukes/*")]
    stored = "".join(file.read_text() for file in files if file.is_file())
    assert ("canary" in stored, '"npm test"' in stored, "Not PGPASSWORD=" in stored) == (False, True, True)


def test_a_blocked_commands_password_is_not_logged_though_its_quotes_are_gone(repo):
    rule = {"id": "no-psql", "forbidCommand": {"runs": "psql"}, "enforce": "block"}
    assert Agent(configure(repo, {"disciplines": [rule]})).ask("psql --password 'one canary' db").code == 2
    log = (repo.root / ".polydeukes/roi.log").read_text()
    assert ("canary" in log, "psql --password" in log) == (False, True)
