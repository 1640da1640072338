"""The registrations that serve every project: the plugin's launcher, and `init --user`."""

import json
import os
import subprocess

import pytest

import polydeukes
from pdks_core.files import bundled_folder
from polydeukes.doctor.gates import reviewer
from polydeukes.hosts.claude_code import INSTALLED_PLUGINS
from polydeukes.hosts.claude_code.adapter import ADAPTER, READERS
from polydeukes.hosts.claude_code.user_adapter import USER_ADAPTER
from support.command import INSTALLED, pdks
from support.hooks import Agent
from support.rules import CONFIG, configure

PLUGIN = bundled_folder("plugin")
RULES = {"protectedPaths": ["locked"]}
OWN_SETTINGS = '{\n    "model": "opus"\n}\n'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude home"))
    monkeypatch.setenv("PATH", os.path.dirname(INSTALLED), prepend=os.pathsep)
    (tmp_path / "claude home").mkdir()
    return tmp_path / "claude home"


def launch(folder, event, text="{}", path="/usr/bin:/bin"):
    variables = {"PATH": path, "CLAUDE_PROJECT_DIR": str(folder), "CLAUDE_CODE_SESSION_ID": "s1"}
    command = ["sh", PLUGIN / "launch.sh", "plugin", event]
    run = subprocess.run(command, input=text, env=os.environ | variables, capture_output=True, text=True)
    return run.returncode, run.stdout + run.stderr


def call_of(tool, folder, **arguments):
    named = {"hook_event_name": "PreToolUse", "session_id": "s1", "cwd": str(folder)}
    return json.dumps({**named, "tool_name": tool, "tool_input": arguments})


def doctor(repo):
    checks = pdks(repo, "doctor", "--no-tests", "--json").json["checks"]
    return {it["check"].removeprefix("claude-code "): it["status"] for it in checks}


def test_the_plugins_files_agree_with_the_adapter():
    hooks = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    line = 'sh "${CLAUDE_PLUGIN_ROOT}/launch.sh" plugin '
    assert hooks == {it: [{"hooks": [ADAPTER.handler(it) | {"command": line + it}]}] for it in ADAPTER.events}
    assert (
        json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == polydeukes.__version__
    )
    assert f"readers='{READERS.replace(' ', '|')}'" in (PLUGIN / "launch.sh").read_text()


def test_with_no_config_it_is_silent_and_its_server_has_no_tools(repo):
    assert {launch(repo.root, event) for event in ADAPTER.events} == {(0, "")}
    asked = '{"method":"initialize","params":{},"id":0}\n{"method":"notifications/initialized"}\n'
    code, out = launch(repo.root, "mcp", asked)
    assert (code, json.loads(out)["id"], json.loads(out)["result"]["capabilities"]) == (0, 0, {})


def test_with_a_config_and_no_pdks_only_reads_pass(repo):
    folder = configure(repo, RULES).write({"a b/c": ""}).root / "a b"
    assert [launch(folder, "PreToolUse", call_of(tool, folder))[0] for tool in ("Read", "Write")] == [0, 2]
    assert "pipx install" in launch(folder, "SessionStart")[1]
    assert launch(folder, "Stop")[0] == 0


def test_it_follows_a_config_that_a_worktree_borrows_or_that_has_gone(repo, tmp_path):
    repo.commit({"a": ""})
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    Agent(configure(repo, RULES)).hears("Go")

    def write_in(folder):
        text = call_of("Write", folder, file_path="locked", content="")
        code, said = launch(folder, "PreToolUse", text, os.environ["PATH"])
        return code, "protected path locked" in said

    assert write_in(tmp_path / "linked") == (2, True)
    (repo.root / CONFIG).unlink()
    assert write_in(repo.root) == (2, True)


def test_a_weaker_registration_yields_only_to_one_that_has_been_heard(repo, monkeypatch):
    pdks(configure(repo, RULES), "adapter", "claude-code", "init")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    agent = Agent(repo)

    def through_the_plugin():
        monkeypatch.setenv("PDKS_SCOPE", "plugin")
        code = agent.write("locked").code
        monkeypatch.delenv("PDKS_SCOPE", raising=False)
        return code

    assert through_the_plugin() == 2
    agent.send("SessionStart")
    assert (through_the_plugin(), agent.write("locked").code) == (0, 2)


def test_an_agent_cannot_switch_them_off(repo, home, monkeypatch):
    agent = Agent(configure(repo, RULES).write({"sub/a": ""}))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root / "sub"))
    paths = (home / "polydeukes-hook.sh", home / "plugins/cache/polydeukes/x", "sub/.claude/settings.json")
    assert [agent.write(path).code for path in paths] == [2, 2, 2]
    lines = (
        "claude plugin disable polydeukes@polydeukes",
        "claude plugin disable other",
        "claude plugin list",
    )
    assert [agent.ask(line).code for line in lines] == [2, 0, 0]


def test_init_and_remove_leave_the_users_settings_as_they_were(repo, home):
    (home / "settings.json").write_text(OWN_SETTINGS)
    first, second = (pdks(repo, "adapter", "claude-code", "init", "--user") for _ in range(2))
    assert ("updated" in first.out, "already registered" in second.out) == (True, True)
    assert list(json.loads((home / "settings.json").read_text())["hooks"]) == list(ADAPTER.events)
    assert (
        repo.git("status", "--porcelain"),
        pdks(repo, "adapter", "claude-code", "remove", "--user").code,
    ) == ("", 0)
    assert {path.name: path.read_text() for path in home.iterdir()} == {"settings.json": OWN_SETTINGS}


@pytest.mark.parametrize(
    ("words", "settings", "says"),
    [
        (["codex"], "{}", "Only Claude Code"),
        (["claude-code", "--mcp"], "{}", "plugin"),
        (["claude-code"], "{", "not valid JSON"),
    ],
)
def test_what_cannot_be_registered_changes_nothing(repo, home, words, settings, says):
    (home / "settings.json").write_text(settings)
    run = pdks(repo, "adapter", *words, "init", "--user")
    assert (run.code, says in run.err, os.listdir(home)) == (2, True, ["settings.json"])


def test_doctor_knows_both(repo, home):
    pdks(repo, "adapter", "claude-code", "init")
    assert doctor(repo)["subfolders"] == "warn"
    pdks(repo, "adapter", "claude-code", "init", "--user")
    found = doctor(repo)
    assert (found["events"], found["user hooks"], "subfolders" in found) == ("ok", "ok", False)
    USER_ADAPTER.launcher.unlink()
    repo.write({".claude/settings.local.json": '{"enabledPlugins": {"polydeukes@polydeukes": true}}'})
    found = doctor(repo)
    assert (found["user hooks"], found["plugin"]) == ("fail", "warn")


def test_doctor_warns_of_a_gate_that_waits_for_a_reviewer_that_is_not_installed(repo, home):
    gate = {"unless": {"finished": "polydeukes:reviewer"}, "action": {"block": "Have it reviewed."}}
    configure(repo, {"on": {"stop": [gate]}})
    assert reviewer(repo.root).status == "warn"
    repo.write({".claude/settings.json": '{"enabledPlugins": {"polydeukes@team": true}}'})
    assert reviewer(repo.root).status == "warn"
    listed = USER_ADAPTER.home() / INSTALLED_PLUGINS
    listed.parent.mkdir(parents=True)
    listed.write_text('{"plugins": {"polydeukes@team": [{"scope": "user"}]}}')
    assert reviewer(repo.root) is None


def test_a_plugin_that_only_the_project_enables_covers_no_subfolder(repo):
    configure(repo, RULES).write({".claude/settings.json": '{"enabledPlugins": {"polydeukes@team": true}}'})
    found = doctor(repo)
    assert (found["hosts"], found["subfolders"]) == ("ok", "warn")
