"""Clients that run our hook with payloads of their own, and tools that we do not know."""

import json
from pathlib import Path

import pytest

from polydeukes.hosts.codex import HOST as CODEX
from polydeukes.hosts.copilot import HOST as COPILOT
from polydeukes.hosts.event import HookEvent, HookReply
from polydeukes.hosts.grok.anchored_edits import edited
from polydeukes.hosts.registry import sender_of
from polydeukes.hosts.tools import ToolAction
from polydeukes.project.places import last_call
from support.command import pdks
from support.hooks import Agent
from support.rules import NO_PRINT, configure, logged

RULES = {
    "protectedPaths": ["locked.txt", "keys"],
    "disciplines": [NO_PRINT, {"id": "no-todo", "forbid": "TODO"}],
    "guardrails": {"forbidden_commands": [{"pattern": "npm publish"}]},
}
NO_STOP = {"on": {"stop": [{"action": {"block": "Not yet."}}]}}
PATCH = "*** Begin Patch\n*** Add File: {}\n+{}\n*** End Patch\n"
ENVELOPES = {
    "copilot": {"session_id": "s", "timestamp": "2026-01-01T00:00:00.000Z"},
    "cursor": {"conversation_id": "s", "cursor_version": "3.0", "cwd": ""},
}


@pytest.fixture
def project(repo):
    return configure(repo, RULES).write({"a.py": "x\ny\n", "locked.txt": "", "keys/a": ""})


def send(repo, client, event, registered_for="claude-code", **fields):
    place = {"cwd": str(repo.root)} if client == "copilot" else {"workspace_roots": [str(repo.root)]}
    payload = {**ENVELOPES[client], **place, "hook_event_name": event, **fields}
    return pdks(repo, "hook", registered_for, stdin=json.dumps(payload))


def grok(repo, event, tool, arguments, **fields):
    payload = {"hookEventName": event, "sessionId": "s", "cwd": str(repo.root), "toolName": tool}
    return pdks(repo, "hook", "grok", stdin=json.dumps({**payload, "toolInput": arguments, **fields}))


def history(repo):
    return list(
        map(json.loads, (repo.root / ".git/polydeukes-hooks/sessions/s.jsonl").read_text().splitlines())
    )


def test_copilots_recorded_session_passes_and_is_not_taken_for_claude_codes(project):
    text = (Path(__file__).with_name("recorded") / "copilot.payloads.jsonl").read_text()
    for payload in text.replace('"/project', f'"{project.root}').splitlines():
        run = pdks(project, "hook", "claude-code", stdin=payload)
        assert (run.code, run.out, run.err) == (0, "", "")
    assert [last_call(str(project.root), it) is None for it in ("claude-code", "copilot")] == [True, False]


@pytest.mark.parametrize("client", ENVELOPES)
def test_a_client_with_its_own_registration_is_judged_by_that_alone(project, client):
    call = {"tool_name": "Write", "tool_input": {"file_path": "locked.txt", "content": ""}}
    event = "PreToolUse" if client == "copilot" else "preToolUse"
    project.write({".cursor/hooks.json": '{"version": 1}', ".github/hooks/theirs.json": "{}"})
    assert send(project, client, event, **call).code == 2
    assert pdks(project, "adapter", client, "init").code == 0
    assert [send(project, client, event, to, **call).code for to in ("claude-code", client)] == [0, 2]


@pytest.mark.parametrize(
    ("sent", "name"),
    [
        ("github-mcp-server-get_file", "mcp__github-mcp-server__get_file"),
        ("fs-write-file", "mcp__fs__write-file"),
        ("read_bash", "read_bash"),
    ],
)
def test_copilots_mcp_tools_are_named_as_everywhere(sent, name):
    assert COPILOT.read({"hook_event_name": "PreToolUse", "tool_name": sent}).tool == name


def test_copilot_asks_the_person_and_shows_them_notices(monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    reply = HookReply()
    reply.asks, reply.notices = ["Really?"], ["A file changed."]
    shown, verdict = map(json.loads, COPILOT.answer("PreToolUse", reply)[1].splitlines())
    assert shown == {"type": "progress", "message": "A file changed."}
    assert (verdict["permissionDecision"], verdict["permissionDecisionReason"]) == ("ask", "Really?")


def test_cursors_advice_comes_with_the_result(project):
    call = {"tool_name": "Write", "tool_input": {"file_path": "b", "content": "TODO"}, "tool_use_id": "c"}
    assert send(project, "cursor", "preToolUse", **call).json == {"permission": "allow"}
    assert "no-todo" in send(project, "cursor", "postToolUse", **call).json["additional_context"]


def test_claude_code_started_from_copilots_shell_is_still_claude_code():
    payload = {"hook_event_name": "Stop", "transcript_path": "t"}
    assert sender_of(payload, "claude-code", {"COPILOT_CLI": "1"}) == "claude-code"


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("Write", {"path": "b.py", "file_text": "\nprint(1)\n"}, "at b.py:2"),
        ("Edit", {"path": "a.py", "old_str": "y", "new_str": "print(y)"}, "at a.py:2"),
        ("Edit", PATCH.format("b.py", "print(1)"), "at b.py:1"),
        ("Bash", {"command": "rm locked.txt"}, "locked.txt"),
    ],
)
def test_copilots_model_is_told_why(project, tool, arguments, says):
    run = send(project, "copilot", "PreToolUse", tool_name=tool, tool_input=arguments)
    assert (run.code, run.json["permissionDecision"]) == (2, "deny")
    assert says in run.json["permissionDecisionReason"]


def test_copilot_gets_advice_and_never_an_allow(project):
    run = send(
        project, "copilot", "PreToolUse", tool_name="Write", tool_input={"path": "b", "file_text": "TODO"}
    )
    assert (run.code, list(run.json), "no-todo" in run.out) == (0, ["additionalContext"], True)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("ok\n<shellId: 1 completed with exit code 0>", 0),
        ("<shellId: 1 completed with exit code 0>\n<shellId: 4 completed with exit code 3>", 3),
        ("<command started in background with shellId: z>", None),
    ],
)
def test_copilots_exit_code_is_the_end_of_its_text(project, text, code):
    result = {"result_type": "success", "text_result_for_llm": text}
    send(
        project,
        "copilot",
        "PostToolUse",
        tool_name="Bash",
        tool_input={"command": "make"},
        tool_result=result,
    )
    (row,) = history(project)
    assert (row["exit"], row.get("succeeded", False)) == (code, code == 0)


@pytest.mark.parametrize(
    ("client", "stop", "prompt", "key"),
    [
        ("copilot", "Stop", "UserPromptSubmit", "reason"),
        ("cursor", "stop", "beforeSubmitPrompt", "followup_message"),
    ],
)
def test_a_blocked_stops_reason_comes_back_as_no_persons_prompt(repo, client, stop, prompt, key):
    configure(repo, NO_STOP)
    reason = send(repo, client, stop).json[key]
    assert "Not yet." in reason
    send(repo, client, prompt, prompt=reason)
    send(repo, client, prompt, prompt="Go on")
    assert [row["kind"] for row in history(repo)] == ["prompt"]


def test_a_subagent_of_copilot_belongs_to_its_parents_session(repo):
    configure(repo, NO_STOP)
    child = {"agent_id": "c", "agent_type": "explore", "parent_agent_id": "s"}
    start = {"timestamp": 1, "sessionId": "s", "cwd": str(repo.root), "agentName": "explore", **child}
    assert pdks(repo, "hook", "claude-code", stdin=json.dumps(start)).code == 0
    assert send(repo, "copilot", "Stop", session_id="c", **child).code == 0
    send(repo, "copilot", "PostToolUse", session_id="c", tool_name="Read", tool_input={}, **child)
    assert [(row["kind"], row["agentId"]) for row in history(repo)] == [("started", "c"), ("call", "c")]


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("Write", {"file_path": "b.py", "content": "print(1)"}, "no-print"),
        ("Delete", {"file_path": "locked.txt"}, "locked.txt"),
        ("Shell", {"command": "rm a", "working_directory": "keys"}, "keys"),
        ("MCP:write_file", {"path": "locked.txt", "content": ""}, "locked.txt"),
    ],
)
def test_cursor_from_its_documented_payloads(project, tool, arguments, says):
    run = send(project, "cursor", "preToolUse", tool_name=tool, tool_input=arguments)
    assert (run.code, run.json["permission"], says in run.json["agent_message"]) == (2, "deny", True)


def test_cursors_exit_code_is_in_its_output(project):
    call = {"tool_name": "Shell", "tool_input": {"command": "make"}}
    assert send(project, "cursor", "preToolUse", **call).code == 0
    send(project, "cursor", "postToolUse", **call, tool_output='{"exitCode": 2, "stdout": ""}')
    assert [(row["host"], row["exit"]) for row in history(project)] == [("cursor", 2)]


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("monitor", {"command": "rm locked.txt"}, "locked.txt"),
        ("run_terminal_cmd", {"command": "npm publish"}, "npm publish"),
        ("hashline_edit", {"file_path": "locked.txt", "edits": []}, "locked.txt"),
        (
            "hashline_edit",
            {"file_path": "a.py", "edits": [{"op": "replace", "anchor": "2:ab", "content": "print(y)"}]},
            "at a.py:2",
        ),
        ("fs__write_file", {"tool_name": "fs__write_file", "tool_input": {"path": "keys/b"}}, "keys"),
    ],
)
def test_each_of_groks_tools_is_judged(project, tool, arguments, says):
    assert says in grok(project, "pre_tool_use", tool, arguments).json["reason"]


@pytest.mark.parametrize(
    ("edits", "post"),
    [
        ({"op": "write", "content": "z"}, "z"),
        ('[{"op": "replace", "anchor": "1:a", "end_anchor": "2:b", "content": ""}]', "c\n"),
        (
            [
                {"op": "insert_after", "anchor": "0:", "content": "y"},
                {"op": "replace", "anchor": "2:b", "content": "p\nq"},
                {"op": "insert_after", "anchor": "EOF", "content": "z"},
            ],
            "y\na\np\nq\nc\nz\n",
        ),
        ([{"op": "replace", "anchor": "b", "content": ""}], None),
        (None, None),
    ],
)
def test_the_text_after_an_anchored_edit(edits, post):
    assert edited("a\nb\nc\n", edits) == post


@pytest.mark.parametrize(
    ("tool", "more", "result", "code"),
    [
        ("run_terminal_command", {}, {"type": "Bash", "exit_code": 0}, 0),
        ("run_terminal_command", {}, {"type": "Bash", "exit_code": 0, "timed_out": True}, 1),
        ("run_terminal_command", {"background": True}, {"exit_code": 0}, None),
        ("run_terminal_cmd", {"is_background": True}, {"exit_code": 0}, None),
        ("run_terminal_command", {}, {"type": "BackgroundTaskStarted"}, None),
        ("run_terminal_command", {}, '{"type": "Bash", "output": [1, ', None),
        ("monitor", {}, {}, None),
    ],
)
def test_only_an_exit_code_of_zero_is_a_pass(project, tool, more, result, code):
    grok(project, "post_tool_use", tool, {"command": "pytest", **more}, toolResult=result)
    (row,) = history(project)
    assert (row["exit"], row.get("succeeded", False)) == (code, code == 0)


def test_groks_output_is_read(project):
    result = {"exit_code": 0, "output": [49], "output_for_prompt": "== 1 failed, 2 passed in 0.1s =="}
    grok(project, "post_tool_use", "run_terminal_command", {"command": "pytest | tail"}, toolResult=result)
    assert history(project)[0]["said"] == "failed"


@pytest.mark.parametrize(
    ("header", "is_a_persons"),
    [
        ({"source": "vscode", "originator": "Codex Desktop", "thread_source": "user"}, True),
        ({"source": "vscode", "originator": "codex_vscode"}, True),
        ({"source": "vscode", "originator": "some-agent-sdk"}, False),
        ({"source": "vscode", "originator": "Codex Desktop", "thread_source": "subagent"}, False),
        ({"source": "exec", "originator": "Codex Desktop"}, False),
    ],
)
def test_a_person_types_in_codexs_own_apps(header, is_a_persons):
    assert CODEX.has_a_person({"type": "session_meta", "payload": header}) is is_a_persons


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("Frobnicate", {"target_file": "locked.txt"}, "locked.txt"),
        ("Frobnicate", {"cmd": ["rm", "locked.txt"]}, "locked.txt"),
        ("Frobnicate", {"commands": ["ls", "npm publish"]}, "npm publish"),
        ("mcp__box__do", {"command": "npm publish"}, "npm publish"),
        ("create_file", {"filePath": "b.py", "content": "print(1)"}, "no-print"),
        ("find_and_replace", {"replacements": [{"filePath": "keys/a"}]}, "keys"),
        ("str_replace_editor", {"command": "create", "path": "b.py", "file_text": "print(1)"}, "no-print"),
        ("str_replace_editor", {"command": "insert", "path": "locked.txt", "new_str": "x"}, "locked.txt"),
        ("ApplyPatch", {"patch": PATCH.format("keys/b", "")}, "keys"),
        ("Write", {"file_path": "locked.txt", "body": "x"}, "would modify protected path"),
        ("Edit", {"path": "locked.txt", "diff": "x"}, "would modify protected path"),
    ],
)
def test_a_tool_that_we_do_not_know_is_judged(project, tool, arguments, says):
    reply = Agent(project).before(tool, arguments)
    assert (reply.code, says in reply.err) == (2, True), reply.err


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("Frobnicate", {"path": "a.py"}), ("Write", {"path": "a.py", "body": "x"}), ("Go", {"command": "ls"})],
)
def test_what_cannot_be_read_in_full_passes_and_is_compared_afterwards(project, tool, arguments):
    agent = Agent(project)
    assert agent.before(tool, arguments).code == 0
    project.write({"locked.txt": "changed"})
    reply = agent.after()
    assert "locked.txt" in reply.out + reply.err


@pytest.mark.parametrize(
    "tool",
    [
        *(
            "Read",
            "Grep",
            "Glob",
            "LS",
            "view",
            "LSP",
            "WebFetch",
            "Task",
            "TodoWrite",
            "Skill",
            "SlashCommand",
        ),
        *("NotebookRead", "read_file", "list_dir", "hashline_read", "grep_files", "view_image", "get_errors"),
        *(
            "SemanticSearch",
            "ReportFindings",
            "mcp__polydeukes__covenant_check",
            "polydeukes-memory_precedent",
        ),
    ],
)
def test_a_tool_that_only_reads_is_not_judged(tool):
    arguments = {"path": "locked.txt", "command": "rm locked.txt", "content": "x"}
    action = ToolAction(
        HookEvent({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments})
    )
    assert (action.is_shell, action.is_edit) == (False, False)


def test_an_editors_view_and_an_mcp_tools_input_file_are_free(project):
    calls = [("str_replace_editor", {"command": "view"}), ("mcp__web__upload", {})]
    assert [Agent(project).before(tool, {"path": "locked.txt", **more}).code for tool, more in calls] == [
        0,
        0,
    ]


@pytest.mark.parametrize("payload", ["{", '{"hook_event_name": "PreToolUse", "tool_name": "Write"}'])
def test_a_payload_that_cannot_be_judged_leaves_a_row(project, payload):
    assert pdks(project, "hook", "claude-code", stdin=payload).code == 2
    assert [row[:3] for row in logged(project)] == [["blocked", "covenant-check", "-"]]
