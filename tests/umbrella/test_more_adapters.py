"""The registrations with Copilot CLI, Gemini CLI, OpenCode and Cursor."""

import json
import subprocess

import pytest

from polydeukes.doctor import hosts as diagnose
from polydeukes.doctor.trial_call import through_the_hook
from polydeukes.hosts.adapters import adapter_for
from polydeukes.hosts.event import BEFORE, START
from polydeukes.json_text import JsonText
from support.command import INSTALLED, pdks
from support.hooks import Agent
from support.repos import Repo
from support.rules import CONFIG

READERS = {"copilot": "Read", "gemini": "read_file", "opencode": "read", "cursor": "Read"}
GEMINI, CURSOR, PLUGIN = (adapter_for(name).file for name in ("gemini", "cursor", "opencode"))
SKILL = ".agents/skills/discipline-draft/SKILL.md"

every_host = pytest.mark.parametrize("host", READERS)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Repo(tmp_path / "home", create=False)


def adapt(repo, host, *words):
    run = pdks(repo, "adapter", host, *words)
    assert run.code == 0, run.err
    return run.out


def files(repo):
    return set(repo.git("ls-files", "--others", "--exclude-standard").splitlines()) - {CONFIG, ".gitignore"}


def text(repo, name):
    return (repo.root / name).read_bytes().decode()


@pytest.mark.parametrize(
    ("host", "name", "before"),
    [
        ("gemini", GEMINI, '// Ours\r\n{\r\n\t"ui": {"theme": "a//b"} // dark\r\n}\r\n'),
        ("gemini", GEMINI, '{\n  "hooks": {\n    // soon\n  },\n  "mcpServers": {\n    /* none */\n  }\n}\n'),
        ("gemini", GEMINI, '{"hooks": {"enabled": true, "BeforeTool": [{"hooks": [{"command": "x"}]}]}}'),
        (
            "cursor",
            CURSOR,
            '{\n  "version": 1,\n  "hooks": {\n    "stop": [{"command": "x"}] // mine\n  }\n}',
        ),
        ("opencode", ".opencode/opencode.json", '{\n  "model": "a/b", // cheap\n}\n'),
    ],
)
def test_a_users_settings_and_comments_survive_init_and_remove(repo, host, name, before):
    adapt(repo.write({name: before.encode()}), host, "init", "--mcp")
    between = text(repo, name)
    assert ("pdks" in between, diagnose.events(repo.root, adapter_for(host)).status) == (True, "ok")
    assert "updated" not in adapt(repo, host, "init", "--mcp")
    adapt(repo, host, "remove")
    assert (text(repo, name), files(repo)) == (before, {name})


def test_gemini_keeps_hooks_and_server_in_one_file(repo):
    assert adapt(repo, "gemini", "init", "--mcp").count(GEMINI) == 1
    assert list(json.loads(text(repo, GEMINI))) == ["hooks", "mcpServers"]
    adapt(repo, "gemini", "remove", "--mcp")
    assert list(json.loads(text(repo, GEMINI))) == ["hooks"]
    adapt(repo, "gemini", "init", "--mcp")
    assert (adapt(repo, "gemini", "remove").count(GEMINI), files(repo)) == (1, set())


def test_gemini_would_not_load_a_trailing_comma(repo):
    run = pdks(repo.write({GEMINI: '{\n// a\n"ui": {},\n}'}), "adapter", "gemini", "init")
    assert (run.code, "not valid JSON" in run.err, "line 4" in run.err) == (2, True, True)


def test_a_hand_written_entry_of_cursor_is_replaced_where_it_stands(repo):
    old = [{"command": "pdks hook cursor", "matcher": "Shell"}, {"command": "x"}]
    adapt(repo.write({CURSOR: json.dumps({"hooks": {"preToolUse": old}})}), "cursor", "init")
    settings = json.loads(text(repo, CURSOR))
    ours, theirs = settings["hooks"]["preToolUse"]
    assert (settings["version"], ours["failClosed"], "matcher" in ours, theirs) == (1, True, False, old[1])
    assert "beforeSubmitPrompt" in settings["hooks"]


def test_what_two_hosts_share_goes_with_the_last_of_them(repo):
    for host in ("claude-code", "copilot", "gemini"):
        assert "edited" not in adapt(repo, host, "init", "--mcp")
    assert "kept .mcp.json (Claude Code uses it too)" in adapt(repo, "copilot", "remove")
    assert {".mcp.json", SKILL} <= files(repo)
    for host in ("opencode", "cursor", "copilot"):
        adapt(repo, host, "init", "--mcp")
    removed = pdks(repo, "uninstall")
    assert (removed.code, files(repo), "kept .agents" in removed.out) == (0, set(), False)


def test_the_plugin_is_rewritten_but_a_strangers_file_of_its_name_is_not(repo):
    adapter = adapter_for("opencode")
    adapt(repo, "opencode", "init", "--source", "https://example.com/pdks")
    ours = text(repo, PLUGIN)
    repo.write({PLUGIN: ours.replace("\n", "\r\n").encode("utf-8-sig")})
    assert diagnose.events(repo.root, adapter).status == "ok"
    repo.write({PLUGIN: ours.replace("throw", "return")})
    assert (diagnose.events(repo.root, adapter).status, through_the_hook(repo.root, adapter)) == (
        "fail",
        None,
    )
    assert (f"updated {PLUGIN}" in adapt(repo, "opencode", "init"), text(repo, PLUGIN)) == (True, ours)
    repo.write({PLUGIN: "export {};\n"})
    assert pdks(repo, "adapter", "opencode", "init").code == 2
    adapt(repo, "opencode", "remove")
    assert text(repo, PLUGIN) == "export {};\n"


@every_host
def test_without_pdks_a_read_passes_and_the_agent_is_told_why_a_write_does_not(repo, host):
    adapter = adapter_for(host)

    def fire(event, *call):
        payload = json.dumps(adapter.tool_payload(repo.root, *call))
        command, variables = ["sh", "-c", adapter.command(event)], {"PATH": "/usr/bin:/bin"}
        return subprocess.run(
            command, cwd=repo.root, env=variables, input=payload, capture_output=True, text=True
        )

    read, start = fire(BEFORE, READERS[host], {"path": "a"}), fire(START, "", {})
    assert (read.returncode, json.loads(read.stdout or "{}")) == (0, adapter.allowance)
    assert "pipx install" in start.stdout + start.stderr
    for call in (adapter.writing_call(repo.root / "a", ""), (adapter.host.shells[0], {"command": "rm a"})):
        run = fire(BEFORE, *call)
        assert run.returncode == 2
        assert "pipx install" in (str(json.loads(run.stdout)) if adapter.refuses_in_json else run.stderr)


@every_host
def test_hooks_and_server_find_pdks_in_the_venv(tmp_path, monkeypatch, host):
    repo, adapter = Repo(tmp_path / "sp ace $(x) 'é").write({"src/a.py": ""}), adapter_for(host)
    adapt(repo, host, "init", "--mcp")
    program = repo.root / ".venv/bin/pdks"
    program.parent.mkdir(parents=True)
    program.symlink_to(INSTALLED)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert through_the_hook(repo.root, adapter).status == "ok"
    program.unlink()
    program.write_text('#!/bin/sh\necho "$@"\n')
    program.chmod(0o755)
    entry = JsonText(text(repo, adapter.server_file)).data[adapter.server_key]["polydeukes"]
    words = [entry["command"], *entry["args"]] if "args" in entry else entry["command"]
    words = [word.replace("${workspaceFolder}", str(repo.root)) for word in words]
    start = {"gemini": repo.root, "cursor": tmp_path}.get(host, repo.root / "src")
    assert subprocess.check_output(words, cwd=start) == b"mcp\n"


@pytest.mark.parametrize(
    ("host", "name", "settings"),
    [
        ("copilot", ".github/copilot/settings.local.json", '// mine\n{"disableAllHooks": true}'),
        ("copilot", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("gemini", f"../home/{GEMINI}", '{"hooksConfig": {"enabled": false}} // off'),
        ("gemini", f"../home/{GEMINI}", '{"hooksConfig": {"disabled": ["polydeukes"]}}'),
    ],
)
def test_doctor_finds_a_switch_that_turns_the_hooks_off(repo, host, name, settings):
    adapt(repo, host, "init")
    assert diagnose.switches(repo.root, adapter_for(host)).status == "ok"
    found = diagnose.switches(repo.write({name: settings}).root, adapter_for(host))
    assert (found.status, name.removeprefix("..") in found.detail) == ("fail", True)


@pytest.mark.parametrize(
    ("host", "stored", "status"),
    [
        ("copilot", '// Managed\n{"trustedFolders": ["ROOT/.."]}', "ok"),
        ("copilot", '{"trustedFolders": ["ROOT/src", 3]}', "warn"),
        ("gemini", '{"ROOT/src": "TRUST_PARENT"}', "ok"),
        ("gemini", '{"/": "TRUST_FOLDER", "ROOT": "DO_NOT_TRUST"}', "warn"),
        ("gemini", "[", "warn"),
    ],
)
def test_doctor_knows_whether_the_folder_is_trusted(repo, home, host, stored, status):
    name = {"copilot": ".copilot/config.json", "gemini": ".gemini/trustedFolders.json"}[host]
    home.write({name: stored.replace("ROOT", str(repo.root))})
    adapt(repo, host, "init")
    assert diagnose.approval(repo.root, adapter_for(host)).status == status


def test_init_takes_a_host_from_a_person_only(repo, tmp_path):
    other = Repo(tmp_path / "other")
    assert pdks(repo, "init", "gemini").out == adapt(other, "gemini", "init")
    assert (files(repo), "`gemini`" in pdks(repo, "init", "gemeni").err) == (files(other), True)
    agent = Agent(repo)
    assert [agent.ask(line).code for line in ("pdks init codex", "pdks init")] == [2, 0]


def test_init_with_a_host_and_the_flow_gives_that_host_the_skills(repo):
    assert pdks(repo.write({"src/a.py": ""}), "init", "cursor", "--flow", cwd="src").code == 0
    assert {name.split("/")[0] for name in files(repo)} == {"src", ".cursor", ".agents"}
    assert len([name for name in files(repo) if name.endswith("SKILL.md")]) > 1
