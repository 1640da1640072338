// Tell which files and tests a narrowed run is for. `languages/javascript/selection.py` chooses them.
"use strict";
const { readFileSync, realpathSync } = require("fs");
const { join, parse } = require("path");

const HAS_TESTS = /\b(describe|context|suite|it|specify|test)(\.\w+)?\s*\(/;
const HAS_ROOT_HOOKS = /^((before|after)(Each)?|setup|teardown|suite(Setup|Teardown))\s*\(/m;
const FINDS_FILES = /\b(readdir|glob)/;
const { PDKS_SELECTION, PDKS_RESULTS, PDKS_PROJECT } = process.env;

function orElse(fallback, work) {
  try {
    return work();
  } catch {
    return fallback;
  }
}

const real = (path) => orElse(path, () => realpathSync(path));

class Selection {
  constructor({ files, full_titles, own_titles }) {
    this.files = new Set(files.map((file) => real(join(PDKS_PROJECT, file))));
    this.fullTitles = full_titles;
    this.ownTitles = own_titles;
  }

  hasFile(path) {
    return this.files.has(real(path));
  }

  // Mocha's files share one process, so one with no wanted test may still set up for the others.
  mochaNeeds(path) {
    const text = orElse("", () => readFileSync(path, "utf8"));
    return this.hasFile(path) || !HAS_TESTS.test(text) || HAS_ROOT_HOOKS.test(text);
  }

  // node:test places a test where it is written, which may be a file that this one imports or was built from.
  nodeTestNeeds(path) {
    const text = `${parse(path).base} ${orElse("", () => readFileSync(path, "utf8"))}`;
    return FINDS_FILES.test(text) || [...this.files].some((file) => text.includes(parse(file).name));
  }
}

// Undefined in a run of the whole suite.
exports.selection = PDKS_SELECTION && new Selection(JSON.parse(readFileSync(join(PDKS_RESULTS, PDKS_SELECTION), "utf8")));
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_selection.cjs
