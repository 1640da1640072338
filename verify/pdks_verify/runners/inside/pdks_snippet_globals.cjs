// Defines the globals, such as `__DEV__`, that a package's Jest config gives its source.
"use strict";
const path = require("path");

const given = process.env.PDKS_JEST_CONFIG;
const usual = ["package.json", "jest.config.json", "jest.config.js", "jest.config.cjs"];

for (const name of given === undefined ? [] : given ? [given] : usual) {
  try {
    const config = name.startsWith("{") ? JSON.parse(name) : require(path.resolve(name));
    Object.assign(globalThis, (name === "package.json" ? config.jest : (config.default ?? config)).globals);
  } catch {
    // The package has no such config, or only Jest can read it.
  }
}
