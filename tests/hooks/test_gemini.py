"""Gemini CLI's payloads, in the shapes that 0.72 sends."""

import json
from types import SimpleNamespace

import psutil
import pytest

from polydeukes.hosts.event import HookReply
from polydeukes.hosts.gemini import HOST
from polydeukes.hosts.tools import ToolAction
from support.command import pdks
from support.rules import NO_PRINT, configure

RULES = {"protectedPaths": ["keys"], "disciplines": [NO_PRINT, {"id": "no-todo", "forbid": "TODO"}]}
SERVER = {"server_name": "my_fs", "tool_name": "write_file"}


@pytest.fixture
def project(repo):
    return configure(repo, RULES).write({"a.py": "x\nx\n", "keys/terms.txt": "old\n", "@scope/a.py": ""})


def payload(repo, event, tool="", arguments=None, **more):
    call = {"tool_name": tool, "tool_input": arguments} if tool else {}
    common = {"session_id": "s", "transcript_path": "", "cwd": str(repo.root), "timestamp": "2026-01-01"}
    return {**common, "hook_event_name": event, **call, **more}


def send(repo, *words, **more):
    return pdks(repo, "hook", "gemini", stdin=json.dumps(payload(repo, *words, **more)))


def replacing(path, old, new, **more):
    return "replace", {
        "file_path": path,
        "instruction": "Do it",
        "old_string": old,
        "new_string": new,
        **more,
    }


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (("write_file", {"file_path": "@keys/new", "content": ""}), "protected path keys"),
        (("write_file", {"file_path": "@/keys/new", "content": ""}), "protected path keys"),
        (replacing("terms.txt", "old", "new"), "Give its path from the project's root"),
        (replacing("a.py", "x", "print(1)", allow_multiple=True), "a.py:2"),
        (replacing("new.py", "", "print(1)"), "new.py:1"),
        (("run_shell_command", {"command": "rm terms.txt", "dir_path": "keys"}), "protected path keys"),
    ],
)
def test_a_call_is_judged_by_the_file_that_it_would_really_change(project, call, says):
    run = send(project, "BeforeTool", *call)
    assert (run.code, run.json["decision"], says in run.json["reason"]) == (2, "deny", True), run.err


def test_a_read_names_the_file_that_it_would_really_show(project):
    events = (
        payload(project, "BeforeTool", "read_file", {"file_path": it}) for it in ("@a.py", "@scope/a.py")
    )
    reads = [ToolAction(HOST.read(event)).reads() for event in events]
    assert reads == [[str(project.root / "a.py")], [str(project.root / "@scope/a.py")]]


def test_an_mcp_tool_is_named_as_everywhere(project):
    call = ("mcp_my_fs_write_file", {"path": "keys/a", "content": ""})
    assert "mcp__my_fs__write_file would" in send(project, "BeforeTool", *call, mcp_context=SERVER).err


def test_advice_comes_once_and_with_the_result(project):
    call = ("write_file", {"file_path": "b.py", "content": "TODO"})
    before, after, again = (send(project, event, *call) for event in ("BeforeTool", "AfterTool", "AfterTool"))
    assert (before.code, before.out, again.out) == (0, "", "")
    assert "no-todo" in after.json["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("Output: ok\nProcess Group PGID: 7", 0),
        ("Output: Exit Code: 3\nok\nBackground PIDs: 8, 9\nProcess Group PGID: 7", 0),
        ("Output: (empty)\nExit Code: 3\nProcess Group PGID: 7", 3),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", 1),
        ("Command moved to background (PID: 7). Output hidden.", None),
    ],
)
def test_the_exit_code_is_in_the_last_lines_of_the_result(repo, ending, code):
    response = {"llmContent": f"<untrusted_context>\n{ending}\n</untrusted_context>"}
    event = payload(repo, "AfterTool", "run_shell_command", {"command": "make"}, tool_response=response)
    assert HOST.exit_code(HOST.read(event)) == code


def test_an_error_in_the_result_is_a_failed_call(repo):
    response = {"llmContent": "No.", "error": {"message": "File not found", "type": "file_not_found"}}
    assert HOST.read(payload(repo, "AfterTool", "read_file", {}, tool_response=response)).has_failed


def test_a_blocked_stops_reason_comes_back_as_no_persons_prompt(repo):
    configure(repo, {"on": {"stop": [{"action": {"block": "Not yet."}}]}})
    reason = send(repo, "AfterAgent", stop_hook_active=False).json["reason"]
    names = [HOST.read(payload(repo, "BeforeAgent", prompt=text)).name for text in (reason, "Go on")]
    assert ("Not yet." in reason, names) == (True, ["StopFeedback", "UserPromptSubmit"])


@pytest.mark.parametrize(
    ("line", "terminal", "can_ask"),
    [
        ("node /usr/bin/gemini --yolo", "/dev/pts/0", True),
        ("node /usr/bin/gemini -p go", "/dev/pts/0", False),
        ("node /usr/bin/gemini", None, False),
        ("an-editor", "/dev/pts/0", False),
    ],
)
def test_it_asks_only_where_a_person_sees_its_prompts(repo, monkeypatch, line, terminal, can_ask):
    lines = (["bash", "-c", "pdks hook gemini"], line.split())
    parents = [SimpleNamespace(cmdline=words.copy, terminal=lambda: terminal) for words in lines]
    monkeypatch.setattr(psutil.Process, "parents", lambda _: parents)
    monkeypatch.delenv("CI", raising=False)
    assert HOST.can_ask(HOST.read(payload(repo, "BeforeTool", "read_file", {}))) == can_ask


def test_an_ask_shows_its_reason_to_the_person():
    reply = HookReply()
    reply.asks.append("Really?")
    assert json.loads(HOST.answer("PreToolUse", reply)[1]) == {"decision": "ask", "systemMessage": "Really?"}
