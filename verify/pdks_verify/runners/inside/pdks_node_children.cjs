// Notice a child process that may run the project's code where our preload does not reach.
"use strict";
const children = require("child_process");

// Turborepo drops the variables that it was not told of.
const OTHER_RUNTIME = /(^|[\s/])(bun|deno|workerd|electron|turbo|firefox|cypress|[\w-]*(chrom|headless.shell)[\w-]*)(\s|$)/i;
const MAY_BE_NODE = /(^|[\s/])(node|npm|npx|pnpm|yarn|tsx)(\s|"|$)|\.[cm]?[jt]s\b|(^|[\s/.])bin\/(?!(ba|z)?sh\b)/;
const { execPath } = process;

function isUnwatched(words, variables) {
  const command = words.join(" ").replace(/(^|\s)\/(usr\/(local\/)?)?bin\//g, "$1");
  if (OTHER_RUNTIME.test(command)) return true;
  // The stand-in for `node` on PATH puts the preload back.
  const isShimmed = variables.PDKS_RECORD_TESTS && words[0] !== execPath;
  const isPreloaded = isShimmed || String(variables.NODE_OPTIONS).includes("pdks_node_preload");
  return !(isPreloaded && variables.PDKS_WATCH_LINES) && MAY_BE_NODE.test(command);
}

function observe(owner, name, look) {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, given) {
      try {
        look(...given);
      } catch {}
      return Reflect.apply(original, self, given);
    },
  });
}

function onProcess(check) {
  observe(children.ChildProcess.prototype, "spawn", ({ args, envPairs }) =>
    check(args, Object.fromEntries(envPairs.map((pair) => pair.split(/=(.*)/s)))),
  );
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    observe(children, name, (program, ...rest) =>
      check([program, ...(rest.find(Array.isArray) ?? [])], rest.find((it) => it?.env)?.env ?? process.env),
    );
  }
}

function onUnwatchedProcess(report) {
  onProcess((words, variables) => isUnwatched(words, variables) && report(String(words[0])));
}

module.exports = { observe, onProcess, onUnwatchedProcess };
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_children.cjs
