// Start node:test with our reporter beside the project's own.
"use strict";
const { spawnSync } = require("child_process");
const { join } = require("path");
const { selection } = require("./pdks_node_selection.cjs");

function withReporter(words) {
  process.env.PDKS_NODE_TEST = "1";
  delete process.env.PDKS_RECORD_TESTS;
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major * 100 + minor < 1817) return words;
  const given = [...(process.env.NODE_OPTIONS ?? "").split(" "), ...words].map((word) => word.split("=")[0]);
  // Reporters and destinations pair up in order, and may go unpaired only while there is just one.
  const options = [`--test-reporter=${join(__dirname, "pdks_node_reporter.cjs")}`];
  if (!given.includes("--test-reporter")) options.push("--test-reporter=spec");
  options.push("--test-reporter-destination=stdout");
  if (!given.includes("--test-reporter-destination")) options.push("--test-reporter-destination=stdout");
  // Before Node 20, a pattern skips the subtests of the test that it names.
  if (selection?.ownTitles && major >= 20) options.push(`--test-name-pattern=${selection.ownTitles}`);
  return [...options, ...words.filter((word) => word !== "--watch")];
}

function runWithReporter(words) {
  process.exit(spawnSync(process.execPath, withReporter(words), { stdio: "inherit" }).status ?? 1);
}

module.exports = { withReporter, runWithReporter };

if (require.main === module) runWithReporter(process.argv.slice(2));
