"""Git's own hooks, run by real git."""

import os
import subprocess

from support.command import pdks
from support.hooks import Agent
from support.rules import CONFIG, configure


def git(repo, *arguments, **variables):
    return subprocess.run(
        ["git", *map(str, arguments)],
        cwd=repo.root,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


def test_an_agents_commit_is_checked_without_githooks_and_a_persons_is_not(repo):
    configure(repo, {"protectedPaths": ["ci.yml"]}).commit({"ci.yml": "1"})
    assert "created .git/hooks/pre-commit" in pdks(repo, "adapter", "claude-code", "init").out
    repo.commit()
    agent = Agent(repo)
    agent.send("UserPromptSubmit", prompt="Go")
    assert agent.ask("sh gen.sh").code == 0
    refused = git(repo.write({"ci.yml": "2"}), "commit", "-am", "x", CLAUDECODE="1")
    assert (refused.returncode, "protected file ci.yml" in refused.stderr) == (1, True)
    for config in ("<<<<<<< HEAD\n# githooks: pre_commit\n", None):
        done = git(repo.write({CONFIG: config}), "commit", "-am", "x", CLAUDECODE="")
        assert (done.returncode, done.stderr) == (0, "")
