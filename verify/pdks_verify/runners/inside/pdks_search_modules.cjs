// Loads the modules that scripts import, and loads them anew to drop what earlier scripts left in them.
"use strict";
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");

const REQUESTS_PER_LOAD = 12;
// Loading again may take about a tenth of the time, and a load that takes no longer than this is not counted.
const WORK_PER_LOAD = 10;
const BRIEF_LOAD_MILLISECONDS = 60;
const NEEDS_IMPORT = /ESM|ASYNC_MODULE|NOT_EXPORTED|await|import\.meta|SyntaxError/;
const IMPORT = /^import (?:\{ (\S+)(?: as (\S+))? \}|\* as (\S+)|(\S+)) from (".*")$/;
const REQUIRE = /^const (?:\{ ([^\s:]+)(?:: (\S+))? \}|(\S+)) = require\((".*")\)$/;

function readImport(step) {
  if (step.startsWith('import "')) return { quoted: step.slice("import ".length) };
  const [, name, alias, whole, usual, quoted] = IMPORT.exec(step) ?? [];
  if (quoted) return { local: alias ?? name ?? whole ?? usual, name: usual ? "default" : name, quoted };
  const [, key, renamed, all, required] = REQUIRE.exec(step) ?? [];
  return required && { local: renamed ?? key ?? all, name: key, quoted: required, isRequired: true };
}

class Modules {
  constructor(loader, plan) {
    this.loader = loader;
    this.plan = plan;
    this.loaded = new Map();
    this.loadable = new Set();
    this.requests = 0;
    this.loading = { took: 0, endedAt: 0 };
  }

  async loadFor({ scripts, alone }) {
    const isAnew = !process.env.PDKS_LOADS_ONCE && this.isDueToForget(alone && JSON.stringify(scripts));
    if (isAnew) this.forget();
    const started = performance.now();
    // A set-up file may need its runner, and then counts as far as it gets.
    for (const file of this.plan.first) await this.load({ quoted: JSON.stringify(file) });
    for (const wanted of scripts.flat().map(readImport).filter(Boolean)) await this.load(wanted);
    if (isAnew) this.loading = { took: performance.now() - started, endedAt: performance.now() };
  }

  isDueToForget(lone) {
    const { took, endedAt } = this.loading;
    const isRepeat = lone === this.lone;
    this.lone = lone;
    const isCheap = took < BRIEF_LOAD_MILLISECONDS || performance.now() - endedAt > WORK_PER_LOAD * took;
    return lone ? isCheap || !isRepeat : isCheap && ++this.requests % REQUESTS_PER_LOAD === 0;
  }

  async load({ quoted, isRequired }) {
    if (this.loaded.has(quoted)) return;
    const source = JSON.parse(quoted);
    const own = this.plan.modules[source];
    const target = own ? path.join(process.env.PDKS_PROJECT, own) : source;
    try {
      this.loaded.set(quoted, { exports: await this.exportsOf(target, isRequired) });
      this.loadable.add(quoted);
    } catch (error) {
      // It loads only once, or a script has damaged this process. The supervisor starts another.
      if (this.loadable.has(quoted)) process.exit(1);
      const [problem] = String(error?.message ?? error).replace(/:\n/, ": ").split("\n");
      this.loaded.set(quoted, { own, problem: problem.slice(0, 200) });
    }
  }

  async exportsOf(target, isRequired) {
    if (globalThis.pdksVite && !isRequired) return this.throughVite(target);
    try {
      return this.loader.require(target);
    } catch (error) {
      if (!NEEDS_IMPORT.test(`${error?.code} ${error}`)) throw error;
      return this.loader.import(path.isAbsolute(target) ? pathToFileURL(target).href : target);
    }
  }

  // Vitest also takes CommonJS, and names imported from it, which Vite alone refuses.
  async throughVite(target) {
    try {
      return await this.loader.import(target);
    } catch (error) {
      try {
        globalThis.pdksCompileRequired();
        return this.loader.require(target);
      } catch {
        throw error;
      }
    }
  }

  valueOf({ quoted, name }) {
    const { exports } = this.loaded.get(quoted);
    const isModule = exports?.__esModule || exports?.[Symbol.toStringTag] === "Module";
    return !name || (name === "default" && !isModule) ? exports : exports?.[name];
  }

  // Drops the state that earlier scripts left in the project's modules. Node keeps its own ES modules.
  forget() {
    this.loaded.clear();
    const isOwn = (file) => file.startsWith(process.env.PDKS_PROJECT) && !file.includes("node_modules");
    for (const file of Object.keys(require.cache).filter(isOwn)) delete require.cache[file];
    const vite = globalThis.pdksVite;
    if (vite?.environments) vite._ssrCompatModuleRunner?.clearCache();
    else vite?.moduleGraph.idToModuleMap.forEach((module) => (module.ssrModule = null));
  }
}

// Takes from source what only a runner's config or a build would provide, such as an alias.
function findAsPlanned(aliases) {
  const locate = (name) =>
    Object.hasOwn(aliases, name) ? path.join(process.env.PDKS_PROJECT, aliases[name]) : null;
  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (name, ...rest) {
    try {
      return resolve.call(this, name, ...rest);
    } catch (error) {
      if (!locate(name)) throw error;
      return locate(name);
    }
  };
  globalThis.pdksLocate = locate;
}

module.exports = { Modules, findAsPlanned, readImport };
