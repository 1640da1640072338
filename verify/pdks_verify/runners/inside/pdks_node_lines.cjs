// Record which wanted lines run, with a V8 breakpoint on each that is removed when it is first hit.
//
// V8's coverage counters take a line after a call that threw for one that ran, are shared with the project's
// own coverage tool, which resets them, and are lost when a worker is killed. A breakpoint is written down at once.
"use strict";
const { openSync, readSync, writeSync, closeSync, readFileSync, realpathSync } = require("fs");
const { join } = require("path");
const { Session } = require("inspector");
const { Locator, pathOf } = require("./pdks_node_locator.cjs");
const { onUnwatchedProcess } = require("./pdks_node_children.cjs");
const { noteCompiled, mayShareScript } = require("./pdks_node_own_coverage.cjs");
const { cacheJestScripts } = require("./pdks_node_script_cache.cjs");

// Tests patch these, and we run while their patches are in place.
const { parse, stringify } = JSON;
const { PDKS_RESULTS, PDKS_PROJECT, PDKS_TRACED_FILE } = process.env;
const LOG = join(PDKS_RESULTS, "lines.jsonl");
const RUNS_NO_TESTS = /\/(npm-cli|npx-cli|pnpm|yarn|corepack)\.[cm]?js$|\/typescript\/bin\/tsc$|\/bin\/(pnpm|yarn)$|\/node_modules\/(eslint|prettier)\/bin\//;

// All processes share one log, so that a script is located once and a line is waited for until it has run once.
class Log {
  scripts = new Map();
  ran = new Set();
  #offset = 0;
  #unwritten = "";

  add(record) {
    const hadFailed = this.#unwritten !== "";
    this.#unwritten += stringify(record) + "\n";
    // A test may have replaced the file system for a while.
    if (!this.#flush() && !hadFailed) process.once("exit", () => this.#flush());
  }

  #flush() {
    try {
      const file = openSync(LOG, "a");
      writeSync(file, this.#unwritten);
      closeSync(file);
      this.#unwritten = "";
      return true;
    } catch {
      return false;
    }
  }

  // Says whether every wanted file was loaded and every line has run, so that nothing is left to learn.
  showsAll(wanted) {
    const loaded = new Set([...this.scripts.values()].flatMap((script) => Object.keys(script.located)));
    return Object.entries(wanted).every(
      ([path, { spans }]) => loaded.has(path) && spans.every(([line]) => this.ran.has(String([path, line]))),
    );
  }

  catchUp() {
    const added = readFrom(LOG, this.#offset);
    const whole = added.subarray(0, added.lastIndexOf("\n") + 1);
    this.#offset += whole.length;
    for (const record of whole.toString().split("\n").filter(Boolean).map((line) => parse(line))) {
      if (record.ran) this.ran.add(String(record.ran));
      if (record.key) this.scripts.set(record.key, record);
    }
  }
}

// Not `readFileSync`, which calls whatever spies a test has put on `fs`. Empty if the file cannot be read.
function readFrom(path, offset = 0) {
  const chunks = [];
  let file;
  try {
    file = openSync(path, "r");
    for (let size = 1; size; offset += size) {
      const chunk = Buffer.allocUnsafe(65536);
      size = readSync(file, chunk, 0, chunk.length, offset);
      chunks.push(chunk.subarray(0, size));
    }
  } catch {}
  if (file !== undefined) closeSync(file);
  return Buffer.concat(chunks);
}

function watch(log) {
  const wanted = parse(readFileSync(join(PDKS_RESULTS, "wanted-lines.json"), "utf8"));
  log.catchUp();
  if (log.showsAll(wanted)) return;
  const beginTrace = PDKS_TRACED_FILE && require("./pdks_node_trace.cjs")(log, Object.keys(wanted));
  // It is never disconnected: V8 would drop the counters of the project's own coverage.
  const session = new Session();
  session.connect();
  // A session on its own thread answers at once.
  function ask(method, parameters) {
    let answer;
    session.post(`Debugger.${method}`, parameters, (_, result) => (answer = result));
    return answer;
  }
  const locator = new Locator(realpathSync(PDKS_PROJECT), wanted, ask, (path) => readFrom(path).toString());
  const linesAt = new Map();

  function onScript(script) {
    if (!locator.mayHoldWanted(script)) return;
    log.catchUp();
    const key = `${script.hash} ${script.url}`;
    if (!log.scripts.has(key)) {
      log.scripts.set(key, { key, ...locator.locate(script) });
      log.add(log.scripts.get(key));
    }
    const breakpoints = new Map();
    for (const [path, places] of Object.entries(log.scripts.get(key).located)) {
      if (path === PDKS_TRACED_FILE) beginTrace();
      noteCompiled(script.scriptId, pathOf(script.url));
      for (const [line, lineNumber, columnNumber] of places) {
        if (log.ran.has(String([path, line]))) continue;
        const place = `${lineNumber}:${columnNumber}`;
        if (!breakpoints.has(place)) {
          const location = { scriptId: script.scriptId, lineNumber, columnNumber };
          breakpoints.set(place, []);
          linesAt.set(ask("setBreakpoint", { location }).breakpointId, breakpoints.get(place));
        }
        breakpoints.get(place).push([path, line]);
      }
    }
  }

  function onPause({ hitBreakpoints = [] }) {
    for (const breakpointId of hitBreakpoints) {
      for (const ran of linesAt.get(breakpointId) ?? []) {
        if (!log.ran.has(String(ran))) log.add({ ran });
        log.ran.add(String(ran));
      }
    }
    // A line may have several, and a function stays slow while it has any.
    for (const [breakpointId, lines] of linesAt) {
      if (!lines.every((line) => log.ran.has(String(line)))) continue;
      ask("removeBreakpoint", { breakpointId });
      linesAt.delete(breakpointId);
    }
    ask("resume");
  }

  session.on("Debugger.scriptParsed", ({ params }) => guarded(log, () => onScript(params)));
  session.on("Debugger.paused", ({ params }) => guarded(log, () => onPause(params)));
  cacheJestScripts(mayShareScript);
  ask("enable", { maxScriptsCacheSize: 0 });
}

// A fault of ours must neither reach the tests nor pass for code that nothing loaded.
function guarded(log, work) {
  try {
    work();
  } catch (error) {
    log.add({ unwatched: true, why: String(error?.stack ?? error) });
  }
}

module.exports = function watchLines(script) {
  const log = new Log();
  onUnwatchedProcess((why) => log.add({ unwatched: true, why }));
  // `node --test` has no inspector of its own when it only starts a process for each file.
  const startsFiles = process.execArgv.includes("--test") && !/test-isolation.none/.test(process.execArgv);
  if (!startsFiles && !RUNS_NO_TESTS.test(script)) guarded(log, () => watch(log));
};
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_lines.cjs
