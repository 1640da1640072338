// A Vitest reporter.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const { record, show, describe } = require("./pdks_node_record.cjs");
const { noteTypeError } = require("./pdks_node_linters.cjs");
const { selection } = require("./pdks_node_selection.cjs");

const EQUALITY = /^expected .* to (be|(deeply |strictly )?equal) (?!(close|greater|less|above|below)\b)/s;

function failure(error) {
  const { actual, expected, message } = error ?? {};
  if (typeof actual !== "string" || typeof expected !== "string" || !EQUALITY.test(message)) {
    return describe(error);
  }
  // Both sides arrive as text, and only the message still tells '1' from 1.
  const left = message.startsWith("expected '") ? show(actual) : actual;
  const right = /' \/\/ Object\.is equality$|'$/.test(message) ? show(expected) : expected;
  return { ...describe(error), compared: [left, right] };
}

function recordTask(task, file, titles) {
  const { state, errors = [] } = task.result ?? {};
  if (task.tasks) {
    if (errors.length) record({ file, titles: [], outcome: "failed", ...failure(errors[0]) });
    for (const child of task.tasks) recordTask(child, file, [...titles, child.name]);
  } else if (state === "pass") {
    record({ file, titles, outcome: "passed" });
  } else if (state !== "fail" && [state, task.mode].some((mode) => mode === "skip" || mode === "todo")) {
    record({ file, titles, outcome: "skipped" });
  } else {
    record({ file, titles, outcome: "failed", ...failure(errors[0] ?? "The test did not finish") });
  }
}

// A path among the arguments would be added to the script's own, and stand for any path that contains it.
function runOnlySelectedFiles(vitest) {
  const { runFiles } = vitest;
  const isSelected = (file) => selection.hasFile(file.moduleId ?? file[1]);
  vitest.runFiles = (files, ...rest) => runFiles.call(vitest, files.filter(isSelected), ...rest);
}

export default class {
  onInit(vitest) {
    this.vitest = vitest;
    if (selection && vitest.runFiles) runOnlySelectedFiles(vitest);
    record({ session: "start" });
  }

  // Vitest 3 calls both of these; earlier releases only the first, later ones only the second.
  onFinished(_, errors) {
    this.finish(errors);
  }

  onTestRunEnd(_, errors) {
    this.finish(errors);
  }

  finish(errors = []) {
    if (this.finished) return;
    this.finished = true;
    for (const file of this.vitest.state.getFiles()) {
      record({ restart: file.filepath });
      recordTask(file, file.filepath, []);
    }
    // `typecheck` reports the type errors outside tests in this way. They stop no test.
    const isOfTypes = (error) => error.type === "Unhandled Source Error" && error.stacks?.[0]?.file;
    for (const error of errors.filter(isOfTypes)) noteTypeError(error.stacks[0].file);
    errors = errors.filter((error) => !isOfTypes(error));
    if (this.vitest.config.dangerouslyIgnoreUnhandledErrors) errors = [];
    for (const error of errors.filter((error) => error.VITEST_TEST_PATH)) {
      record({ file: error.VITEST_TEST_PATH, titles: [], outcome: "failed", ...describe(error) });
    }
    // An error of no file, such as a worker's death, may have taken whole files with it.
    if (errors.every((error) => error.VITEST_TEST_PATH)) record({ session: "end" });
  }
}
