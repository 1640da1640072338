"""The calls of the original project's SDKs: a process, with nothing but `pdks` on its `PATH`."""

import json
import subprocess

import pytest

from support.command import INSTALLED
from support.rules import NO_PRINT

CONFIG = {"protectedPaths": ["deploy"], "memory": {"include": ["notes/*.md"]}}
HIT = {
    "id": "notes/fees#refunds",
    "conceptId": "notes/fees",
    "docTitle": "Fees",
    "sectionTitle": "Refunds",
    "status": "stable",
    "trust": "unverified",
    "matchPath": "and",
    "stale": False,
    "supersededBy": [],
}


@pytest.fixture
def call(tmp_path):
    (tmp_path / "polydeukes.config.json").write_text(json.dumps(CONFIG))
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/fees.md").write_text(
        "---\ntitle: Fees\n---\n## Orders\n\nA flat fee.\n\n## Refunds\n\nThe full-price fee comes back.\n"
    )

    def run(*words, stdin=""):
        options = {"cwd": tmp_path, "env": {"PATH": str(tmp_path)}, "capture_output": True, "text": True}
        return subprocess.run([INSTALLED, *words], input=stdin, **options)

    return run


def creating(path):
    """With the empty arguments left out and a time as a float, as the Rust SDK writes it."""
    return json.dumps(
        {
            "toolCalls": [{"name": "save", "fileChange": {"kind": "create", "path": path, "post": "x\n"}}],
            "subagentSpawns": [{"kind": "coder"}],
            "userMessages": [{"text": "Go"}],
            "tools": {"mutating": ["save"], "shell": [], "commandArgs": []},
            "actor": {},
            "session": {
                "toolCalls": [{"name": "look"}],
                "userMessages": [{"text": "Go", "timestampMs": 1.7e12}],
                "channels": {"sidecar": "[]"},
            },
        }
    )


def test_a_call_is_upheld_or_blocked_by_status_with_the_reason_on_stderr(call):
    check = ("covenant", "check", "--enforce", "block")
    blocked = call(*check, stdin=creating("deploy/run.sh"))
    assert (blocked.returncode, "protected path deploy" in blocked.stderr) == (2, True)
    assert call(*check, stdin=creating("shop.py")).returncode == 0
    assert call(*check, stdin="[]").returncode not in (0, 2)


def test_a_diff_is_judged_with_a_layer_and_logged_where_asked(call, tmp_path):
    (tmp_path / "layer.json").write_text(json.dumps({"disciplines": [NO_PRINT]}))
    flags = ("--diff", "--enforce", "block", "--config-layer", "layer.json", "--telemetry-path", "calls.log")
    blocked = call("covenant", "check", *flags, stdin="--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+print(1)\n")
    assert (blocked.returncode, "no-print" in blocked.stderr) == (2, True)
    assert "\tblocked\tno-print\ta.py" in (tmp_path / "calls.log").read_text()
    assert call("covenant", "check", *flags).returncode == 0


def test_a_search_gives_the_fields_that_the_sdks_require(call):
    def hits(query, *more):
        return json.loads(call("memory", "search", query, "--json", *more).stdout)["results"]

    assert [{key: hit[key] for key in HIT} for hit in hits("full-price")] == [HIT]
    assert (len(hits("fee")), len(hits("fee", "--limit", "1"))) == (2, 1)
    assert hits("no-such-price-491") == []
    assert call("memory", "ingest").returncode == 0
