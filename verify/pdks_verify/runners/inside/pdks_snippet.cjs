// Saves a reviewer's snippet in the copy, and runs it through whatever the package has installed.
// Arguments: the package's test framework, whether its source is "plain" or "compiled",
// and the framework's options.
"use strict";
const fs = require("fs");
const { createServer: createHttpServer } = require("http");
const path = require("path");
const { createRequire } = require("module");
const { pathToFileURL } = require("url");
const compilers = require("./pdks_snippet_compilers.cjs");
const errors = require("./pdks_snippet_errors.cjs");

const DEFINE_REQUIRE =
  'import { createRequire as pdksRequire } from "node:module"; const require = pdksRequire(import.meta.url); ';

const [framework, source, ...options] = process.argv.splice(2);
const words = options.flatMap((it) => it.split(/(?<=^--config)=/));
const config = words.find((_, at) => /^(-c|--config)$/.test(words[at - 1]));
const input = (name) => fs.readFileSync(path.join(process.env.PDKS_RESULTS, name), "utf8");
const code = input("snippet");
const wanted = path.join(process.env.PDKS_PROJECT, input("snippet-path"));
const isTyped = /\.[cm]?tsx?$/.test(wanted);
const hasMarkup = wanted.endsWith("x");
const imports = /^\s*(import\s*[\w{*"']|export\s)|\bimport\.meta\b/m.test(code);
const requires = /\brequire\s*\(/.test(code) && !/\b(const|let|var)\s+require\b/.test(code);
const awaits = /\bawait\b/.test(code);

function installed(name, from = wanted) {
  try {
    return createRequire(from).resolve(name);
  } catch {
    return undefined;
  }
}

// `kind` is "m" for an ES module, "c" for CommonJS, or "" for what the package has.
function save(kind, prelude = kind === "m" && requires ? DEFINE_REQUIRE : "") {
  const suffix = hasMarkup ? path.extname(wanted) : `.${kind}${isTyped ? "ts" : "js"}`;
  const file = path.join(path.dirname(wanted), `pdks_snippet${suffix}`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, prelude + code);
  return file;
}

async function throughNode() {
  if (isTyped && !process.features.typescript && !hasLoader()) {
    throw "Nothing here can run TypeScript. Write plain JavaScript, or use try_proof.";
  }
  await import(pathToFileURL(save(imports || awaits ? "m" : "c")));
}

function hasLoader() {
  return process.execArgv.some((option) => /tsx|ts-node|swc|esbuild|babel|loader|-types/.test(option));
}

async function throughVite(vite) {
  const entry = pathToFileURL(path.join(path.dirname(vite), "dist/node/index.js"));
  const { createServer } = await import(entry);
  const names = ["vitest", "vite"].flatMap((tool) =>
    ["ts", "mts", "cts", "js", "mjs", "cjs"].map((suffix) => `${tool}.config.${suffix}`),
  );
  const file = save("m");
  process.env.VITEST = "true";
  const start = (configFile) =>
    createServer({
      configFile,
      mode: "test",
      logLevel: "silent",
      appType: "custom",
      cacheDir: path.join(process.env.PDKS_TEMP, "vite"),
      plugins: [
        { name: "pdks", config: asVitestWould },
        { name: "pdks-source", enforce: "pre", resolveId: (name) => globalThis.pdksLocate?.(name) },
      ],
      // A server that never listens keeps Vite from opening a port, so the process ends with the snippet.
      server: { middlewareMode: true, hmr: { server: createHttpServer() }, watch: { ignored: ["**"] } },
    });
  // Most code also loads without a config, which may need a plugin that only other jobs install.
  const configFile = config ?? names.find((name) => fs.existsSync(name)) ?? false;
  const server = await start(configFile).catch(() => start(false));
  await server.watcher.close();
  errors.mendStack = (error) => server.ssrFixStacktrace(error);
  globalThis.pdksVite = server;
  globalThis.pdksCompileRequired = () => {
    globalThis.pdksCompileRequired = () => {};
    const beside = (name) => installed(name) ?? installed(name, vite);
    const compiler = source === "compiled" && compilers.find(beside);
    if (compiler) compilers.install(compiler);
  };
  await server.ssrLoadModule(file);
}

function asVitestWould(settings) {
  Object.assign(process.env, settings.test?.env);
  settings.optimizeDeps = { noDiscovery: true, include: [], entries: [] };
  return settings.test?.alias ? { resolve: { alias: settings.test.alias } } : undefined;
}

function throughTsx(cli) {
  const file = save(awaits || (imports && requires) ? "m" : imports ? "" : "c");
  const preloads = ["./pdks_snippet_errors.cjs", "./pdks_snippet_globals.cjs"];
  const given = [cli, ...preloads.flatMap((it) => ["--require", require.resolve(it)]), file];
  const ended = require("child_process").spawnSync(process.execPath, given, { stdio: "inherit" });
  process.exitCode = ended.status ?? 1;
}

function throughCompiler(compiler) {
  const file = save("", "");
  compilers.install(compiler, file);
  require(file);
}

function chooseWay() {
  const vitest = framework === "vitest" && (imports || !requires) && installed("vitest/package.json");
  const vite = vitest && installed("vite/package.json", vitest);
  if (vite) return () => throughVite(vite);
  if (source === "plain") return throughNode;
  const tsx = installed("tsx/cli");
  if (tsx) return () => throughTsx(tsx);
  const isNative = framework === "node:test" && process.features.typescript;
  const compiler = !isNative && compilers.find(installed);
  return compiler ? () => throughCompiler(compiler) : throughNode;
}

if (framework === "jest" || framework === "vitest") process.env.NODE_ENV ??= "test";
if (framework === "jest") process.env.PDKS_JEST_CONFIG = config ?? "";
require("./pdks_snippet_globals.cjs");
Promise.resolve().then(chooseWay()).catch(errors.report);
