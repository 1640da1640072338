// Records the values that tests give the project's code, such as the rows of their tables.
// As a program, it puts the annotated tests in place and removes the others. Preloaded, it takes their notes.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { threadId } = require("worker_threads");
const { literal } = require("./pdks_search_literals.cjs");

const MOST_PER_PLACE = 600;
const LONGEST_FUNCTION = 200;
const TS_JEST_CONFIG = /[\\/]ts-jest[\\/]dist[\\/](legacy[\\/])?config[\\/]config-set\.js$/;
const { PDKS_RESULTS, PDKS_PROJECT } = process.env;
const { appendFileSync } = fs;
const taken = new Map();

// `imported` has a function that reads each of the test's imports, by its name there.
function nameAmong(imported, value) {
  const modules = Object.entries(imported).map(([name, read]) => [name, read()]);
  const whole = modules.find(([, it]) => it === value);
  return whole?.[0] ?? modules.find(([, it]) => it?.[value.name] === value)?.[0].concat(".", value.name);
}

// A compiler's names for imports mean nothing outside the compiled test.
function writeFunction(value, imported) {
  const name = nameAmong(imported, value);
  if (name) return name;
  const text = Function.prototype.toString.call(value);
  const isPortable = /^(async\s*)?(\(|function\b|[\w$]+\s*=>)/.test(text) && !/\b_|_\d\b|native code/.test(text);
  return isPortable && text.length <= LONGEST_FUNCTION ? text : undefined;
}

function note(place, imported, readers) {
  const known = taken.get(place) ?? taken.set(place, new Set()).get(place);
  if (known.size >= MOST_PER_PLACE) return;
  try {
    const values = readers.map((read) => literal(read(), (each) => writeFunction(each, imported)));
    const line = `${JSON.stringify([place, values])}\n`;
    if (values.includes(undefined) || known.has(line)) return;
    known.add(line);
    appendFileSync(path.join(PDKS_RESULTS, `notes-${process.pid}-${threadId}.jsonl`), line);
  } catch {
    // The test has no such value here.
  }
}

// Checking types is half of ts-jest's start. The search compiles each file alone too, so nothing is lost.
function spareTsJestTheTypes() {
  const { load } = Module.prototype;
  Module.prototype.load = function (file) {
    load.call(this, file);
    const config = TS_JEST_CONFIG.test(file) && this.exports.ConfigSet?.prototype;
    if (config) Object.defineProperty(config, "isolatedModules", { get: () => true, set() {} });
  };
}

if (require.main === module) {
  const files = JSON.parse(fs.readFileSync(path.join(PDKS_RESULTS, "annotated.json"), "utf8"));
  for (const [file, text] of Object.entries(files)) {
    if (text === null) fs.rmSync(path.join(PDKS_PROJECT, file), { force: true });
    else fs.writeFileSync(path.join(PDKS_PROJECT, file), text);
  }
} else {
  // Jest hides globals from tests, but gives them a copy of `process`.
  process.pdksNote = note;
  spareTsJestTheTypes();
}
