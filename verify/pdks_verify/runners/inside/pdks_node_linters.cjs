// Note the linters and coverage thresholds that fail, and on a second pass let the script go on after them.
// A run of only some tests goes past them from the start.
"use strict";
const { appendFileSync, existsSync, readFileSync } = require("fs");
const { join, relative } = require("path");

const LINTER =
  /\/node_modules\/(eslint|prettier|oxlint|oxfmt|stylelint|standard|semistandard|xo|jshint|tslint|tsd|knip|publint|svelte-check|vue-tsc|markdownlint-cli2?|@biomejs\/biome|typescript(?=\/bin\/tsc$))\//;
const MEASURES_COVERAGE = /\/node_modules\/(vitest|jest|jest-cli|c8|nyc)\//;
const MISSED_THRESHOLD = /Coverage for .* does not meet .*threshold|Jest: .*(coverage threshold for|Uncovered count for)/;
const RUNS_SCRIPTS =
  /\/node_modules\/(npm|pnpm|yarn|corepack|npm-run-all2?|concurrently|cross-env|c8|nyc)\/|\/(npm-cli|npx-cli|pnpm|yarn[\d.-]*)\.[cm]?js$/;
const TYPE_ERROR = /^(.+)\(\d+,\d+\): error TS/gm;
const { PDKS_RESULTS, PDKS_PAST_LINTERS, PDKS_SELECTION } = process.env;
const STARTED = join(PDKS_RESULTS, "started-linters");
const failed = new Set();

function noteAtExit(linter) {
  // Around all listeners, so that it has the last word on the exit status.
  const emit = process.emit;
  process.emit = function (event, ...given) {
    const result = emit.call(this, event, ...given);
    if (event === "exit" && process.exitCode && (failed.size || linter)) {
      const names = failed.size ? [...failed] : [linter];
      appendFileSync(join(PDKS_RESULTS, "failed-linters"), names.map((name) => `${name}\n`).join(""));
      if (PDKS_PAST_LINTERS) process.exitCode = 0;
    }
    return result;
  };
}

function onOutput(stream, look) {
  const { write } = stream;
  stream.write = function (text, ...rest) {
    look(String(text));
    return write.call(this, text, ...rest);
  };
}

// By file, so that an old error does not excuse a new one elsewhere.
function noteTypeError(file) {
  failed.add(`tsc in ${relative(process.env.PDKS_PROJECT, file)}`);
}

function watchLinter(name) {
  const call = `${JSON.stringify([process.cwd(), ...process.argv])}\n`;
  const mayBuild = name === "tsc" && !process.argv.includes("--noEmit");
  const hasRun = () => existsSync(STARTED) && readFileSync(STARTED, "utf8").includes(call);
  if (!PDKS_PAST_LINTERS) appendFileSync(STARTED, call);
  else if (!mayBuild && (PDKS_SELECTION || hasRun())) process.exit(0);
  if (name.endsWith("tsc")) {
    onOutput(process.stdout, (text) => [...text.matchAll(TYPE_ERROR)].forEach(([, file]) => noteTypeError(file)));
  }
  noteAtExit(name);
}

function watchLinters(script) {
  const linter = LINTER.exec(script)?.[1];
  if (linter) {
    watchLinter(linter.replace("typescript", "tsc"));
  } else if (MEASURES_COVERAGE.test(script)) {
    onOutput(process.stderr, (text) => MISSED_THRESHOLD.test(text) && failed.add("the coverage threshold"));
    noteAtExit();
  }
  // A linter that any other program starts may be meant to fail.
  if (!RUNS_SCRIPTS.test(script)) delete process.env.PDKS_WATCH_LINTERS;
}

module.exports = { watchLinters, noteTypeError };
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_linters.cjs
