// Record Mocha's results beside its reporter, as it takes only one.
"use strict";
const { resolve } = require("path");
const { record, show, describe } = require("./pdks_node_record.cjs");
const { selection } = require("./pdks_node_selection.cjs");

const EQUALITY = /^(deep)?(strict)?equal$/i;
const RELATIVE_PLACE = /\((?![\w-]+:|\/)([^()\n]+:\d+:\d+\))$/gm;
const HOOKS = ["_beforeAll", "_beforeEach", "_afterEach", "_afterAll"];
const folder = process.cwd();
const broken = new WeakSet();
const unwritten = [];

// Tests run in this process, and may have replaced the file system until their last hook has run.
function flush() {
  for (const fields of unwritten.splice(0)) record(fields);
}

function failure(error) {
  const { message, stack = "" } = describe(error);
  const compared = EQUALITY.test(error?.operator) ? [show(error.actual), show(error.expected)] : undefined;
  // Mocha takes its own folder off the paths.
  return { message, stack: stack.replace(RELATIVE_PLACE, (_, place) => `(${folder}/${place}`), compared };
}

function titlesOf(runnable) {
  if (!runnable || runnable.root) return [];
  return [...titlesOf(runnable.parent), ...(broken.has(runnable) ? [] : [runnable.title])];
}

// Mocha stays inside a `describe` that threw, and puts the suites of later files there.
function discard(suite, file) {
  suite.tests = suite.tests.filter((test) => test.file !== file);
  for (const child of suite.suites) {
    if (child.file === file) {
      broken.add(child);
      for (const hooks of HOOKS) child[hooks] = [];
    }
    discard(child, file);
  }
}

// Mocha runs nothing once a file fails to load.
async function loadEach(mocha, load) {
  const { files } = mocha;
  for (const file of files) {
    try {
      mocha.files = [file];
      await load();
    } catch (error) {
      console.error(error);
      discard(mocha.suite, resolve(file));
      record({ file: resolve(file), titles: [], outcome: "failed", ...failure(error) });
      process.once("exit", () => (process.exitCode ||= 1));
    }
  }
  mocha.files = files;
}

function listen(runner, onEnd) {
  let isWhole = true;
  // In parallel mode the workers record their own tests, while they still have the compared values.
  const isRelayed = (runnable) => runner.isParallelMode?.() && runnable.file;
  function note(runnable, outcome, error) {
    if (isRelayed(runnable)) return;
    const file = runnable.file ?? runnable.ctx?.currentTest?.file;
    // An error of no file, such as a worker's death, may have taken whole files with it.
    isWhole &&= Boolean(file);
    const titles = runnable.type === "test" ? titlesOf(runnable) : [];
    if (file) unwritten.push({ file, titles, outcome, ...(outcome === "failed" && failure(error)) });
  }
  runner.on("pass", (test) => note(test, "passed"));
  runner.on("pending", (test) => note(test, "skipped"));
  runner.on("fail", (runnable, error) => note(runnable, "failed", error));
  runner.once("end", () => {
    if (isWhole && !runner._abort) unwritten.push({ session: "end" });
    onEnd();
  });
}

// A config's `spec` is added to the file that a proof's command names.
function keepOnly(mocha, wanted) {
  const kept = [wanted, ...(mocha.options.file ?? [])].map((file) => resolve(file));
  mocha.files = [...new Set(mocha.files.map((file) => resolve(file)))].filter((file) => kept.includes(file));
}

function keepSelected(suite, titles) {
  suite.tests = suite.tests.filter((test) => selection.hasFile(test.file) && titles.test(titlesOf(test).join(" ")));
  for (const child of suite.suites) keepSelected(child, titles);
}

// `onStart` is called before any test file loads.
exports.recordMocha = function (packageFolder, onStart) {
  const loaded = require(packageFolder);
  const { prototype } = loaded.Mocha ?? loaded.default ?? loaded;
  const { loadFilesAsync, run } = prototype;
  // A worker has one for each file. Any other that starts meanwhile is a test's own business.
  let current;
  function isOurs(mocha) {
    if (!current) {
      current = mocha;
      record({ session: "start" });
      if (process.env.PDKS_ONLY_FILE) keepOnly(mocha, process.env.PDKS_ONLY_FILE);
      delete process.env.PDKS_ONLY_FILE;
      if (selection) {
        const first = (mocha.options.file ?? []).map((file) => resolve(file));
        mocha.files = mocha.files.filter((file) => first.includes(resolve(file)) || selection.mochaNeeds(file));
      }
      onStart();
    }
    return mocha === current;
  }
  if (loadFilesAsync) {
    prototype.loadFilesAsync = function (...given) {
      const load = () => loadFilesAsync.apply(this, given);
      return isOurs(this) ? loadEach(this, load) : load();
    };
  }
  prototype.run = function (...given) {
    if (isOurs(this)) {
      if (selection) keepSelected(this.suite, new RegExp(selection.fullTitles));
      const onEnd = () => {
        current = undefined;
        flush();
      };
      this._reporter = new Proxy(this._reporter, {
        construct(Reporter, [runner, ...rest]) {
          listen(runner, onEnd);
          return new Reporter(runner, ...rest);
        },
      });
    }
    return run.apply(this, given);
  };
  process.on("exit", flush);
};
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_mocha.cjs
