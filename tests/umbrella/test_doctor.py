import json
import os
import re
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from polydeukes.doctor import trial_call
from polydeukes.hosts.codex import approval as codex
from support.command import INSTALLED, pdks
from support.repos import Repo
from support.rules import CONFIG, NO_PRINT, configure

CLAUDE = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"
OFF = '{"disableAllHooks": true}'
OURS = {"command": "pdks hook codex", "enabled": True, "trustStatus": "trusted"}
APP_SERVER = """\
import json, sys
for request in map(json.loads, sys.stdin):
    print("a log line", json.dumps({"method": "notice"}), sep="\\n")
    if "id" in request:
        print(json.dumps({"id": request["id"], **ANSWERS[request["method"]]}), flush=True)
"""


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """An empty home, and a PATH with no agent client on it."""
    (tmp_path / "bin").mkdir()
    for program in (INSTALLED, *map(shutil.which, ("sh", "git", "sleep"))):
        (tmp_path / "bin" / Path(program).name).symlink_to(program)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GROK_HOME"):
        monkeypatch.delenv(name, raising=False)


def put_on_path(repo, name, script, shell="/bin/sh"):
    path = repo.root.parent / "bin" / name
    path.unlink(missing_ok=True)
    path.write_text(f"#!{shell}\n{script}\n")
    path.chmod(0o755)


def hooked(repo, host="claude-code"):
    assert pdks(repo, "adapter", host, "init").code == 0
    return repo


def doctor(repo):
    """Each check's status, detail and fix, as one text."""
    run = pdks(repo, "doctor", "--json")
    rows = run.json["checks"]
    failed = any(row["status"] == "fail" for row in rows)
    assert (run.code, run.json["ok"]) == (int(failed), not failed)
    assert all(bool(row["fix"]) == (row["status"] != "ok") for row in rows)
    return {row["check"]: "{status}: {detail} {fix}".format(**row) for row in rows}


def having(status, rows):
    return {check for check, row in rows.items() if row.startswith(status)}


def test_a_project_with_nothing_set_up_only_warns(repo):
    assert having("warn", doctor(repo)) == {"config", "sandbox", "hosts"}
    run = pdks(repo, "doctor")
    assert (run.code, "fix: Run `pdks init`." in run.out) == (0, True)


@pytest.mark.parametrize("host", ["claude-code", "codex", "grok"])
def test_a_fresh_registration_works_and_doctors_own_calls_do_not_count(repo, host):
    config = (hooked(repo, host).root / CONFIG).read_bytes()
    rows = doctor(repo)
    assert (having("fail", rows), rows[f"{host} call"][:2]) == (set(), "ok"), rows
    assert "never called" in rows[f"{host} last call"]
    assert (repo.root / CONFIG).read_bytes() == config


def test_the_last_call_is_shown(repo):
    event = {"hook_event_name": "SessionStart", "session_id": "real", "cwd": str(hooked(repo).root)}
    assert pdks(repo, "hook", "claude-code", stdin=json.dumps(event)).code == 0
    assert doctor(repo)["claude-code last call"].startswith("ok: under a minute ago")
    os.utime(repo.root / CLAUDE)
    assert doctor(repo)["claude-code last call"].startswith("warn: Claude Code has not called since")


@pytest.mark.parametrize(
    ("host", "files", "check", "message"),
    [
        ("claude-code", {CONFIG: "protectedPaths: 3"}, "config", "protectedPaths"),
        ("claude-code", {CONFIG: None}, "config", "block every call"),
        (
            "claude-code",
            {CLAUDE: '{"hooks": "pdks hook claude-code",'},
            "claude-code events",
            "not valid JSON",
        ),
        ("claude-code", {LOCAL: OFF}, "claude-code switches", "disableAllHooks"),
        ("claude-code", {f"../home/{CLAUDE}": OFF}, "claude-code switches", "home"),
        ("claude-code", {"../bin/pdks": None}, "claude-code call", "finds no pdks"),
        ("codex", {".codex/config.toml": "features.hooks = false"}, "codex switches", "hooks = false"),
        ("codex", {"../home/.codex/config.toml": "[features]\nhooks = false"}, "codex switches", "home"),
        ("codex", {".codex/config.toml": "["}, "codex switches", "not valid TOML"),
    ],
)
def test_a_fault_fails_its_check(repo, host, files, check, message):
    rows = doctor(hooked(repo, host).write(files))
    assert (check in having("fail", rows), message in rows[check]) == (True, True), rows


def test_no_git_no_state_and_a_rule_that_fails_its_example(tmp_path):
    folder = Repo(tmp_path / "plain", create=False).write({".polydeukes": ""})
    configure(folder, {"disciplines": [{**NO_PRINT, "examples": {"holds": ["print(1)"]}}]})
    assert having("fail", doctor(folder)) == {"git", "state", "config"}


def test_missing_doubled_and_narrowed_events_are_named_and_init_mends_them(repo):
    settings = json.loads((hooked(repo).root / CLAUDE).read_text())
    hooks = settings["hooks"]
    del hooks["Stop"]
    hooks["SessionStart"] *= 2
    hooks["PostToolUse"][0]["matcher"] = "Bash"
    hooks["PreToolUse"][0]["hooks"][0]["async"] = True
    row = doctor(repo.write({CLAUDE: json.dumps(settings)}))["claude-code events"]
    assert [it for it in ("Missing", ": Stop", "twice", "matcher", "Not as pdks") if it not in row] == []
    assert having("fail", doctor(hooked(repo))) == set()
    assert "also in" in doctor(repo.write({LOCAL: json.dumps(settings)}))["claude-code events"]


RELEASED = 'PATH="$PATH:$CLAUDE_PROJECT_DIR/.venv/bin" pdks hook claude-code'
RELEASED_ENDING = (
    ' || { [ $? = 2 ] || echo "If pdks is missing or crashed, ask the user to reinstall it" >&2; exit 2; }'
)


def test_the_first_releases_registration_works_and_init_refreshes_it(repo):
    settings = json.loads((hooked(repo).root / CLAUDE).read_text())
    for event, (group,) in settings["hooks"].items():
        group["hooks"][0]["command"] = RELEASED + (RELEASED_ENDING if event == "PreToolUse" else "")
    rows = doctor(repo.write({CLAUDE: json.dumps(settings)}))
    assert (having("fail", rows), rows["claude-code call"][:2]) == (set(), "ok")
    assert re.match("warn: .* Run `pdks adapter claude-code init`", rows["claude-code events"])
    assert doctor(hooked(repo))["claude-code events"].startswith("ok")


def test_git_hooks_that_are_absent_outdated_or_shared(repo, tmp_path):
    hook = hooked(repo).root / ".git/hooks/pre-commit"
    assert doctor(repo)["git hooks"].startswith("ok: pre-commit")
    hook.write_text(hook.read_text().replace("exit 1", "exit 3"))
    assert doctor(repo)["git hooks"].startswith("warn: Not as this pdks writes them: pre-commit")
    hook.unlink()
    assert re.match("warn: Not installed: pre-commit.*`pdks githook install`", doctor(repo)["git hooks"])
    repo.git("config", "core.hooksPath", tmp_path / "hooks")
    assert "`pdks githook install --shared`" in doctor(repo)["git hooks"]


def test_a_command_that_is_not_ours_is_never_run(repo):
    text = (hooked(repo).root / CLAUDE).read_text().replace("PATH=", ": > ran; PATH=")
    row = doctor(repo.write({CLAUDE: text}))["claude-code call"]
    assert (row[:4], "differs" in row, (repo.root / "ran").exists()) == ("fail", True, False)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("exit 0", "was not blocked"),
        ("echo ImportError >&2; exit 1", "ImportError"),
        ("sleep 60", "no answer"),
    ],
)
def test_a_pdks_that_does_not_judge_fails(repo, monkeypatch, script, message):
    monkeypatch.setattr(trial_call, "SECONDS", 2)
    put_on_path(hooked(repo), "pdks", script)
    row = doctor(repo)["claude-code call"]
    assert (row[:4], message in row) == ("fail", True), row


@pytest.mark.parametrize(
    ("version", "last_hook", "status", "message"),
    [
        ("1.0.0", OURS, "ok", "approved all 7"),
        ("0.154.0", OURS, "warn", "is old"),
        ("0.100.0", None, "warn", "Update Codex"),
        ("0.177.3", {**OURS, "trustStatus": "modified"}, "fail", "1 of our 7 hooks as modified"),
        ("0.177.3", {**OURS, "enabled": False}, "fail", "disabled"),
        ("0.177.3", {**OURS, "command": "./lint"}, "fail", "loads 6 of our 7"),
    ],
)
def test_what_codex_says_of_the_hooks(repo, version, last_hook, status, message):
    listing = {"result": {"data": [{"hooks": [OURS] * 6 + [last_hook]}]}} if last_hook else {"error": {}}
    answers = {"initialize": {"result": {"userAgent": f"pdks/{version} (Linux)"}}, "hooks/list": listing}
    put_on_path(hooked(repo, "codex"), "codex", f"ANSWERS = {answers!r}\n{APP_SERVER}", sys.executable)
    row = doctor(repo)["codex approval"]
    assert (row.startswith(status), message in row) == (True, True), row


def test_a_codex_that_is_absent_or_hangs_only_warns(repo, monkeypatch):
    assert doctor(hooked(repo, "codex"))["codex approval"].startswith("warn: codex is not on PATH")
    monkeypatch.setattr(codex, "SECONDS", 1)
    put_on_path(repo, "codex", "sleep 60 & echo $! > child; wait")
    started = time.monotonic()
    assert (doctor(repo)["codex approval"][:4], time.monotonic() - started < 30) == ("warn", True)
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((repo.root / "child").read_text()))
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() - started < 30, "its child outlived it"
            time.sleep(0.01)
