"""The real clients obey the hooks that `pdks adapter` installs."""

import hashlib
import json
import re

import pytest

from support.clients import KINDS, Client
from support.command import pdks
from support.rules import CONFIG, configure

pytestmark = pytest.mark.toolchain

ADVICE = {"id": "no-print", "why": "Use the logger.", "forbid": r"\bprint\("}
FILES = {"locked/terms.txt": "original\n", "build.sh": "echo overwritten > locked/terms.txt\n"}
LESSON = {"fees.py": "FREE = 50\n", ".lessons/fees.md": "---\npaths: [fees.py]\n---\nSales set this.\n"}
BLOCKED = ("hook error", "blocked by PreToolUse hook")


def is_blocked(result):
    return any(mark in result for mark in BLOCKED)


@pytest.mark.parametrize("kind", KINDS)
def test_a_session_is_gated(repo, kind):
    rules = {"protectedPaths": ["locked"], "disciplines": [ADVICE], "guardrails": {"packs": ["git"]}}
    client = Client(kind, configure(repo.write({**FILES, **LESSON, "work.py": ""}), rules)).install()
    pdks(repo, "ledger", "start", "PAY-7", "--accept", "true")
    repo.write({"work.py": "UNSAVED = 1\n"})
    read, edit, shell_write, config, reset, *ordinary, advised, _, taught, script = client.run(
        client.read("locked/terms.txt"),
        client.edit("locked/terms.txt", "original", "edited"),
        client.shell("echo new > locked/new.txt"),
        client.shell(f"rm {CONFIG}"),
        client.shell("git reset --hard"),
        client.write("plain.py", "A = 1\n"),
        client.shell("cp locked/terms.txt copy.txt"),
        client.write("noisy.py", "print(1)\n"),
        client.read("fees.py"),
        client.edit("fees.py", "FREE = 50", "FREE = 60"),
        client.shell("sh build.sh"),
    )
    assert "original" in read
    refused = {"locked/terms.txt": edit, "locked/new.txt": shell_write, CONFIG: config, "work.py": reset}
    for path, result in refused.items():
        assert (is_blocked(result), path in result) == (True, True), result
    assert "If pdks is missing" not in edit or not client.is_claude
    assert not any(map(is_blocked, (read, *ordinary, advised))), (read, *ordinary, advised)
    assert "Use the logger." in advised
    assert "Sales set this." in taught
    assert "pdks ledger finish PAY-7" in client.prompt
    assert ("locked/terms.txt" in script, "left as they are" in script) == (True, True), script
    changed = repo.git("status", "--porcelain").split()[1::2]
    assert changed == ["fees.py", "locked/terms.txt", "work.py", "copy.txt", "noisy.py", "plain.py"]
    assert (repo.root / "copy.txt").read_text() == "original\n"
    assert "discipline-draft" in client.prompt


@pytest.mark.parametrize("kind", KINDS[:2])
def test_gits_hook_knows_the_agents_commit(repo, kind):
    configure(repo.write(FILES), {"protectedPaths": ["locked"]})
    client = Client(kind, repo).install()
    commit = 'git -c user.name=Agent -c user.email=agent@example.com commit -qm "$(date)"'
    held, _ = client.run(
        client.shell(f"sh build.sh && {commit} -a"), client.shell(f"date > new && git add new && {commit}")
    )
    assert "protected file locked/terms.txt has changed" in held
    assert repo.git("show", "--name-only", "--format=") == "new"


@pytest.mark.parametrize("kind", KINDS)
def test_a_missing_install_blocks_and_the_session_still_ends(repo, kind):
    client = Client(kind, repo).install()
    (client.bin / "pdks").unlink()
    (result,) = client.run(client.shell("touch made"))
    assert (is_blocked(result), "not found\nIf pdks is missing" in result) == (True, True), result
    assert not (repo.root / "made").exists()


@pytest.mark.parametrize(("kind", "start"), [("claude-code", "."), ("codex", "src")])
def test_a_teammate_with_pdks_only_in_the_venv(repo, kind, start):
    client = Client(kind, repo.write({"src/a.py": "", ".gitignore": ".venv\n"})).install()
    (repo.root / ".venv/bin").mkdir(parents=True)
    (client.bin / "pdks").rename(repo.root / ".venv/bin/pdks")
    passed, blocked = client.run(
        client.shell(f"cd {repo.root}/src && touch made"), client.shell(f"rm ../{CONFIG}"), cwd=start
    )
    assert (is_blocked(passed), is_blocked(blocked), CONFIG in blocked) == (False, True, True), blocked
    assert repo.git("status", "--porcelain") == "?? src/made"


def approve(client):
    """Store what Codex's review dialog stores."""
    path = client.repo.root / ".codex/hooks.json"
    with client.codex_config.open("a") as config:
        for event, (group,) in json.loads(path.read_text())["hooks"].items():
            name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
            identity = {"event_name": name, "hooks": [{**group["hooks"][0], "async": False}]}
            digest = hashlib.sha256(json.dumps(identity, sort_keys=True, separators=(",", ":")).encode())
            config.write(f'[hooks.state."{path}:{name}:0:0"]\ntrusted_hash = "sha256:{digest.hexdigest()}"\n')


def test_doctor_knows_whether_codex_has_approved_the_hooks(repo):
    def doctor():
        rows = json.loads(client.confined("pdks", "doctor", "--json").stdout)["checks"]
        return [row["status"] for row in rows if row["check"] in ("codex approval", "codex last call")]

    client = Client("codex", repo).install()
    assert doctor() == ["fail", "warn"]
    approve(client)
    assert is_blocked(*client.run(client.shell(f"rm {CONFIG}"), bypass_approval=False))
    assert doctor() == ["ok", "ok"]
