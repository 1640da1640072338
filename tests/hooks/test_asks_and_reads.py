"""What every host makes of an ask, and which paths a call reads."""

import json

import pytest

from polydeukes.hooks.asking import refuse_if_nobody_answers
from polydeukes.hosts.event import BEFORE, STOP, HookEvent, HookReply
from polydeukes.hosts.registry import HOSTS
from polydeukes.hosts.tools import ToolAction
from support.hooks import Agent


def answer_to_an_ask(host, event_name):
    reply = HookReply()
    reply.asks.append("May it publish?")
    refuse_if_nobody_answers(host, HookEvent({"hook_event_name": event_name}), reply)
    return host.answer(event_name, reply)


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_an_ask_prompts_or_blocks_on_every_host(host):
    code, out, err = answer_to_an_ask(host, BEFORE)
    assert "May it publish?" in out + err
    assert (
        '"ask"' in out
        if host.can_ask(HookEvent({"hook_event_name": BEFORE}))
        else "nobody can be asked" in out + err
    )
    assert code == 2 or '"ask"' in out or '"deny"' in out


def test_claude_code_prompts_only_ahead_of_a_tool():
    code, out, _ = answer_to_an_ask(HOSTS["claude-code"], BEFORE)
    asked = {
        "hookEventName": BEFORE,
        "permissionDecision": "ask",
        "permissionDecisionReason": "May it publish?",
    }
    assert (code, json.loads(out)) == (0, {"hookSpecificOutput": asked})
    assert answer_to_an_ask(HOSTS["claude-code"], STOP)[0] == 2


@pytest.mark.parametrize(
    ("tool", "arguments", "paths"),
    [
        ("Read", {"file_path": "sub/../.env"}, [".env"]),
        ("Read", {"file_path": "link"}, ["link", ".env"]),
        ("Grep", {"pattern": "KEY"}, ["."]),
        ("Grep", {"pattern": "KEY", "path": "sub"}, ["sub"]),
        ("read_file", {"target_file": ".env"}, [".env"]),
        ("mcp__fs__read_multiple_files", {"paths": ["a", "b"]}, ["a", "b"]),
        ("mcp__fs__list_directory", {"path": "sub"}, []),
        ("Glob", {"pattern": "*", "path": "sub"}, []),
        ("Write", {"file_path": "a", "content": ""}, []),
        ("Read", {"file_path": "a\0b"}, []),
    ],
)
def test_the_paths_that_a_call_reads(tmp_path, tool, arguments, paths):
    (tmp_path / "link").symlink_to(".env")
    call = {"hook_event_name": BEFORE, "cwd": str(tmp_path), "tool_name": tool, "tool_input": arguments}
    assert ToolAction(HookEvent(call)).reads() == [str(tmp_path.resolve() / path) for path in paths]


@pytest.mark.parametrize("config", [None, "protectedPaths: [", "on: {pre_read: 3}"])
def test_no_read_is_blocked_by_a_missing_or_broken_config(repo, config):
    repo.write({"polydeukes.config.yaml": config} if config else {})
    reply = Agent(repo).before("Read", {"file_path": "a.py"})
    assert (reply.code, reply.out, reply.err) == (0, "", "")
