// Write test results as JSON lines, each at once, so that a crash loses none.
"use strict";
const { appendFileSync } = require("fs");
const { join } = require("path");
const { inspect } = require("util");

// Tests patch these, and we write while their patches are in place.
const { stringify } = JSON;
const file = join(process.env.PDKS_RESULTS, `node-${process.pid}.jsonl`);

function record(fields) {
  // Half of a surrogate pair is not text to any other language.
  const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  appendFileSync(file, stringify(fields, wellFormed) + "\n");
}

function show(value) {
  return inspect(value, { depth: 6, breakLength: Infinity, compact: true, maxArrayLength: 1000 });
}

function describe(error) {
  if (typeof error?.message !== "string") {
    return { message: typeof error === "string" ? error : show(error) };
  }
  const stack = typeof error.stack === "string" ? error.stack : "";
  return { message: `${error.name || "Error"}: ${error.message}`, stack };
}

module.exports = { record, show, describe };
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_record.cjs
