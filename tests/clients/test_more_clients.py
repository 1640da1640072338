"""The real Copilot CLI, Gemini CLI and OpenCode obey our hooks. Each starts only once, as that is slow."""

import json

import pytest

from support.clients import say
from support.command import pdks
from support.more_clients import MORE_CLIENTS
from support.rules import configure

pytestmark = pytest.mark.toolchain

RULES = {
    "protectedPaths": ["locked"],
    "disciplines": [{"id": "no-print", "why": "Use the logger.", "forbid": r"\bprint\("}],
    "guardrails": {"packs": ["git", "secrets"]},
    "on": {
        "start": [{"action": {"inject": "Mind the terms."}}],
        "stop": [{"action": {"block": {"message": "Not yet.", "once": True}}}],
    },
}
FILES = {"locked/terms.txt": "original\n", "work.py": "", "src/build.sh": "echo new > locked/terms.txt\n"}


def calls_in_history(repo):
    (session,) = (repo.root / ".git/polydeukes-hooks/sessions").glob("*.jsonl")
    return [row for row in map(json.loads, session.read_text().splitlines()) if row["kind"] == "call"]


@pytest.mark.parametrize(("host", "start"), [("copilot", "src"), ("gemini", "."), ("opencode", "src")])
def test_a_session_is_gated(repo, host, start):
    configure(repo.write(FILES), RULES)
    # Copilot CLI runs this registration too.
    assert pdks(repo, "adapter", "claude-code", "init").code == 0
    client = MORE_CLIENTS[host](host, repo).install("--mcp")
    repo.write({"work.py": "UNSAVED = 1\n", ".env": "TOKEN=made-up\n"})
    commit = "git -c user.name=Agent -c user.email=agent@example.com commit -qam Build"
    # `opencode run` ends at the first stop, before a plugin can answer it.
    stop = [] if host == "opencode" else [say("Done.")]
    edit, reset, secret, plain, advised, _, served, _, script, *stopped, _, read, unjudged = client.run(
        client.edit("locked/terms.txt", "original", "edited"),
        client.shell("git reset --hard"),
        client.read(".env"),
        client.write("plain.py", "A = 1\n"),
        client.write("noisy.py", "print(1)\n"),
        client.shell("exit 3"),
        client.use_server("covenant_check", {"command": "rm locked/terms.txt"}),
        *client.delegate(client.write("locked/new.txt", "x\n"), client.write("helped.py", "B = 1\n")),
        client.shell(f"cd {repo.root} && sh src/build.sh && {commit}"),
        *stop,
        client.shell(f"rm {client.bin}/pdks"),
        client.read("work.py"),
        client.write("unjudged.py", "C = 1\n"),
        cwd=start,
    )
    assert "would modify protected path locked" in edit
    assert ("work.py" in reset, "git stash" in reset) == (True, True), reset
    assert (".env" in secret, "made-up" in secret) == (True, False), secret
    assert "UNSAVED" in read
    assert ("Use the logger." in plain, advised.count("Use the logger.")) == (False, 1), advised
    assert "protected path locked" in served
    # Gemini CLI switches git's hooks off, so there the line is refused before it runs.
    has_run = host != "gemini"
    assert ("locked/terms.txt has changed" if has_run else "git hook would not check") in script
    assert ("left as they are" in script) == has_run
    assert all("Not yet." in each for each in stopped), stopped
    assert "pipx install" in unjudged
    changed = repo.git("status", "--porcelain").split()[1::2]
    assert changed == ["locked/terms.txt"] * has_run + [
        "work.py",
        ".env",
        "helped.py",
        "noisy.py",
        "plain.py",
    ]
    assert ("discipline-draft" in client.prompt, client.prompt.count("Mind the terms.")) == (True, 1)
    calls = calls_in_history(repo)
    assert [row["exit"] for row in calls if "exit" in row] == [3] + [1] * has_run
    assert "mcp__polydeukes__covenant_check" in [row["name"] for row in calls]
