// A Jest filter that keeps the files of a narrowed run.
"use strict";
const { selection } = require("./pdks_node_selection.cjs");

// Jest 30 looks for the paths, and earlier releases for objects.
module.exports = (paths) => ({
  filtered: paths.filter((path) => selection.hasFile(path)).flatMap((test) => [test, { test }]),
});
