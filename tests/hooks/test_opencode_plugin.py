"""What the plugin does where `opencode run` cannot show it. Node plays OpenCode, and a script plays pdks."""

import json
import shutil
import subprocess

import pytest

from polydeukes.hosts.opencode.adapter import ADAPTER

pytestmark = pytest.mark.toolchain

OPENCODE = """
import { Polydeukes } from "./plugin.mjs";
const prompts = [], toasts = [];
const client = {
  session: { get: async () => ({ data: {} }), promptAsync: async ({ body }) => prompts.push(body) },
  tui: { showToast: async ({ body }) => toasts.push(body.message) },
};
const input = { client, directory: process.cwd() };
const hooks = await Polydeukes(input);
const emit = (type, more) => hooks.event({ event: { type, properties: { sessionID: "s", ...more } } });
const step = { tool: "bash", sessionID: "s", callID: "c" };
const say = (text) => hooks["chat.message"](step, { message: { agent: "plan" }, parts: [{ text }] });
const call = () => hooks["tool.execute.before"](step, { args: {} }).catch((error) => error.message);
"""


@pytest.fixture
def play(tmp_path):
    def play(pdks, steps):
        program = tmp_path / "pdks"
        program.write_text(f'#!/bin/sh\npayload=$(cat)\necho "$payload" >> payloads\n{pdks}\n')
        program.chmod(0o755)
        (tmp_path / "plugin.mjs").write_text(ADAPTER.plugin())
        ending = "console.log(JSON.stringify({ prompts, toasts, result: globalThis.result }));"
        (tmp_path / "opencode.mjs").write_text(OPENCODE + steps + ending)
        command, variables = [shutil.which("node"), "opencode.mjs"], {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        seen = json.loads(subprocess.check_output(command, cwd=tmp_path, env=variables))
        return seen, list(map(json.loads, (tmp_path / "payloads").read_text().splitlines()))

    return play


BLOCKS_STOPS = """case $payload in *'"Stop"'*) echo Not yet. >&2; exit 2;; esac"""


def test_a_blocked_stop_sends_the_same_agent_back_to_work_eight_times_at_most(play):
    steps = """await say("Go");
    for (let round = 0; round < 12; round++) {
      await emit("session.idle");
      await say(prompts.at(-1).parts[0].text);
    }"""
    seen, payloads = play(BLOCKS_STOPS, steps)
    feedback = {"agent": "plan", "parts": [{"type": "text", "text": "Stop hook feedback:\nNot yet."}]}
    assert seen == {"prompts": [feedback] * 8, "toasts": ["Not yet."]}
    assert [it["hook_event_name"] for it in payloads] == ["SessionStart", "UserPromptSubmit", *["Stop"] * 9]
    assert [it["stop_hook_active"] for it in payloads[2:4]] == [False, True]


def test_an_interrupted_turn_is_not_taken_up_again(play):
    error = '{ error: { name: "MessageAbortedError" } }'
    seen, _ = play(
        BLOCKS_STOPS, f'await say("Go"); await emit("session.error", {error}); await emit("session.idle");'
    )
    assert seen["prompts"] == []


@pytest.mark.parametrize("pdks", ["exit 1", "echo no JSON", "kill -9 $PPID"])
def test_a_hook_that_fails_blocks(play, pdks):
    seen, _ = play(pdks, "globalThis.result = await call();")
    assert "crashed" in seen["result"] or "could not judge" in seen["result"]


def test_a_call_that_fails_is_ended_once_and_a_second_copy_of_the_plugin_does_nothing(play):
    steps = """await call();
    const part = { ...step, state: { status: "error", error: "No such file" } };
    for (const _ of [1, 2]) await emit("message.part.updated", { part });
    globalThis.result = await (await import("./plugin.mjs?copy")).Polydeukes(input);"""
    seen, payloads = play("", steps)
    assert ([it["hook_event_name"] for it in payloads], seen["result"]) == (
        ["PreToolUse", "PostToolUseFailure"],
        {},
    )
