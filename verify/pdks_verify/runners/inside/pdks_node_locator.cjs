// Find where the wanted lines lie in a script that V8 has compiled, through its source map if it has one.
"use strict";
const { SourceMap } = require("module");
const { basename, dirname, relative, resolve } = require("path");
const { fileURLToPath } = require("url");
const { JEST_WRAPPER } = require("./pdks_node_script_cache.cjs");

const { parse } = JSON;
const INSTALLED = /(^|\/)(node_modules\/|\.yarn\/|\.pnp\.)/;
const ISTANBUL_SETUP = [/function cov_\w+\(\) \{$/, /^\s*cov_\w+\(\);$/];
// A trace must not miss a span whose first step is passed over, so it watches several.
const IS_TRACED = Boolean(process.env.PDKS_TRACED_FILE);
const LINE_END = /\r\n|[\r\n\u2028\u2029]/;

const compare = (a, b) => a[0] - b[0] || a[1] - b[1];
const linesOf = (text) => text.replace(/^\ufeff/, "").replace(/^#!.*/, "").trimEnd().split(LINE_END);
const isSameText = (a, b) => linesOf(a).join("\n") === linesOf(b).join("\n");

// Stripping types keeps every position, and loaders only append.
function keepsPositions(loaded, written) {
  const lines = loaded.replace(/^\ufeff/, "").replace(/^#!.*/, "").split(LINE_END);
  return linesOf(written).every(
    (line, row, all) => lines[row]?.length === line.length || (row === all.length - 1 && lines[row]?.startsWith(line)),
  );
}

function pathOf(url) {
  return url.startsWith("file://") ? fileURLToPath(url) : url.replace(/\?[\w=&.-]*$/, "");
}

// Returns the steps that the span holds, in the script's order. `steps` are in the source's order.
function stepsIn(steps, start, end) {
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (compare(steps[middle].written, start) < 0) low = middle + 1;
    else high = middle;
  }
  while (high < steps.length && compare(steps[high].written, end) < 0) high++;
  return steps.slice(low, high).map((step) => step.loaded).sort(compare);
}

exports.pathOf = pathOf;
exports.Locator = class {
  constructor(root, wanted, ask, readText) {
    Object.assign(this, { root, ask, readText, wanted: new Map(Object.entries(wanted)) });
    this.byLength = new Map();
    for (const [path, { lengths }] of this.wanted) {
      for (const length of lengths) this.byLength.set(length, [path, ...(this.byLength.get(length) ?? [])]);
    }
    this.names = new Set([...this.wanted.keys()].map((path) => basename(path).split(".")[0]));
  }

  mayHoldWanted(script) {
    if (script.url.startsWith("node:") || script.scriptLanguage === "WebAssembly") return false;
    const hasWantedName = this.names.has(basename(script.url).split(".")[0]);
    // Most scripts are these, and working out their paths would add up.
    if (!hasWantedName && script.url.includes(`${this.root}/node_modules/`)) return false;
    const path = this.#inProject(pathOf(script.url));
    if (this.wanted.has(path)) return true;
    if (INSTALLED.test(path)) return false;
    const isFile = pathOf(script.url).startsWith("/");
    if (isFile && (!path.startsWith("../") || this.names.has(basename(path).split(".")[0]))) return true;
    return this.byLength.has(script.length) || Boolean(script.sourceMapURL);
  }

  locate(script) {
    const file = pathOf(script.url);
    const path = file.startsWith("/") ? this.#inProject(file) : "";
    const { scriptSource } = this.ask("getScriptSource", { scriptId: script.scriptId });
    const wrapper = JEST_WRAPPER.exec(scriptSource)?.[0].length ?? 0;
    const code = scriptSource.slice(wrapper);
    const shift = wrapper + (code.startsWith("\ufeff") ? 1 : 0);
    const own = (step) => [step[0], step[1] - (step[0] === 0 ? shift : 0)];

    const map = this.#sourceMap(script, file);
    const isAsWritten = this.wanted.has(path) && keepsPositions(code, this.#text(path));
    const copied = isAsWritten && (!map || isSameText(code, this.#text(path))) ? path : this.#copyOf(code);
    if (copied) {
      const steps = this.#steps(script).map((loaded) => ({ loaded, written: own(loaded) }));
      return { path, located: { [copied]: this.#places(copied, steps) } };
    }
    const { sources, held, unmapped } = this.#contents(map, path);
    const located = {};
    const steps = held.size ? this.#mappedSteps(script, map, code, own) : [];
    for (const [index, source] of held) {
      const places = this.#places(source, steps.filter((step) => step.index === index));
      located[source] = [...(located[source] ?? []), ...places];
    }
    if (this.wanted.has(path) && !located[path]) unmapped.push(path);
    return { path, sources, located, unmapped };
  }

  #inProject(file) {
    return relative(this.root, resolve(this.root, file));
  }

  #text(path) {
    return this.readText(resolve(this.root, path));
  }

  // Builds copy files, and tests read them to evaluate them.
  #copyOf(text) {
    return this.byLength.get(text?.length)?.find((path) => isSameText(text, this.#text(path)));
  }

  #sourceMap({ sourceMapURL: url }, file) {
    if (!url) return null;
    try {
      const [, encoding, data] = /^data:[^,]*?(base64)?,(.*)/s.exec(url) ?? [];
      const place = data ? file : resolve(dirname(file), pathOf(url));
      const inline = () => (encoding ? Buffer.from(data, "base64").toString() : decodeURIComponent(data));
      const map = parse(data ? inline() : this.readText(place) || this.readText(decodeURIComponent(place)));
      return Array.isArray(map.sources) ? { ...map, folder: resolve(this.root, dirname(place)) } : null;
    } catch {
      return null;
    }
  }

  // Returns the map's sources, the wanted files among them by index, and those that it has another text of.
  #contents(map, path) {
    const [sources, held, unmapped] = [[], new Map(), []];
    for (const [index, name] of (map?.sources ?? []).entries()) {
      const text = map.sourcesContent?.[index];
      const named = this.#inProject(resolve(map.folder, pathOf(map.sourceRoot ?? ""), pathOf(name ?? "")));
      const isOwn = map.sources.length === 1 && basename(named) === basename(path);
      const source = isOwn && this.wanted.has(path) ? path : named;
      sources.push(source);
      if (!this.wanted.has(source)) {
        const copied = this.#copyOf(text);
        if (copied) held.set(index, copied);
      } else if (typeof text !== "string" || (isOwn ? keepsPositions : isSameText)(text, this.#text(source))) {
        held.set(index, source);
      } else {
        unmapped.push(source);
      }
    }
    return { sources, held, unmapped };
  }

  // Returns every row and column at which V8 can stop. It lists a thousand at a time.
  #steps({ scriptId }) {
    const stepOf = (location) => [location.lineNumber, location.columnNumber];
    const locations = [];
    for (let start = { scriptId, lineNumber: 0, columnNumber: 0 }; ; ) {
      const listed = this.ask("getPossibleBreakpoints", { start }).locations;
      const found = listed.filter((it) => compare(stepOf(it), stepOf(start)) >= 0);
      if (!found.length) break;
      locations.push(...found);
      start = { ...found.at(-1), columnNumber: found.at(-1).columnNumber + 1 };
    }
    // V8 does not optimise a function that it has listed, until a breakpoint is removed from it.
    for (const location of locations.filter((it) => it.type === "return")) {
      this.ask("removeBreakpoint", this.ask("setBreakpoint", { location }));
    }
    return locations.map(stepOf);
  }

  #mappedSteps(script, map, code, own) {
    const lines = code.split(LINE_END);
    const entries = new SourceMap({ version: 3, mappings: map.mappings, sources: map.sources.map((_, it) => it) });
    const [first, last] = ISTANBUL_SETUP.map((pattern) => lines.findIndex((line) => pattern.test(line)));
    return this.#steps(script).flatMap((loaded) => {
      const [row, column] = own(loaded);
      // Istanbul's setup carries places in its own template.
      if (first >= 0 && first <= row && row <= last) return [];
      const text = lines[row]?.slice(column, column + 7) ?? "";
      // Istanbul's counters carry the place of whatever came before them.
      if (text.startsWith("cov_")) return [];
      // Compilers may map only what follows the keyword of an `else if`, or of a `return` that they added.
      const keyword = /^(if ?\(|return )/.exec(text)?.[0] ?? "";
      const entry = entries.findEntry(row, column + keyword.length);
      // An entry from an earlier row is only the nearest: the compiler added this code.
      if (entry.generatedLine !== row) return [];
      return { loaded, index: entry.originalSource, written: [entry.originalLine, entry.originalColumn] };
    });
  }

  #places(path, steps) {
    steps.sort((a, b) => compare(a.written, b.written));
    return this.wanted.get(path).spans.flatMap(([line, start, end]) => {
      const held = stepsIn(steps, start, end);
      const chosen = IS_TRACED ? new Set([...held.slice(0, 3), ...held.slice(-1)]) : held.slice(0, 1);
      return [...chosen].map((step) => [line, ...step]);
    });
  }
};
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_locator.cjs
