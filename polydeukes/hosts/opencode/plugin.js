// Puts each step of OpenCode before Polydeukes. `pdks adapter opencode init` writes this file, and undoes any edit.
import { spawn } from "node:child_process";

const SETTINGS = FILLED_IN_BY_INIT;
const MOST_BLOCKED_STOPS = 8;
// OpenCode hands one object to all its plugins, so a second copy of this file can tell that it is not needed.
const served = (globalThis[Symbol.for("polydeukes")] ??= new WeakSet());

/** Run the hook. Whatever keeps it from answering comes back as `failure`. */
function runHook(payload) {
  return new Promise((resolve) => {
    const hook = spawn("sh", ["-c", SETTINGS.commands[payload.hook_event_name]], {
      cwd: payload.cwd,
      env: { ...process.env, CLAUDE_PROJECT_DIR: payload.cwd },
    });
    const fail = (why) => resolve({ failure: `Polydeukes could not judge this step: ${why}` });
    const timer = setTimeout(() => {
      hook.kill();
      fail(`no answer in ${SETTINGS.seconds} s`);
    }, SETTINGS.seconds * 1000).unref();
    let out = "";
    let err = "";
    hook.stdout.setEncoding("utf8").on("data", (text) => (out += text));
    hook.stderr.setEncoding("utf8").on("data", (text) => (err += text));
    hook.on("error", fail);
    hook.on("close", (code) => {
      clearTimeout(timer);
      if (code === 2) return resolve({ block: err.trim() || "Polydeukes blocks this step." });
      if (code !== 0) return fail(err.trim() || "its hook was ended");
      try {
        const said = JSON.parse(out || "{}");
        resolve({ advice: said.hookSpecificOutput?.additionalContext, notice: said.systemMessage });
      } catch (error) {
        fail(error);
      }
    });
    // A hook that has not read its input still answers by its exit code.
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(payload));
  });
}

const joined = (...texts) => texts.filter(Boolean).join("\n\n");

export const Polydeukes = async (input) => {
  if (served.has(input)) return {};
  served.add(input);
  const { client, directory } = input;
  const callers = new Map();
  const openCalls = new Map();
  const turns = new Map();
  let servers = [];

  /** Say who is calling. A subagent has a session of its own, and counts for the person's. */
  async function callerOf(id) {
    if (!callers.has(id)) {
      const { parentID, agent } = (await client.session.get({ path: { id } })).data ?? {};
      const subagent = parentID && { ...(await callerOf(parentID)), agent_id: id, agent_type: agent };
      callers.set(id, subagent || { session_id: id });
    }
    return callers.get(id);
  }

  function tell(message) {
    if (message) client.tui.showToast({ body: { title: "Polydeukes", message, variant: "warning" } }).catch(() => {});
  }

  async function send(event, id, fields = {}) {
    const reply = await runHook({ hook_event_name: event, cwd: directory, ...(await callerOf(id)), ...fields });
    tell(reply.notice ?? reply.failure);
    return reply;
  }

  function callOf({ tool, callID }, args) {
    const server = servers.find((name) => tool.startsWith(`${name}_`));
    const name = server ? `mcp__${server}__${tool.slice(server.length + 1)}` : tool;
    return { tool_name: name, tool_input: args, tool_use_id: callID };
  }

  function endCall({ sessionID, callID }) {
    const call = openCalls.get(`${sessionID} ${callID}`);
    openCalls.delete(`${sessionID} ${callID}`);
    return call;
  }

  /** A plugin cannot hold up a stop, so a blocked one is answered with a new message. */
  async function stop(id) {
    const turn = turns.get(id);
    if (!turn?.isOpen) return;
    turn.isOpen = false;
    const { block } = await send("Stop", id, { stop_hook_active: turn.blockedStops > 0 });
    if (!block || turns.get(id) !== turn) return;
    if (++turn.blockedStops > MOST_BLOCKED_STOPS) return tell(block);
    turn.isOpen = true;
    const parts = [{ type: "text", text: `${SETTINGS.stopFeedback}\n${block}` }];
    await client.session.promptAsync({ path: { id }, body: { agent: turn.agent, model: turn.model, parts } });
  }

  return {
    async config({ mcp }) {
      const names = Object.keys(mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
      servers = names.sort((one, other) => other.length - one.length);
    },

    async "chat.message"({ sessionID: id }, { message, parts }) {
      const prompt = joined(...parts.map((part) => !part.synthetic && part.text));
      if (prompt.startsWith(SETTINGS.stopFeedback)) return;
      const isSubagent = (await callerOf(id)).agent_id;
      const start = isSubagent || turns.has(id) ? {} : await send("SessionStart", id, { source: "startup" });
      const { block, advice } = await send(isSubagent ? "SubagentStart" : "UserPromptSubmit", id, { prompt });
      if (block) {
        tell(block);
        throw new Error(block);
      }
      if (!isSubagent) turns.set(id, { isOpen: true, blockedStops: 0, agent: message.agent, model: message.model });
      const text = joined(start.block, start.advice, advice);
      const place = { id: `${parts.at(-1)?.id ?? "prt_"}0`, sessionID: id, messageID: message.id };
      if (text) parts.push({ ...place, type: "text", text, synthetic: true });
    },

    async "tool.execute.before"(step, { args }) {
      const call = callOf(step, args);
      const { block, failure, advice } = await send("PreToolUse", step.sessionID, call);
      if (block || failure) throw new Error(block ?? failure);
      openCalls.set(`${step.sessionID} ${step.callID}`, { call, advice });
    },

    async "tool.execute.after"(step, result) {
      const child = step.tool === "task" && result?.metadata?.sessionId;
      const ended = child ? await send("SubagentStop", child) : {};
      const response = { stdout: result?.output, exit_code: result?.metadata?.exit };
      const before = endCall(step);
      const after = await send("PostToolUse", step.sessionID, { ...callOf(step, step.args), tool_response: response });
      const text = joined(ended.block, before?.advice, after.block, after.advice);
      if (!text || !result) return;
      // An MCP tool's result is a list.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text });
      else result.output = joined(result.output, text);
    },

    async event({ event: { type, properties } }) {
      const { part, sessionID } = properties ?? {};
      const failed = type === "message.part.updated" && part.state?.status === "error" && endCall(part);
      if (failed) await send("PostToolUseFailure", part.sessionID, { ...failed.call, error: part.state.error });
      // Also when the person interrupts, which is no stop to argue with.
      const isCutShort = type === "session.error" && properties.error?.name !== "ContextOverflowError";
      if (isCutShort && turns.has(sessionID)) turns.get(sessionID).isOpen = false;
      if (type === "session.idle") await stop(sessionID).catch((error) => tell(String(error)));
    },
  };
};
