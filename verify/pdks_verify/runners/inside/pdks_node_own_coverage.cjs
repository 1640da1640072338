// Leave the project's own V8 coverage as it would be without our breakpoints.
//
// A breakpoint makes V8 compile a function that nothing calls. V8 then reports that function with
// `isBlockCoverage`, and coverage tools count it as one more branch that was not taken.
"use strict";
const { readdirSync, readFileSync, writeFileSync } = require("fs");
const { Session } = require("inspector");
const { join, resolve } = require("path");
const { threadId } = require("worker_threads");

const folder = process.env.NODE_V8_COVERAGE && resolve(process.env.NODE_V8_COVERAGE);
const compiled = new Set();
const compiledFiles = new Set();
let isCounting = false;

function restore(coverage) {
  for (const script of coverage?.result ?? []) {
    if (!compiled.has(script.scriptId)) continue;
    for (const each of script.functions) {
      if (each.ranges.length === 1 && each.ranges[0].count === 0) each.isBlockCoverage = false;
    }
  }
  return coverage;
}

// Node writes its file when no script can run any more, so have it write the counts a moment earlier.
function restoreFiles() {
  try {
    require("v8").takeCoverage();
    const own = new RegExp(`^coverage-${process.pid}-\\d+-${threadId}\\.json$`);
    for (const file of readdirSync(folder).filter((name) => own.test(name)).map((name) => join(folder, name))) {
      writeFileSync(file, JSON.stringify(restore(JSON.parse(readFileSync(file, "utf8")))));
    }
  } catch {}
}

Session.prototype.post = new Proxy(Session.prototype.post, {
  apply(post, session, given) {
    isCounting ||= given[0] === "Profiler.startPreciseCoverage";
    const callback = given.at(-1);
    if (given[0] === "Profiler.takePreciseCoverage" && typeof callback === "function") {
      given = [...given.slice(0, -1), (error, coverage) => callback(error, restore(coverage))];
    }
    return Reflect.apply(post, session, given);
  },
});

exports.noteCompiled = function (scriptId, file) {
  if (folder && !compiled.size) process.once("exit", restoreFiles);
  compiled.add(scriptId);
  compiledFiles.add(file);
};

// Jest stops the counters after each test file, and a function that is compiled by then gets no new ones.
exports.mayShareScript = (file) => !(isCounting && compiledFiles.has(file));
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_own_coverage.cjs
