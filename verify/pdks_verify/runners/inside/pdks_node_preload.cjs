// Loaded into every Node process. Where that is a test runner, add our reporter to its arguments.
"use strict";
const fs = require("fs");
const { basename, join } = require("path");
const { isMainThread } = require("worker_threads");

// Only a runner reads the selection, not each process that a test starts.
const selected = () => require("./pdks_node_selection.cjs").selection;

function without(words, option) {
  const isValue = (index) => option.test(words[index - 1] ?? "") && /^(\d+|true|false)$/.test(words[index]);
  return words.filter((word, index) => !option.test(word.split("=")[0]) && !isValue(index));
}

function withOptions(words, options) {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  return [...words.slice(0, end), ...options, ...words.slice(end)];
}

// Coverage thresholds mean nothing for part of a suite, and another command of the script may hold the tests.
function narrowed(words, ...options) {
  const { fullTitles } = selected();
  const hasOwnPattern = words.some((word) => /^(-t|--test-?[Nn]ame-?[Pp]attern)(=|$)/.test(word));
  if (fullTitles && !hasOwnPattern) options.push(`--testNamePattern=${fullTitles}`);
  const kept = without(words, /^--(coverage(\.enabled)?|collect-?[Cc]overage|pass-?[Ww]ith-?[Nn]o-?[Tt]ests)$/);
  return withOptions(kept, ["--passWithNoTests", ...options]);
}

function forJest(words) {
  if (selected()) {
    const hasOwnFilter = words.some((word) => /^--filter(=|$)/.test(word));
    const filter = hasOwnFilter ? [] : [`--filter=${join(__dirname, "pdks_jest_filter.cjs")}`];
    words = narrowed(words, "--coverage=false", ...filter);
  }
  const reporters = ["default", join(__dirname, "pdks_jest.cjs")].map((name) => `--reporters=${name}`);
  const kept = without(words, /^(--bail|-b|--watch|--watchAll)$/);
  return withOptions(kept, ["--bail=0", "--watchAll=false", ...reporters]);
}

// Vite 6.4 refuses to load a file from outside the project. What lies in a node_modules is left to Node.
function vitestReporter() {
  const folder = join(fs.mkdtempSync(join(require("os").tmpdir(), "pdks-")), "node_modules");
  const address = require("url").pathToFileURL(join(__dirname, "pdks_vitest.mjs")).href;
  const path = join(folder, "pdks_vitest.mjs");
  fs.mkdirSync(folder);
  fs.writeFileSync(path, `export { default } from ${JSON.stringify(address)};\n`);
  return path;
}

function forVitest(words) {
  if (["bench", "list", "init"].includes(words[0])) return words;
  if (selected()) words = narrowed(words, "--coverage.enabled=false");
  const reporters = ["default", vitestReporter()].map((name) => `--reporter=${name}`);
  const kept = without(words, /^(--bail|--run|--watch|-w)$/);
  if (["watch", "dev"].includes(kept[0])) kept[0] = "run";
  return withOptions(kept, ["--run", "--bail=0", ...reporters]);
}

function forTsx(words) {
  return words.includes("--test") ? require("./pdks_node_test.cjs").withReporter(words) : null;
}

// Mocha would take `--no-watch` for an option of Node.
function forMocha(words) {
  return withOptions(without(words, /^(--bail|-b|--watch|-w)$/), ["--no-bail", "--watch=false"]);
}

const MOCHA = /^(.*\/mocha)\/(bin\/_?mocha(\.[cm]?js)?|lib\/cli\/cli\.[cm]?js)$/;
const MOCHA_WORKER = /^(.*\/mocha)\/lib\/nodejs\/worker\.[cm]?js$/;
const RUNNERS = [
  [/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/, forJest],
  [/\/vitest\/vitest\.mjs$/, forVitest],
  [/\/tsx\/dist\/cli\.m?js$/, forTsx],
];
const OTHER_RUNNER =
  /\/node_modules\/(ava|tap|tape|uvu|jasmine|qunit|karma|cypress|playwright|@playwright\/test|@hapi\/lab|@cucumber\/cucumber)\//;

function mainScript() {
  try {
    return fs.realpathSync(require.resolve(process.argv[1]));
  } catch {
    return "";
  }
}

// Given options for Node, Mocha starts itself once more, so the variables stay until it runs tests.
function instrumentMocha(packageFolder) {
  const given = process.argv.splice(2, Infinity, ...forMocha(process.argv.slice(2)));
  require("./pdks_mocha.cjs").recordMocha(packageFolder, () => {
    process.argv.splice(2, Infinity, ...given);
    process.env.PDKS_MOCHA = process.pid;
    delete process.env.PDKS_RECORD_TESTS;
  });
}

function instrumentRunner(script) {
  if (OTHER_RUNNER.test(script)) return fs.writeFileSync(join(process.env.PDKS_RESULTS, "other-runner"), "");
  if (MOCHA.test(script)) return instrumentMocha(MOCHA.exec(script)[1]);
  const [, rewrite] = RUNNERS.find(([pattern]) => pattern.test(script)) ?? [];
  const words = rewrite?.(process.argv.slice(2));
  if (words) {
    const given = process.argv.splice(2, Infinity, ...words);
    exports.restoreArguments = () => process.argv.splice(2, Infinity, ...given);
    // A runner that a test starts is that test's own business.
    delete process.env.PDKS_RECORD_TESTS;
  }
}

// node:test takes a file that exits with status 0 for one that passed, and loses its remaining tests.
function watchForEarlyExit() {
  const { record } = require("./pdks_node_record.cjs");
  const [file, exit] = [process.argv[1], process.exit];
  let finished = false;
  process.once("beforeExit", () => (finished = true));
  process.exit = function (...given) {
    const stack = String(new Error().stack);
    const byNodeItself = /\(?node:internal\/test_runner\//.test(stack.split("\n")[2] ?? "");
    if (!finished && !byNodeItself && process.moduleLoadList.includes("NativeModule test")) {
      const message = "Error: process.exit() was called before the file's tests had finished";
      record({ file, titles: [], outcome: "failed", message, stack });
    }
    return exit.apply(this, given);
  };
}

// Vitest's `typecheck` has tsc keep a cache inside Vitest's own package, which is read-only here.
function moveTypeCache() {
  const { openSync } = fs;
  fs.openSync = (path, ...rest) => {
    const isCache = /\/vitest\/dist\/[^/]*\.tsbuildinfo$/.test(path);
    return openSync(isCache ? join(require("os").tmpdir(), basename(path)) : path, ...rest);
  };
}

// Yarn puts a `node` of its own before ours on PATH.
if (isMainThread && process.env.PDKS_RECORD_TESTS && process.execArgv.includes("--test")) {
  require("./pdks_node_test.cjs").runWithReporter([...process.execArgv, ...process.argv.slice(1)]);
}
const script = mainScript();
if (/\/bin\/(tsc|vue-tsc\.js)$/.test(script)) moveTypeCache();
if (process.env.PDKS_TAKE_NOTES) require("./pdks_search_notes.cjs");
if (process.env.PDKS_WATCH_LINES) require("./pdks_node_lines.cjs")(script);
if (isMainThread && process.argv[1]) {
  if (process.env.PDKS_WATCH_LINTERS) require("./pdks_node_linters.cjs").watchLinters(script);
  if (process.env.PDKS_RECORD_TESTS) {
    instrumentRunner(script);
  } else if (process.env.PDKS_MOCHA === String(process.ppid) && MOCHA_WORKER.test(script)) {
    require("./pdks_mocha.cjs").recordMocha(MOCHA_WORKER.exec(script)[1], () => {});
  } else if (process.env.PDKS_NODE_TEST && process.env.NODE_TEST_CONTEXT) {
    delete process.env.PDKS_NODE_TEST;
    if (selected() && !selected().nodeTestNeeds(process.argv[1])) process.exit(0);
    watchForEarlyExit();
  }
}
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_preload.cjs
