import json
import os
import re
import shlex
import subprocess
import tomllib
from importlib import metadata
from textwrap import dedent
from types import SimpleNamespace

import pytest

from polydeukes.setup import skills
from polydeukes.setup.adapters.source import own_source
from support.command import pdks
from support.repos import Repo
from support.rules import CONFIG

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "grok": ".grok/hooks/polydeukes.json",
}
SERVER_FILES = {"claude-code": ".mcp.json", "codex": ".codex/config.toml", "grok": ".grok/config.toml"}
CLAUDE = FILES["claude-code"]
SKILL = ".claude/skills/discipline-draft/SKILL.md"
COMMON = {
    "PreToolUse",
    "PostToolUse",
    "SessionStart",
    "UserPromptSubmit",
    "SubagentStart",
    "SubagentStop",
    "Stop",
}
THEIRS = {"type": "command", "command": "./lint é"}
SETTINGS = {"model": "x", "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [THEIRS]}]}, "env": {}}

every_host = pytest.mark.parametrize("host", FILES)


def tree(repo):
    paths = (path for path in repo.root.rglob("*") if not {".git", ".polydeukes"} & set(path.parts))
    return {str(path.relative_to(repo.root)): path.is_file() and path.read_bytes() for path in paths}


def adapt(repo, action="init", host="claude-code", *flags, **more):
    run = pdks(repo, "adapter", host, action, *flags, **more)
    assert run.code == 0, run.err
    return run


def hooks(repo, host="claude-code"):
    return json.loads((repo.root / FILES[host]).read_bytes())["hooks"]


def servers(repo, host):
    text = (repo.root / SERVER_FILES[host]).read_text("utf-8-sig")
    return json.loads(text)["mcpServers"] if host == "claude-code" else tomllib.loads(text)["mcp_servers"]


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def fire(repo, host, event, cwd=".", payload=None):
    variables = dict.fromkeys(("CLAUDE_PROJECT_DIR", "GROK_WORKSPACE_ROOT"), str(repo.root))
    return subprocess.run(
        ["sh", "-c", hooks(repo, host)[event][0]["hooks"][0]["command"]],
        cwd=repo.root / cwd,
        env={"PATH": f"{repo.root.parent}/bin:/usr/bin:/bin", **({} if host == "codex" else variables)},
        input=json.dumps(payload or {}, separators=(",", ":")),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("host", "more", "step"),
    [
        ("claude-code", {"PostToolUseFailure", "ConfigChange"}, "subdirectory"),
        ("codex", set(), "approve"),
        ("grok", {"PostToolUseFailure"}, "/hooks-trust"),
    ],
)
def test_init_registers_every_event_and_only_the_gate_fails_closed(repo, host, more, step):
    assert step in adapt(repo.write({"src/a.py": ""}), host=host, cwd="src").out
    assert set(hooks(repo, host)) == COMMON | more
    for event, (group,) in hooks(repo, host).items():
        (handler,), is_gate = group.pop("hooks"), event == "PreToolUse"
        assert (group, handler["timeout"], f"pdks hook {host}" in handler["command"]) == ({}, 900, True)
        assert (handler["command"].rstrip("'").endswith("exit 2; }"), "onFailure" in handler) == (
            is_gate,
            is_gate and host != "grok",
        )
        assert not re.search(r"""[\s"':=]/\w""", handler["command"])
    assert pdks(repo, "config", "check").code == 0


@every_host
def test_a_second_init_changes_nothing_and_remove_leaves_only_the_config(repo, host):
    adapt(repo, host=host)
    first = tree(repo)
    assert (adapt(repo, host=host).out.count("skipped"), tree(repo)) == (4, first)
    adapt(repo, "remove", host)
    assert set(tree(repo)) == {CONFIG, ".gitignore"}
    assert "not registered" in adapt(repo, "remove", host).out


@pytest.mark.parametrize(
    ("indent", "newline", "mark"), [(2, "\n", ""), (4, "\r\n", "\ufeff"), ("\t", "\n", "")]
)
def test_the_files_style_is_kept(repo, indent, newline, mark):
    def styled(data):
        return (mark + json.dumps(data, indent=indent, ensure_ascii=False).replace("\n", newline)).encode()

    adapt(repo.write({CLAUDE: styled(SETTINGS)}))
    merged = {**SETTINGS, "hooks": hooks(repo)}
    assert (repo.root / CLAUDE).read_bytes() == styled(merged)
    assert merged["hooks"]["PreToolUse"][:-1] == SETTINGS["hooks"]["PreToolUse"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(SETTINGS, separators=(",", ":")),
        '{\n\n  "permissions" : { "allow": ["Bash(ls)", "a\\/b\\u00e9 ]}"] },\n  "n": 1.50e0\n\n}\n\n',
        '{ "hooks": {\n    "Notification": [],\n    "Stop": [ {"hooks": []} ] }\n}',
    ],
)
def test_remove_gives_back_the_same_bytes(repo, text):
    adapt(repo.write({CLAUDE: text.encode()}))
    assert set(hooks(repo)) > COMMON
    adapt(repo, "remove")
    assert (repo.root / CLAUDE).read_text() == text


def test_an_old_entry_is_updated_where_it_stands_and_never_doubled(repo):
    old, theirs = {"type": "command", "command": "'/opt/pdks' hook codex"}, {"hooks": [THEIRS]}
    before = {
        "PreToolUse": [theirs, {"matcher": "Bash", "hooks": [old]}, theirs, {"hooks": [old]}],
        "PostToolUse": [{"matcher": "Bash", "hooks": [THEIRS, old]}],
        "Stop": [{"hooks": [old, THEIRS]}],
    }
    run = adapt(repo.write({FILES["codex"]: json.dumps({"hooks": before})}), host="codex")
    fresh = Repo(repo.root.parent / "fresh")
    adapt(fresh, host="codex")
    after, ours = hooks(repo, "codex"), hooks(fresh, "codex")
    assert after["PreToolUse"] == [theirs, *ours["PreToolUse"], theirs]
    assert after["PostToolUse"] == [{"matcher": "Bash", **theirs}, *ours["PostToolUse"]]
    assert after["Stop"] == [{"hooks": [*ours["Stop"][0]["hooks"], THEIRS]}]
    assert f"replaced: {old['command']}" in run.out


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({FILES["codex"]: '{\n"hooks": {},\n// no\n}'}, "line 3"),
        ({FILES["codex"]: '{"hooks": {}, "hooks": {}}'}, "repeated"),
        ({FILES["codex"]: '{"description": NaN}'}, "NaN"),
        ({FILES["codex"]: "[" * 100_000}, "not valid JSON"),
        ({FILES["codex"]: "{}".encode("utf-16")}, "UTF-8"),
        ({FILES["codex"]: "[]"}, "top level"),
        ({FILES["codex"]: '{"version": 1}'}, "the key `version`"),
        ({FILES["codex"]: "\ufeff{}"}, "byte order mark"),
        ({FILES["codex"]: '{"hooks": null}'}, "`hooks` must be"),
        ({FILES["codex"]: '{"hooks": {"Stop": {}}}'}, "`hooks.Stop` must be"),
        ({FILES["codex"]: '{"hooks": {"Stop": [{"command": "x"}]}}'}, "needs `hooks`"),
        ({FILES["codex"]: '{"hooks": {"Stop": [{"matcher": [], "hooks": []}]}}'}, "`matcher`"),
        ({FILES["codex"]: '{"hooks": {"Stop": [{"hooks": [{"timeout": "5"}]}]}}'}, "`timeout`"),
        ({".codex": ""}, "Cannot read"),
        ({".agents": ""}, "Cannot read"),
        ({CONFIG: "protectedPaths: 3"}, "protectedPaths"),
    ],
)
def test_nothing_is_written_if_a_precondition_fails(repo, files, message):
    before = tree(repo.write(files))
    run = pdks(repo, "adapter", "codex", "init")
    assert (run.code, message in run.err, tree(repo)) == (2, True, before), run.err


def test_a_write_that_fails_undoes_the_earlier_ones(repo, monkeypatch):
    def replace(source, target, replace=os.replace):
        if str(target).endswith("SKILL.md"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    before = tree(repo.write({CLAUDE: json.dumps(SETTINGS)}))
    monkeypatch.setattr(os, "replace", replace)
    run = pdks(repo, "adapter", "claude-code", "init")
    assert (run.code, "No space left" in run.err, tree(repo)) == (2, True, before)


def test_the_settings_of_every_project_are_never_touched(repo, tmp_path, monkeypatch):
    home = Repo(tmp_path / "home", create=False).write({CLAUDE: "{}"})
    monkeypatch.setenv("HOME", str(home.root))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    (repo.root / ".claude").symlink_to(home.root / ".claude")
    assert "every project" in pdks(home, "adapter", "claude-code", "init").err
    assert "out of the project" in pdks(repo, "adapter", "claude-code", "init").err
    assert tree(home) == {".claude": False, CLAUDE: b"{}"}


def test_a_read_only_file_is_not_replaced(repo, monkeypatch):
    before = tree(repo.write({CLAUDE: "{}"}))
    # Root may write any file, whatever its mode.
    monkeypatch.setattr(os, "access", lambda path, _: path != repo.root / CLAUDE)
    run = pdks(repo, "adapter", "claude-code", "init")
    assert (run.code, "read-only" in run.err, tree(repo)) == (2, True, before)


def test_an_unknown_host(repo):
    run = pdks(repo, "adapter", "claude", "init")
    assert (run.code, "claude-code" in run.err, tree(repo)) == (2, True, {})


def test_remove_works_on_a_broken_config(repo):
    adapt(repo)
    adapt(repo.write({CONFIG: "["}), "remove")
    assert not (repo.root / ".claude").exists()


@every_host
def test_the_command_takes_pdks_from_path_then_from_the_venv_then_blocks(tmp_path, host):
    repo = Repo(tmp_path / "sp ace $(x) 'é").write({"src/a.py": ""})
    adapt(repo, host=host)
    missing = fire(repo, host, "PreToolUse")
    assert (missing.returncode, "reinstall" in missing.stdout + missing.stderr) == (2, True)
    assert 2 not in {fire(repo, host, event).returncode for event in ("Stop", "UserPromptSubmit")}
    program(repo.root / ".venv/bin/pdks", 'echo venv "$@"')
    assert fire(repo, host, "PreToolUse", cwd="src").stdout == f"venv hook {host}\n"
    for ending, code, says_more in (("exit 0", 0, False), ("exit 2", 2, False), ("exit 1", 2, True)):
        program(tmp_path / "bin/pdks", f"echo path; {ending}")
        run = fire(repo, host, "PreToolUse")
        assert (run.returncode, run.stdout[:4], "reinstall" in run.stdout + run.stderr) == (
            code,
            "path",
            says_more,
        )


def calling(host, tool, arguments):
    keys = ("toolName", "toolInput") if host == "grok" else ("tool_name", "tool_input")
    return {"cwd": "/project", **dict(zip(keys, (tool, arguments), strict=True))}


def shell(*commands):
    return [("Bash", {"command": command}) for command in commands]


SHELL_READS = shell(
    *("cat my-file.py", "ls -la src", "rg -n 'a b' src", "rg --files", "sed -n '1,200p' my-file.py"),
    *('grep -rn "a b" .', 'find . -type f -name "*.py"'),
)
SHELL_WRITES = shell(
    *("cat a > b", "cat a; rm a", "cat a\nrm a", "cat $(rm a)", "ls | xargs rm", "catch", 'cat "a" && rm a'),
    *("sed -n 1p -i a", "sed -n 1p a '-i'", "sed -n '1w b' a", "rg --pre rm x", "rg '--pre' rm x"),
    *("find . -delete", "find -name a -delete", "findmnt"),
)
READS = {
    "claude-code": [*((tool, {"path": "a"}) for tool in ("Read", "Grep", "Glob")), *SHELL_READS],
    "codex": SHELL_READS,
    "grok": [("read_file", {"target_file": "a"})],
}
WRITES = {
    "claude-code": [
        ("Write", {"content": '"tool_name": "Read", "tool_input"'}),
        ("mcp__proxy__call", {"tool_name": "Read"}),
        ("ReadAndWrite", {}),
        *SHELL_WRITES,
    ],
    "codex": [("apply_patch", {"command": "cat a"}), *SHELL_WRITES],
    "grok": [("write", {"toolName": "read_file"})],
}


@every_host
def test_without_pdks_only_reads_pass_and_the_person_is_told_how_to_install(repo, host):
    adapt(repo, "init", host, "--source", "git@example.com:team/polydeukes.git")
    for calls, code in ((READS[host], 0), (WRITES[host], 2)):
        codes = [fire(repo, host, "PreToolUse", payload=calling(host, *call)).returncode for call in calls]
        assert [call for call, it in zip(calls, codes, strict=True) if it != code] == []
    start, how = (
        fire(repo, host, "SessionStart"),
        "pipx install git+ssh://git@example.com/team/polydeukes.git",
    )
    assert how in (start.stderr if host == "grok" else json.loads(start.stdout)["systemMessage"])
    assert [fire(repo, host, event).returncode for event in ("PostToolUse", "Stop")] == [0, 0]
    program(repo.root / ".venv/bin/pdks", "exit 2")
    blocked = calling(host, *READS[host][0])
    assert [fire(repo, host, it, payload=blocked).returncode for it in ("PreToolUse", "Stop")] == [2, 2]
    assert "already registered" in adapt(repo, "init", host).out


@pytest.mark.parametrize("address", ["https://me:key@example.com/x", "/my/clone", "https://a/b;id"])
def test_a_source_that_is_unfit_to_commit_is_refused(repo, address):
    run = pdks(repo, "adapter", "codex", "init", "--source", address)
    assert (run.code, "key" in run.err, tree(repo)) == (2, False, {})


def test_the_source_is_where_this_pdks_came_from(repo, tmp_path, monkeypatch):
    def source_if(origin):
        installed = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
        monkeypatch.setattr(metadata, "distribution", lambda _: installed)
        return own_source()

    from_a_clone = {"url": repo.root.as_uri(), "dir_info": {}}
    assert (source_if(None), source_if(from_a_clone)) == ("", "")
    repo.git("remote", "add", "origin", "https://example.com/a.git")
    assert source_if(from_a_clone) == "git+https://example.com/a.git"
    assert source_if({"url": "ssh://git@example.com/b", "vcs_info": {}}) == "git+ssh://git@example.com/b"


def test_init_warns_of_what_would_not_work(repo, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    said = adapt(repo.write({".gitignore": ".claude/\n"})).err
    assert ("will not find pdks" in said, "git ignores" in said) == (True, True)
    program(repo.root / ".venv/bin/pdks", "")
    assert adapt(repo.write({".gitignore": ""})).err == ""


def test_a_skill_is_updated_until_it_is_edited(repo, tmp_path, monkeypatch):
    release = Repo(tmp_path / "earlier", create=False).write({"discipline-draft/SKILL.md": "Earlier.\n"})
    with monkeypatch.context() as earlier:
        earlier.setattr(skills, "bundled_folder", lambda _: release.root)
        adapt(repo)
    repo.write({SKILL: (repo.root / SKILL).read_bytes().replace(b"\n", b"\r\n")})
    assert f"updated {SKILL}" in adapt(repo).out
    edited = (repo.root / SKILL).read_bytes().replace(b"one real", b"two real")
    repo.write({SKILL: edited})
    for action in ("init", "remove"):
        assert (f"kept {SKILL}" in adapt(repo, action).out, tree(repo)[SKILL]) == (True, edited)


def test_the_skills_own_example_works(repo):
    adapt(repo)
    layer, commands = re.findall(r"```\w+\n(.*?) *```", (repo.root / SKILL).read_text(), re.DOTALL)
    repo.commit()
    repo.commit({"tests/test_a.py": "time.sleep(1)\n", "discipline-draft.yaml": dedent(layer)})
    check, backtest = (pdks(repo, *shlex.split(line)[1:]) for line in commands.splitlines())
    assert ("3 examples" in check.out, "would have stopped 1 of" in backtest.out) == (True, True)


@every_host
def test_the_server_is_registered_once_and_starts_from_anywhere(tmp_path, host):
    repo = Repo(tmp_path / "sp ace $(x) 'é").write({"src/a.py": ""})
    assert f"created {SERVER_FILES[host]}" in adapt(repo, "init", host, "--mcp").out
    first, entry = tree(repo), servers(repo, host)["polydeukes"]
    assert (adapt(repo, "init", host, "--mcp").out.count("skipped"), tree(repo)) == (5, first)
    assert (entry.get("tool_timeout_sec") or entry["timeout"] / 1000) == 3600
    program((tmp_path if host == "grok" else repo.root / ".venv") / "bin/pdks", 'echo "$@"')
    variables = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "CLAUDE_PROJECT_DIR": str(repo.root)}
    started = subprocess.check_output(
        [entry["command"], *entry["args"]], cwd=repo.root / "src", env=variables
    )
    assert started == b"mcp\n"
    adapt(repo, "remove", host)
    assert {path for path in tree(repo) if not path.startswith(("src", ".venv"))} == {CONFIG, ".gitignore"}


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("claude-code", '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"db": {"command": "é"}\r\n\t}\r\n}'),
        ("codex", '\ufeff# Ours, é.\r\nmodel = "x" # why\r\n\r\n[mcp_servers.db]\r\ncommand = "db"\r\n\r\n'),
        ("codex", "n = nan\n# No line end"),
        ("codex", 'mcp_servers = {db = {command = "db"}} # Inline.\r\nmodel = "x"\r\n'),
        ("codex", 'mcp_servers.db.command = "db"\n'),
        ("codex", '[mcp_servers.db]\ncommand = "db"\n\n[features]\nhooks = true\n'),
    ],
)
def test_the_other_servers_keep_their_bytes(repo, host, text):
    adapt(repo.write({SERVER_FILES[host]: text.encode()}), "init", host, "--mcp")
    written = tree(repo)[SERVER_FILES[host]]
    assert ("polydeukes" in servers(repo, host), written.count(b"\r")) == (
        True,
        written.count(b"\n") * ("\r" in text),
    )
    adapt(repo, "remove", host, "--mcp")
    assert (tree(repo)[SERVER_FILES[host]], set(hooks(repo, host)) >= COMMON) == (text.encode(), True)


def test_a_hand_written_server_is_kept_by_init_and_taken_out_by_remove(repo):
    before, after = 'model = "x"', '\n\n# The database.\n[mcp_servers.review-db]\ncommand = "db"\n'
    ours = '\n[mcp_servers."review"]\ncommand = "uvx"\n# Pinned.\nargs = [\n  "polydeukes",\n  "mcp",\n]\n'
    text = (before + ours + '\n[mcp_servers.review.env]\nA = "1"' + after).encode()
    run = adapt(repo.write({SERVER_FILES["codex"]: text}), "init", "codex", "--mcp")
    assert ("kept .codex/config.toml" in run.out, tree(repo)[SERVER_FILES["codex"]]) == (True, text)
    adapt(repo, "remove", "codex")
    assert tree(repo)[SERVER_FILES["codex"]].decode() == before + after


@pytest.mark.parametrize(
    ("host", "text", "message"),
    [
        ("claude-code", "{,}", "not valid JSON"),
        ("claude-code", '{"mcpServers": []}', "must be objects"),
        ("claude-code", '{"mcpServers": {"polydeukes": {"command": "other"}}}', "does not run `pdks mcp`"),
        ("codex", "model =", "not valid TOML"),
        ("codex", "mcp_servers = 1", "must be a table"),
    ],
)
def test_a_list_of_servers_that_cannot_be_edited_stops_init_but_not_remove(repo, host, text, message):
    before = tree(repo.write({SERVER_FILES[host]: text}))
    run = pdks(repo, "adapter", host, "init", "--mcp")
    assert (run.code, message in run.err, tree(repo)) == (2, True, before), run.err
    adapt(repo, "remove", host)
    assert tree(repo) == before


def test_a_list_of_servers_outside_the_project_is_not_touched(repo, tmp_path):
    (repo.root / ".mcp.json").symlink_to(tmp_path / "theirs.json")
    run = pdks(repo, "adapter", "claude-code", "init", "--mcp")
    assert (".mcp.json leads out" in run.err, (tmp_path / "theirs.json").exists()) == (True, False)
