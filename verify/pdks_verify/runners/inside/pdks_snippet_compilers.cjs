// Compiles a project's files to CommonJS as they are required, as ts-node, ts-jest and babel-jest do.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");

const SUFFIXES = [".js", ".jsx", ".ts", ".tsx", ".cts", ".mts"];
const isOwn = (file) => !file.split(path.sep).includes("node_modules");

function typescript(ts) {
  const found = ts.findConfigFile(process.cwd(), ts.sys.fileExists);
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const own = (found && ts.getParsedCommandLineOfConfigFile(found, {}, host)?.options) || {};
  const keepsMarkup = [undefined, ts.JsxEmit.Preserve, ts.JsxEmit.ReactNative].includes(own.jsx);
  const compilerOptions = {
    esModuleInterop: true,
    ...own,
    target: Math.max(own.target ?? 0, ts.ScriptTarget.ES2020),
    jsx: keepsMarkup ? ts.JsxEmit.ReactJSX : own.jsx,
    module: ts.ModuleKind.CommonJS,
    moduleResolution: undefined,
    verbatimModuleSyntax: false,
    allowJs: true,
    inlineSourceMap: true,
  };
  return {
    // With `.mts` for a name, TypeScript would write an ES module whatever the options say.
    compile: (text, file) =>
      ts.transpileModule(text, { fileName: file.replace(/\.mts$/, ".ts"), compilerOptions }).outputText,
    locate: (name, from) =>
      ts.resolveModuleName(name, from, compilerOptions, ts.sys).resolvedModule?.resolvedFileName,
  };
}

function babel(core) {
  const options = { retainLines: true, parserOpts: { allowAwaitOutsideFunction: true } };
  const caller = { name: "babel-jest", supportsStaticESM: false, supportsTopLevelAwait: true };
  return {
    compile: (text, filename) => core.transformSync(text, { ...options, caller, filename })?.code ?? text,
  };
}

function esbuild(tool) {
  const loader = (file) => path.extname(file).replace(/^\.[cm]?/, "");
  const options = { format: "cjs", sourcemap: "inline", supported: { "dynamic-import": false } };
  return {
    compile: (text, file) =>
      tool.transformSync(text, { ...options, sourcefile: file, loader: loader(file) }).code,
  };
}

// Jest brings Babel along, which compiles nothing unless the project has a config for it.
exports.find = (installed) => {
  const [ts, core, tool] = ["typescript", "@babel/core", "esbuild"].map((name) => installed(name));
  if (ts && fs.existsSync("tsconfig.json")) return typescript(require(ts));
  if (core && require(core).loadPartialConfig({ filename: "index.js" })?.hasFilesystemConfig()) {
    return babel(require(core));
  }
  return ts ? typescript(require(ts)) : tool && esbuild(require(tool));
};

exports.install = (compiler, snippet) => {
  const [loadPlain, resolve] = [Module._extensions[".js"], Module._resolveFilename];
  // The search loads the same files many times.
  const compiled = new Map();
  let isCompiling = false;
  function load(module, file) {
    // A compiler requires its own config files.
    if (isCompiling || !isOwn(file)) return loadPlain(module, file);
    isCompiling = true;
    let text;
    try {
      const source = fs.readFileSync(file, "utf8");
      if (compiled.get(file)?.source !== source) compiled.set(file, { source, text: compiler.compile(source, file) });
      text = compiled.get(file).text;
    } finally {
      isCompiling = false;
    }
    module._compile(file === snippet ? `(async () => {${text}\n})();` : text, file);
  }
  for (const suffix of SUFFIXES) Module._extensions[suffix] = load;
  Module._resolveFilename = function (name, parent, ...rest) {
    try {
      return resolve.call(this, name, parent, ...rest);
    } catch (error) {
      const located = parent?.filename && compiler.locate?.(name, parent.filename);
      if (located && !located.endsWith(".d.ts")) return located;
      if (/^\..*\.[cm]?js$/.test(name)) return resolve.call(this, name.replace(/js$/, "ts"), parent, ...rest);
      throw error;
    }
  };
  process.setSourceMapsEnabled?.(true);
};
