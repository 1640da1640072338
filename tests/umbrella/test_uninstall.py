import os

import pytest

from support.command import pdks
from support.git_runs import commit, hook
from support.hooks import Agent
from support.repos import Repo
from support.rules import CONFIG, configure

BLOCK = [{"when": {"changed": "*.sql"}, "action": {"block": "No SQL"}}]
GITHOOKS = {"githooks": dict.fromkeys(("pre_commit", "commit_msg", "pre_push"), BLOCK)}
SKILL = ".claude/skills/discipline-draft/SKILL.md"
_GITS_OWN = {"objects", "logs", "refs", "index", "COMMIT_EDITMSG"}


def snapshot(folder):
    """Each path's mode and content, but for the config and what a commit changes."""
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
        if path.name not in (CONFIG, "journal.jsonl") and _GITS_OWN.isdisjoint(path.parts)
    }


def uninstall(repo, *flags):
    run = pdks(repo, "uninstall", *flags)
    assert run.code == 0, run.err
    return run.out


@pytest.mark.parametrize(
    ("ignored", "config"),
    [(None, "<<<<<<<"), (b"dist", None), (b"dist\r\n", "{}")],
    ids=["broken", "gone", "valid"],
)
def test_the_repository_is_as_it_was(repo, tmp_path, ignored, config):
    theirs = {".claude/settings.json": '{ "model": "x" }', ".codex/config.toml": "# Mine\n", "check": "true"}
    repo.commit({**theirs, **({".gitignore": ignored} if ignored else {})})
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    hook(repo.root / ".git/hooks/pre-commit", "#!/bin/sh\ntrue\n", 0o700)
    hook(repo.root / ".git/hooks/commit-msg", "#!/usr/bin/env python3\n", 0o750)
    (repo.root / ".git/hooks/pre-push").symlink_to("../../check")
    before = snapshot(tmp_path)
    configure(repo, GITHOOKS)
    for host in ("claude-code", "codex", "grok"):
        assert pdks(repo, "adapter", host, "init", "--mcp").code == 0
    assert pdks(repo, "init", "--flow").code == 0
    for tree in (repo, Repo(tmp_path / "linked", create=False)):
        Agent(tree).send("SessionStart")
        Agent(tree).run("true")
    repo.git("add", "-A")
    repo.git("commit", "-qnm", "Add pdks")
    said = uninstall(repo.write({CONFIG: config}))
    assert snapshot(tmp_path) == before
    assert ("restored .git/hooks/commit-msg" in said, "removed .polydeukes/" in said) == (True, True)
    assert (uninstall(repo), snapshot(tmp_path)) == ("Nothing of ours is left to remove.\n", before)


def test_what_is_the_persons_stays(repo):
    pdks(repo, "adapter", "claude-code", "init")
    repo.commit()
    repo.git("worktree", "add", "-q", "../linked")
    script = repo.root / ".git/hooks/pre-commit"
    script.write_text(f"{script.read_text()}make lint\n")
    kept = [".git/polydeukes-hooks/kept/1/a", ".git/worktrees/linked/polydeukes-hooks/0a/kept/1/b"]
    stays = dict.fromkeys([*kept, SKILL, ".git/polydeukes/ledger.jsonl", CONFIG], "mine")
    goes = dict.fromkeys([".git/polydeukes-hooks/copies/1", ".git/polydeukes/cache/1"], "")
    said = uninstall(repo.write(stays | goes))
    assert [name for name in stays | goes if (repo.root / name).exists()] == list(stays)
    assert (said.count("`pdks restore`"), script.read_text()) == (2, "#!/bin/sh\nmake lint\n")


def test_a_hook_that_other_repositories_use_is_edited_only_when_asked(repo, tmp_path):
    script = hook(tmp_path / "hooks/pre-commit", "#!/bin/sh\ntrue\n")
    configure(repo, GITHOOKS).git("config", "core.hooksPath", script.parent)
    pdks(repo, "githook", "install", "--shared")
    assert ("`pdks uninstall --shared`" in uninstall(repo), "polydeukes" in script.read_text()) == (
        True,
        True,
    )
    uninstall(repo, "--shared")
    assert (os.listdir(script.parent), script.read_text()) == (["pre-commit"], "#!/bin/sh\ntrue\n")


def test_a_file_that_cannot_be_edited_does_not_stop_the_rest(repo):
    for host in ("claude-code", "codex"):
        pdks(repo, "adapter", host, "init")
    run = pdks(repo.write({".claude/settings.json": '{"pdks hook claude-code'}), "uninstall")
    assert (run.code, "not valid JSON" in run.err, "again" in run.err) == (2, True, True)
    assert not any((repo.root / name).exists() for name in (".codex", ".git/hooks/pre-commit"))


def test_outside_git(tmp_path):
    folder = Repo(tmp_path / "plain", create=False).write({"a": ""})
    assert pdks(folder, "adapter", "codex", "init").code == 0
    uninstall(folder)
    assert sorted(os.listdir(folder.root)) == ["a", CONFIG]


def test_removing_the_last_host_takes_out_the_block_unless_githooks_need_it(repo):
    script, present = repo.root / ".git/hooks/pre-commit", []
    for host, action in (("codex", "init"), ("grok", "init"), ("codex", "remove"), ("grok", "remove")):
        pdks(repo, "adapter", host, action)
        present.append(script.exists())
    assert (present, "polydeukes" in repo.git("config", "--local", "-l")) == (
        [True, True, True, False],
        False,
    )
    for action in ("init", "remove"):
        pdks(configure(repo, GITHOOKS), "adapter", "codex", action)
    assert commit(repo, {"a.sql": ""}).stderr.startswith("No SQL")


def test_the_manual_tells_how(repo):
    assert "install --section uninstall" in pdks(repo, "docs", "search", "uninstall").out
