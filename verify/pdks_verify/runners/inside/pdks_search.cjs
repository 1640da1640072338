// Serves batches of scripts on the channel. They run in another process, which may hang or die.
// The argument is the command that starts that process through the project's own loader.
"use strict";
const { spawn } = require("child_process");
const fs = require("fs");
const net = require("net");
const path = require("path");
const { createInterface } = require("readline");

const GRACE_SECONDS = 3;
const MOST_MEGABYTES = 1024;
const PREFIX = "\u001epdks ";
const plan = JSON.parse(fs.readFileSync(path.join(process.env.PDKS_RESULTS, "plan.json"), "utf8"));

class Runner {
  constructor() {
    const steps = JSON.stringify(path.join(__dirname, "pdks_search_runner.cjs"));
    const options = `--require ${steps} --max-old-space-size=${MOST_MEGABYTES} ${process.env.NODE_OPTIONS ?? ""}`;
    const env = { ...process.env, NODE_OPTIONS: options };
    this.child = spawn("sh", ["-c", process.argv[2]], { env, detached: true });
    this.complaints = "";
    this.hasStarted = false;
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (data) => (this.complaints = (this.complaints + data).slice(0, 2000)));
    this.lines = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
  }

  // Returns the next message, or undefined if the process has ended or kept silent for too long.
  async message(seconds) {
    const timer = seconds && setTimeout(() => this.stop(), 1000 * seconds);
    try {
      for (;;) {
        const { value, done } = await this.lines.next();
        if (done) return undefined;
        if (value.includes(PREFIX)) return value.slice(value.indexOf(PREFIX) + PREFIX.length);
      }
    } finally {
      clearTimeout(timer);
    }
  }

  stop() {
    try {
      process.kill(-this.child.pid, "SIGKILL");
    } catch {
      // It has ended by itself.
    }
  }
}

let runner;
let refusal;

// Returns at least one reply. That of a script which took the process down is empty.
async function someReplies(request) {
  if (refusal) return request.scripts.map(() => refusal);
  runner ??= new Runner();
  runner.child.stdin.write(`${JSON.stringify(request)}\n`);
  const replies = [];
  const isLoaded = await runner.message();
  if (!isLoaded && !process.env.PDKS_LOADS_ONCE) {
    // Perhaps the project's modules cannot be loaded a second time.
    process.env.PDKS_LOADS_ONCE = "1";
    runner.stop();
    runner = undefined;
    return someReplies(request);
  }
  if (!isLoaded && !runner.hasStarted) {
    const cause = runner.complaints.split("\n").find((line) => /\w/.test(line)) ?? "Node ended";
    refusal = JSON.stringify({ refused: `it could not be loaded: ${cause.slice(0, 200)}`, reached: plan.spots });
    return someReplies(request);
  }
  runner.hasStarted = true;
  while (replies.length < request.scripts.length) {
    const reply = await runner.message(8 * request.seconds + GRACE_SECONDS);
    replies.push(reply ?? "{}");
    if (!reply) {
      runner.stop();
      runner = undefined;
      break;
    }
  }
  return replies;
}

async function serve() {
  for (const [file, text] of Object.entries(plan.files)) {
    fs.writeFileSync(path.join(process.env.PDKS_PROJECT, file), text);
  }
  const channel = new net.Socket({ fd: Number(process.env.PDKS_CHANNEL) });
  runner = new Runner();
  for await (const line of createInterface({ input: channel })) {
    const request = JSON.parse(line);
    const replies = [];
    while (replies.length < request.scripts.length) {
      const scripts = request.scripts.slice(replies.length, request.alone ? replies.length + 1 : undefined);
      replies.push(...(await someReplies({ ...request, scripts })));
    }
    channel.write(`[${replies.join(",")}]\n`);
  }
}

process.on("exit", () => runner?.stop());
process.on("SIGTERM", () => process.exit());
serve().finally(() => process.exit());
