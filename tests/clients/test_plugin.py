"""The plugin and the user's registration, in the real Claude Code."""

import json
import shutil
from pathlib import Path

import pytest

from support.clients import Client
from support.clients_model import SUBTASK
from support.command import pdks
from support.rules import configure

pytestmark = pytest.mark.toolchain

SOURCE = Path(__file__).parents[2]
CHECK = "mcp__plugin_polydeukes_polydeukes__covenant_check"


def succeed(client, *command):
    run = client.confined(*command)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def with_plugin(client):
    market = client.scratch / "clone"
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(SOURCE / name, market / name)
    succeed(client, "claude", "plugin", "marketplace", "add", market)
    succeed(client, "claude", "plugin", "install", "polydeukes@polydeukes")
    return client


def blocks(repo):
    return len(pdks(repo, "log", "--json", "--outcome", "blocked").json)


@pytest.fixture
def client(repo):
    return Client("claude-code", repo.write({"sub/a.txt": ""}))


def test_claude_code_finds_no_fault_in_the_manifests(client):
    for folder in (SOURCE, SOURCE / "plugin"):
        assert "Validation passed" in succeed(client, "claude", "plugin", "validate", "--strict", folder)


def test_the_plugin_brings_all_its_parts_to_a_subfolder(client, repo):
    review = {"unless": {"finished": "polydeukes:reviewer"}, "action": {"block": "Have it reviewed."}}
    configure(repo, {"protectedPaths": ["locked"], "on": {"pre_commit": [review]}}).commit()
    task = {"description": "Review", "prompt": SUBTASK, "subagent_type": "polydeukes:reviewer"}
    commit = client.shell("git -c user.name=a -c user.email=a@example.com commit --allow-empty -m reviewed")
    write, asked, early, _, late = with_plugin(client).run(
        client.write("locked", "x"),
        client.call(CHECK, {"command": "rm locked"}),
        commit,
        {
            **client.call("Agent", {**task, "run_in_background": False}),
            "child": [client.shell("pdks --version")],
        },
        commit,
        cwd="sub",
        flags=[f"--allowedTools={CHECK}"],
    )[:5]
    assert ("protected path locked" in write, '"verdict":"blocked"' in asked) == (True, True), (write, asked)
    assert ("Have it reviewed." in early, repo.git("log", "-1", "--format=%s")) == (True, "reviewed"), late
    assert "polydeukes:pdks-review" in client.prompt
    checks = json.loads(client.confined("pdks", "doctor", "--no-tests", "--json").stdout)["checks"]
    assert [it["status"] for it in checks if it["check"].startswith("claude-code")] == ["ok"] * 3


def test_each_call_is_judged_once_whatever_is_registered(client, repo):
    configure(repo, {"protectedPaths": ["locked"]})
    succeed(with_plugin(client.install()), "pdks", "adapter", "claude-code", "init", "--user")
    for count, folder in enumerate((".", "sub"), 1):
        [seen] = client.run(client.write("locked", "x"), cwd=folder)
        assert (seen.count("protected path locked"), blocks(repo)) == (1, count), seen
    sessions = (repo.root / ".git/polydeukes-hooks/sessions").glob("*.jsonl")
    assert [path.read_text().count('"prompt"') for path in sessions] == [1, 1]
    settings = repo.root / ".claude/settings.json"
    # One invalid value makes Claude Code drop the file, with the project's hooks.
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "cleanupPeriodDays": "soon"}))
    client.run(client.write("locked", "x"))
    assert blocks(repo) == 3


def test_with_no_config_and_no_pdks_nothing_happens(client, repo):
    succeed(with_plugin(client), "pdks", "adapter", "claude-code", "init", "--user")
    (client.bin / "pdks").unlink()
    [seen] = client.run(client.shell("echo ran"))
    assert (seen.strip(), "pdks is missing" in client.prompt) == ("ran", False)
    assert list(repo.root.rglob("*polydeukes*")) == []
