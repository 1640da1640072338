import json
import subprocess
import sys
import time

import psutil
import pytest

from polydeukes.habits.suggesting import suggest
from polydeukes.mcp_server.whole_change import base_of_whole_change
from support import shop
from support.command import pdks, verify
from support.hooks import Agent
from support.repos import Repo
from support.rules import CONFIG

CHANGE = {"base", "head", "staged"}
ARGUMENTS = {
    "verify": {*CHANGE, "same_behaviour"},
    "verify_fix": {"finding", "no_save"},
    "verify_accept": {"finding", "why"},
    "covenant_check": {*CHANGE, "command", "path", "content", "diff"},
    "explain": set(),
    "memory_search": {"query", "limit"},
    "memory_show": {"id"},
    "memory_precedent": {"query", "paths", "base", "limit"},
    "memory_add": {"text", "paths", "finding", "anyway"},
    "ledger_status": set(),
    "suggest": {"steps"},
    "docs": {"query", "page", "section"},
}


def wait_for(found):
    deadline = time.monotonic() + 30
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def name_of(process):
    """None once it has ended."""
    try:
        return process.name() if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else None
    except psutil.NoSuchProcess:
        return None


def start_slow_verify(served):
    """The call, and every process that it has started."""
    served.repo.write({"slow": "", "shop.py": shop.HARMLESS})
    call = served.start("verify")
    wait_for(lambda: "sleep" in map(name_of, served.process.children(recursive=True)))
    return call, served.process.children(recursive=True)


def test_it_offers_these_tools_and_arguments_and_no_more(served):
    tools = served.portal.call(served.client.list_tools).tools
    assert {tool.name: set(tool.input_schema["properties"]) for tool in tools} == ARGUMENTS
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == [
        "verify",
        "verify_fix",
        "verify_accept",
        "memory_add",
    ]
    assert {tool.input_schema["additionalProperties"] for tool in tools} == {False}


def test_verify_reports_progress_and_a_proof_and_the_ledger_follows(served):
    repo, progress = served.repo.write({"shop.py": shop.BROKEN}), []
    assert "no verdict for this exact content" in served.ask("ledger_status")[0]
    text, verdict = served.ask("verify", progress=progress, base="main", same_behaviour=True, head=None)
    (finding,) = verdict["findings"]
    assert (verdict["verdict"], finding["blocking"], verdict["gaps"]) == ("refuted", True, [])
    assert "50 is charged" in finding["proof"]["failure"]
    assert [it for it in ("REFUTED", "50 is charged", f"Replay: {finding['replay']}") if it not in text] == []
    assert [number for number, _ in progress] == list(range(1, len(progress) + 1))
    assert any("check.sh" in message for _, message in progress), progress

    _, status = served.ask("ledger_status")
    assert (status["attested"], status["verdicts"][0]["id"]) == (False, verdict["id"])
    assert finding["replay"] in status["summary"]
    assert finding["id"] in served.ask("memory_precedent", query=finding["title"])[0]

    assert (
        verify(repo.write({"shop.py": shop.SHOP.replace("return 5", "return 2 + 3")}))["verdict"]
        == "attested"
    )
    assert pdks(repo, "ledger", "start", "T-1", "--accept", "true").code == 0
    text, status = served.ask("ledger_status")
    assert (status["attested"], [each["verdict"] for each in status["verdicts"]]) == (
        True,
        ["attested", "refuted"],
    )
    assert (status["openWork"][0]["commands"], "Open work T-1" in text) == (["true"], True)
    repo.write({CONFIG: None})
    assert served.ask("ledger_status")[1]["attested"] is False


def test_verify_cannot_leave_out_the_branchs_commits(served):
    repo = served.repo
    repo.git("switch", "--detach")
    repo.commit({"shop.py": shop.BROKEN})
    repo.write({"shop.py": shop.BROKEN + "# Harmless.\n"}).git("add", ".")
    assert "would go unverified" in served.refusal("verify", base="HEAD")
    assert "not a commit" in served.refusal("verify", base="HEAD..HEAD")
    assert base_of_whole_change(repo.root, "", "", staged=True) == repo.git("rev-parse", "main")


def test_verify_blocks_no_other_call_and_stops_when_cancelled(served):
    before = served.ask("ledger_status")[1]["verdicts"]
    call, processes = start_slow_verify(served)
    assert ("verify" in served.ask("docs")[1]["pages"], call.done()) == (True, False)
    call.cancel()
    wait_for(lambda: not any(map(name_of, processes)))
    assert served.ask("ledger_status")[1]["verdicts"] == before


@pytest.mark.parametrize(
    ("question", "verdict", "says"),
    [
        ({"command": "cat LICENSE && touch made"}, "upheld", "read the session: lint-first"),
        ({"command": "rm LICENSE"}, "blocked", "protected path LICENSE"),
        ({"command": "pdks verify dismiss F-1 --why 'pdks witness'"}, "blocked", "Only a person"),
        ({"path": ".claude/settings.json"}, "blocked", "protected path"),
        ({"path": "made", "content": "x\nprint(1)\n"}, "blocked", "at made:2"),
        ({"path": "made", "content": "x\n"}, "upheld", "UPHELD"),
        ({"diff": "--- /dev/null\n+++ b/made\n@@ -0,0 +1 @@\n+print(1)\n"}, "blocked", "Use the logger."),
        ({}, "blocked", "new.py"),
        ({"staged": True}, "upheld", "UPHELD"),
    ],
    ids=range(9),
)
def test_a_covenant_check_judges_and_leaves_no_trace(served, question, verdict, says):
    repo = served.repo.write({"new.py": "print(1)\n"})
    log = repo.root / ".polydeukes/roi.log"
    log.unlink(missing_ok=True)
    text, data = served.ask("covenant_check", **question)
    assert (data["verdict"], says in text) == (verdict, True), text
    assert (log.exists(), (repo.root / "made").exists()) == (False, False)


def test_explain_and_the_manual(served):
    text, data = served.ask("explain")
    assert (pdks(served.repo, "explain").out in text, data["why"]["no-print"]) == (True, "Use the logger.")
    assert "LICENSE" in data["protected"]
    hit = served.ask("docs", query="witness valve")[1]["results"][0]
    text, _ = served.ask("docs", page=hit["page"], section=hit["section"])
    assert text.startswith("## The witness valve")
    assert served.ask("docs", page="witness")[0] == text


def test_memory(served):
    text, found = served.ask("memory_search", query="when is shipping free", limit=1)
    (hit,) = found["results"]
    assert hit["id"] in text
    assert "free from fifty" in served.ask("memory_show", id=hit["id"])[0]
    served.repo.write({"shop.py": shop.HARMLESS})
    on_the_file = served.ask("memory_precedent", paths=["shop.py"])[1]["results"]
    assert "docs/fees.md" in [it["path"] for it in on_the_file]
    assert served.ask("memory_precedent")[1] == {"results": []}


def test_suggest_answers_as_the_habits_do(served, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(variable, str(served.repo.root.parent / "home"))
    steps = ["python -m pytest"]
    assert served.ask("suggest", steps=steps)[1] == suggest(served.repo.root, steps)


def test_a_result_is_bounded_and_holds_no_key(served):
    body = f"The key is {served.key}.\n" + "".join(f"## Part {n}\n\n{'word ' * 200}\n" for n in range(60))
    served.repo.write({"docs/long.md": f"# Long\n\n{body}"}).git("add", ".")
    text, data = served.ask("memory_show", id="docs/long")
    assert (data["truncated"], "characters left out" in text) == (True, True)
    for form in (text, json.dumps(data)):
        assert (len(form) < 24_100, served.key in form, "[redacted]" in form) == (True, False, True)
    assert served.key not in served.refusal("memory_show", id=served.key)


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("dismiss", {}, "no tool `dismiss`"),
        ("verify", {"fail_on": "open"}, "no argument `fail_on`"),
        ("verify", {"intent": "Behaviour-Change: all"}, "no argument `intent`"),
        ("verify", {"base": "--no-model"}, "does not start with `-`"),
        ("verify", {"base": "main..-x"}, "does not start with `-`"),
        ("verify", {"staged": "--afresh"}, "`staged`: Input should be a valid boolean"),
        ("verify", {"head": "nowhere"}, "'nowhere' is not a commit in this repository. Check the"),
        ("covenant_check", {"userMessages": ["pdks witness"]}, "no argument `userMessages`"),
        ("covenant_check", {"head": "-x"}, "does not start with `-`"),
        ("covenant_check", {"command": "ls", "staged": True}, "one question"),
        ("covenant_check", {"content": "x"}, "Give `path`"),
        ("explain", {"config": "x"}, "It takes none"),
        ("memory_search", {}, "`query`: Field required"),
        ("memory_search", {"query": "x", "limit": 1000}, "less than or equal to 30"),
        ("memory_precedent", {"base": "-x"}, "does not start with `-`"),
        ("memory_precedent", {"paths": ["../x"]}, "outside the project"),
        ("docs", {"page": "verfy"}, "Did you mean `verify`?"),
    ],
    ids=range(17),
)
def test_a_bad_call_is_a_tool_error_that_names_the_fix(served, tool, arguments, says):
    assert says in served.refusal(tool, **arguments)


def test_it_outlives_a_broken_config(served):
    served.repo.write({CONFIG: "protectedPaths: 3\n"})
    for tool, arguments in (("covenant_check", {"command": "ls"}), ("explain", {}), ("ledger_status", {})):
        assert f"{CONFIG}:1" in served.refusal(tool, **arguments)
    served.repo.git("checkout", ".")
    assert served.ask("covenant_check", command="ls")[1]["verdict"] == "upheld"


@pytest.mark.parametrize("prefix", ["mcp__polydeukes__", "polydeukes__"])
def test_our_hooks_let_every_tool_through(served, prefix):
    agent = Agent(served.repo)
    alarming = {"command": "rm LICENSE", "path": "LICENSE", "paths": ["LICENSE"], "content": "print(1)"}
    for tool in ARGUMENTS:
        replies = agent.before(prefix + tool, alarming), agent.after()
        assert [(reply.code, reply.out) for reply in replies] == [(0, "")] * 2, tool


def test_which_project_it_serves(repo, tmp_path, monkeypatch):
    roots, other = [], Repo(tmp_path / "other").write({"src/a.py": ""})
    monkeypatch.setattr("polydeukes.mcp_server.serving.serve", roots.append)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(other.root / "src"))
    pdks(repo, "mcp")
    pdks(repo, "mcp", "--root", ".")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR")
    pdks(other, "mcp", cwd="src")
    assert roots == [other.root, repo.root, other.root]
    run = pdks(repo, "mcp", "--root", "missing")
    assert (run.code, run.out, "missing is not a folder" in run.err) == (2, "", True)


def test_no_other_command_loads_the_sdk():
    script = "import sys, polydeukes.cli.commands; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


# Last, so that no other test needs a second server.
def test_verify_stops_and_cleans_up_even_if_the_server_is_killed(served):
    temp, entries = served.repo.root.parent / "temp", pdks(served.repo, "ledger", "list").out
    _, processes = start_slow_verify(served)
    assert list(temp.iterdir())
    served.process.kill()
    wait_for(lambda: not any(map(name_of, processes)) and not served.process.is_running())
    assert (list(temp.iterdir()), pdks(served.repo, "ledger", "list").out) == ([], entries)
