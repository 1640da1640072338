// Parse the files given on stdin with every parser at hand, and run none of them.
// For each, print null if a parser accepts it, an error if all reject it, and {} if none could tell.
const { readFileSync } = require("node:fs");
const modules = require("node:module");
const { spawnSync } = require("node:child_process");
const { join } = require("node:path");
const vm = require("node:vm");

const { files, mayLoadPackages } = JSON.parse(readFileSync(0, "utf8"));

function installed(name, file) {
  if (!mayLoadPackages) return undefined;
  try {
    return modules.createRequire(join(process.cwd(), file.path))(name);
  } catch {
    return undefined;
  }
}

// A parser returns null to accept, an error to reject, and undefined where it does not apply.
function byNode(file) {
  if (file.isTypeScript || !file.isPlain) return undefined;
  try {
    vm.compileFunction(file.text.replace(/^#!.*/, ""));
    return null;
  } catch {
    try {
      new vm.SourceTextModule(file.text);
      return null;
    } catch {
      // Only the command line says where the error is.
      const { stderr } = spawnSync(process.execPath, ["--input-type=module", "--check"], { input: file.text });
      const [, line, message] = /^\[stdin\]:(\d+)[^]*?^SyntaxError: (.*)/m.exec(stderr) ?? [];
      return message ? { line: Number(line), message } : undefined;
    }
  }
}

function byTypeScript(file) {
  const ts = installed("typescript", file);
  if (!ts?.createSourceFile) return undefined;
  const source = ts.createSourceFile(file.path, file.text, ts.ScriptTarget.Latest);
  const [error] = source.parseDiagnostics;
  if (!error) return null;
  const line = source.getLineAndCharacterOfPosition(error.start).line + 1;
  return { line, message: ts.flattenDiagnosticMessageText(error.messageText, " ") };
}

function byEsbuild(file) {
  const loader = !file.isTypeScript ? "jsx" : file.path.endsWith("x") ? "tsx" : "ts";
  try {
    return installed("esbuild", file)?.transformSync(file.text, { loader, logLevel: "silent" }) && null;
  } catch ({ errors }) {
    return errors?.[0]?.location ? { line: errors[0].location.line, message: errors[0].text } : undefined;
  }
}

function byBabel(file) {
  const plugins = [file.isTypeScript ? "typescript" : "flow", "decorators-legacy"];
  if (!/\.[cm]?ts$/.test(file.path)) plugins.push("jsx");
  const options = { sourceType: "unambiguous", plugins, errorRecovery: true };
  try {
    return installed("@babel/parser", file)?.parse(file.text, options) && null;
  } catch ({ loc, message }) {
    return loc ? { line: loc.line, message } : undefined;
  }
}

function byTypeStripping(file) {
  if (!/\.[cm]?ts$/.test(file.path) || !modules.stripTypeScriptTypes) return undefined;
  try {
    modules.stripTypeScriptTypes(file.text);
    return null;
  } catch ({ code, message }) {
    return code === "ERR_INVALID_TYPESCRIPT_SYNTAX" ? { message: message.split("\n")[0] } : undefined;
  }
}

function judge(file) {
  let first = byNode(file);
  // No dialect lets a module declare a name twice, though the other parsers leave that to a later stage.
  if (first && /has already been declared|^Duplicate export|^Export .* is not defined/.test(first.message)) return first;
  // What tree-sitter takes and this Node does not may be newer syntax.
  if (first === null || !file.isSuspect) return null;
  for (const parser of [byTypeScript, byEsbuild, byBabel, byTypeStripping]) {
    const error = parser(file);
    if (error === null) return null;
    first ??= error;
  }
  return first ?? {};
}

console.log(JSON.stringify(files.map(judge)));
