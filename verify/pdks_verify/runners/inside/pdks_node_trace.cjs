// Record the files that a traced test file reads and writes, and whether it has code run out of our sight.
"use strict";
const fs = require("fs");
const { syncBuiltinESMExports } = require("module");
const { Socket } = require("net");
const { relative, resolve } = require("path");
const { observe, onProcess } = require("./pdks_node_children.cjs");
const { pathOf } = require("./pdks_node_locator.cjs");

const PRINTS_TEXT = /^(\S*\/)?((ba)?sh -c )?(cat|grep|sed|awk|head|tail|wc)\s/;
const { PDKS_PROJECT, PDKS_TRACED_FILE } = process.env;
const root = fs.realpathSync(PDKS_PROJECT);

// Returns the file of the code that called the observed function. A loader or a library has its own.
function caller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 8 });
    const files = new Error().stack.map((frame) => frame.getFileName());
    return relative(root, pathOf(files.find((file) => file && !file.includes("pdks_node_")) ?? ""));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

// Returns the function to call once the traced file is loaded. What happens before that is the framework's doing.
module.exports = function traceFile(log, watched) {
  const sources = watched.filter((path) => path !== PDKS_TRACED_FILE);
  const noted = new Set();
  let hasBegun = false;

  function note(kind, value) {
    if (!hasBegun || noted.has(`${kind} ${value}`)) return;
    noted.add(`${kind} ${value}`);
    log.add({ [kind]: value });
  }

  function onFile(file, writes) {
    if (!hasBegun || typeof file === "number") return;
    const path = relative(root, resolve(pathOf(String(file))));
    if (/^\.\.\/|(^|\/)node_modules\//.test(path)) return;
    if (!writes) note("read", path);
    if ((writes || sources.includes(path)) && caller() === PDKS_TRACED_FILE) note(writes ? "written" : "inspected", path);
  }

  for (const [owner, endings] of [[fs, ["", "Sync"]], [fs.promises, [""]]]) {
    for (const ending of endings) {
      observe(owner, `readFile${ending}`, (file) => onFile(file, false));
      observe(owner, `writeFile${ending}`, (file) => onFile(file, true));
      observe(owner, `appendFile${ending}`, (file) => onFile(file, true));
      observe(owner, `open${ending}`, (file, flags) => onFile(file, typeof flags === "string" && /[wa+]/.test(flags)));
    }
  }
  observe(fs, "createReadStream", (file) => onFile(file, false));

  // Another process or thread may drop our preload, and a server may have started without it.
  onProcess((words) => {
    note("unwatched", true);
    const command = words.join(" ");
    const printed = PRINTS_TEXT.test(command) && sources.find((path) => command.includes(path));
    if (printed && caller() === PDKS_TRACED_FILE) note("inspected", printed);
  });
  process.on("worker", () => note("unwatched", true));
  observe(Socket.prototype, "connect", () => note("unwatched", true));
  syncBuiltinESMExports();
  return () => (hasBegun = true);
};
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_trace.cjs
