"""With the real clients, a step that a gate asks about never runs in silence."""

import pytest

from support.clients import Client
from support.command import pdks
from support.rules import configure

pytestmark = pytest.mark.toolchain

GATES = {
    "pre_command": [{"id": "make", "when": {"command": "touch *"}, "action": {"ask": "May it make a file?"}}],
    "pre_read": [{"id": "look", "when": {"path": "notes.txt"}, "action": {"ask": "May it read {path}?"}}],
}


class UnprivilegedClient(Client):
    """Claude Code lets no root bypass its permissions."""

    def confined(self, *command, **more):
        return super().confined("--unshare-user", "--uid", "1000", *command, **more)


def gated(repo, kind):
    configure(repo.write({"notes.txt": "plain words\n"}), {"on": GATES})
    return UnprivilegedClient(kind, repo).install()


def outcomes(repo):
    return [row["outcome"] for row in pdks(repo, "log", "--json").json if row["rule"] in ("make", "look")]


@pytest.mark.parametrize(
    ("kind", "flags", "logged"),
    [("claude-code", ["--permission-mode=bypassPermissions"], "asked"), ("codex", [], "blocked")],
)
def test_with_nobody_there_the_step_does_not_run(repo, kind, flags, logged):
    client = gated(repo, kind)
    made, read = client.run(client.shell("touch made"), client.read("notes.txt"), flags=flags)
    assert ("May it make a file?" in made, (repo.root / "made").exists()) == (True, False), made
    assert ("May it read notes.txt?" in read, "plain words" in read) == (True, False), read
    assert outcomes(repo) == [logged, logged]
