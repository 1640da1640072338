"""Planted habits, in journals that the real clients write, with a mined workflow live in their hooks."""

import re

import pytest

from support.clients import Client
from support.command import pdks
from support.journals import KNOWN, Journals, rules_of

pytestmark = pytest.mark.toolchain

VERIFY = "no-git-push-without-a-passing-verify"
ADD, COMMIT, PUSH = "git add -A", "git commit -q --allow-empty -m Work", "git push -q origin HEAD"
SHIP = f"{ADD} && {COMMIT} && {PUSH}"


@pytest.mark.parametrize("kind", ["claude-code", "codex"])
def test_every_figure_is_the_planted_one(repo, tmp_path, monkeypatch, kind):
    repo.commit({"Makefile": 'test:\n\t@test -z "$(BREAK)"\n'})
    repo.git("init", "-q", "--bare", tmp_path / "origin")
    for key, value in (
        ("remote.origin.url", tmp_path / "origin"),
        ("user.name", "T"),
        ("user.email", "t@example.com"),
    ):
        repo.git("config", key, value)
    client, earlier = Client(kind, repo).install(), Journals(tmp_path / "earlier", repo.root).add(*KNOWN)
    assert pdks(repo, "habits", "propose", "git push", "--adopt", "--journals", earlier.folder).code == 0
    repo.commit()
    shell, resume = client.shell, ["--continue"] if client.is_claude else ["resume", "--last"]
    seen = client.run(*map(shell, ("make test BREAK=1", ADD, COMMIT, PUSH, "make test")))
    seen += client.run(*map(shell, (f"make test BREAK=1 && {SHIP}", SHIP, PUSH)), flags=resume)
    seen += client.run(*client.delegate(shell("make test")), shell(f"cd . && {SHIP} 2>&1 | tail -1"))
    seen += client.run(shell(f"make test && {SHIP}"))
    last = max(client.home.rglob("*/*/*.jsonl"), key=lambda path: path.stat().st_mtime)
    with last.open("a") as journal:
        journal.write('{"type":"user","payload":{"type":"item_completed","item":{"type":"Comm')

    for variable, folder in (("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex")):
        monkeypatch.setenv(variable, str(client.home / folder))
    audit = pdks(repo, "habits", "audit", "--json").json
    (project,) = audit["projects"]
    assert (project["sessions"], project["runs"], len(project["notes"])) == (3, 4, 1)
    assert {it["step"]: it["instances"] for it in project["subjects"]} == {"git push": 5, "git commit": 4}
    assert rules_of(audit) == {
        VERIFY: (4, 5),
        "at-most-one-git-push-per-run": (3, 4),
        **{f"git-push-implies-a-prior-{step}": (5, 5) for step in ("git-add", "git-commit", "make-test")},
        **{f"exactly-one-{step}-per-git-push-run": (4, 4) for step in ("git-add", "git-commit")},
    }
    verifications = pdks(repo, "habits", "audit", "--show", "verifications", "--json").json["records"]
    assert [(it["outcome"], bool(it["subagent"])) for it in verifications] == [
        *(("failed", False), ("passed", False), ("failed", False), ("passed", True), ("passed", False))
    ]
    advised = {
        rule: number for number, text in enumerate(seen) for rule in re.findall(r"habit '(\S+)'", text)
    }
    assert advised == {VERIFY: 3, "at-most-one-git-push-per-run": 7}
    for rule, call in ((VERIFY, "call_3"), ("at-most-one-git-push-per-run", "call_2")):
        (row,) = pdks(repo, "habits", "replay", rule, "--json").json["projects"]
        assert ([it.partition(":")[2] for it in row["stops"]], row["live"]["advised"]) == ([call], 1)
