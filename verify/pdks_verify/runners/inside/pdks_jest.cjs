// A Jest reporter.
"use strict";
const { record, show, describe } = require("./pdks_node_record.cjs");

function failure(test) {
  const stack = test.failureMessages[0] ?? "";
  const result = test.failureDetails?.[0]?.matcherResult;
  const isEquality = result && !result.pass && /^to(Be|Equal|StrictEqual)$/.test(result.name);
  // A value that cannot leave a worker arrives as a hole, and would be shown as `undefined`.
  const arrived = isEquality && "actual" in result && "expected" in result;
  const compared = arrived ? [show(result.actual), show(result.expected)] : undefined;
  return { message: stack.split(/\n\s+at /)[0], stack, compared };
}

function loadFailure({ testExecError: error, failureMessage }) {
  const stack = `${failureMessage ?? ""}\n${error.stack ?? ""}`;
  const thrown = `${error.stack}\n${error.message}`.match(/^\s*(\w*Error\b.*)/m);
  return { message: thrown?.[1] ?? describe(error).message, stack };
}

module.exports = class {
  onRunStart() {
    // Tests that run in Jest's own process see its arguments, and those of a command line tool parse them.
    require("./pdks_node_preload.cjs").restoreArguments?.();
    record({ session: "start" });
  }

  onTestResult(_, result) {
    const file = result.testFilePath;
    record({ restart: file });
    if (result.testExecError) record({ file, titles: [], outcome: "failed", ...loadFailure(result) });
    for (const test of result.testResults) {
      const outcome = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
      const titles = [...test.ancestorTitles, test.title];
      record({ file, titles, outcome, ...(outcome === "failed" && failure(test)) });
    }
  }

  onRunComplete(_, results) {
    if (!results.wasInterrupted) record({ session: "end" });
  }
};
