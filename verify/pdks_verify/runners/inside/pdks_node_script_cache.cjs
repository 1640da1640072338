// Compile each of Jest's modules once in a process, as V8 does when no debugger is attached.
//
// Jest loads every module again for each test file, its own included. A script holds no state, so one serves all.
"use strict";
const vm = require("vm");

const JEST_WRAPPER = /^\(\{"Object\.<anonymous>":(async )?function\([^)]*\)\{/;

function cacheJestScripts(mayShare) {
  // With `--experimental-vm-modules` a script is tied to one test file's `import()`, and V8 shares none either.
  if ("SourceTextModule" in vm) return;
  const byFile = new Map();
  vm.Script = new Proxy(vm.Script, {
    construct(Script, given, target) {
      const [code, file] = [given[0], given[1]?.filename];
      const known = byFile.get(file);
      if (known && known.code === code && mayShare(file)) return known.script;
      const script = Reflect.construct(Script, given, target);
      if (JEST_WRAPPER.test(code)) byFile.set(file, { code, script });
      return script;
    },
  });
}

module.exports = { JEST_WRAPPER, cacheJestScripts };
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_script_cache.cjs
