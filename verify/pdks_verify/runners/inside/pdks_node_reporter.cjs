// A node:test reporter.
"use strict";
const { resolve } = require("path");
const { fileURLToPath } = require("url");
const { record, show, describe } = require("./pdks_node_record.cjs");

const EQUALITY = /^(deep)?(strict)?equal$/i;

function pathOf(file) {
  return file?.startsWith("file:") ? fileURLToPath(file) : resolve(file ?? process.argv[1] ?? "");
}

function failure(error) {
  const cause = error?.code === "ERR_TEST_FAILURE" && error.cause !== undefined ? error.cause : error;
  const compared = EQUALITY.test(cause?.operator) ? [show(cause.actual), show(cause.expected)] : undefined;
  return { ...describe(cause), compared };
}

function crash(error, printed) {
  const thrown = printed.match(/^(?:\w*Error|\w*Exception)\b.*/m);
  return thrown ? { message: thrown[0], stack: printed } : { ...failure(error), stack: printed };
}

module.exports = async function* report(events) {
  const titles = [];
  const printed = new Map();
  record({ session: "start" });
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr") {
      printed.set(pathOf(data.file), ((printed.get(pathOf(data.file)) ?? "") + data.message).slice(-20000));
    }
    if (type !== "test:pass" && type !== "test:fail") continue;
    const file = pathOf(data.file);
    const { error, type: kind } = data.details ?? {};
    const own = [...titles.slice(0, data.nesting), data.name];
    const skipped = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
    const outcome = skipped ? "skipped" : type === "test:pass" ? "passed" : "failed";
    if (data.nesting === 0 && resolve(data.name) === file) {
      // The file as a whole: it crashed, or it is a plain script, whose exit status is its verdict.
      if (outcome === "failed") record({ file, titles: [], outcome, ...crash(error, printed.get(file) ?? "") });
      else record({ file, titles: [], outcome });
    } else if (kind !== "suite") {
      record({ file, titles: own, outcome, ...(outcome === "failed" && failure(error)) });
    } else if (outcome === "failed" && error?.failureType !== "subtestsFailed") {
      record({ file, titles: [], outcome, ...failure(error) });
    }
  }
  record({ session: "end" });
};
// Under this name, Node leaves the file out of the project's own coverage.
//# sourceURL=node_modules/pdks/pdks_node_reporter.cjs
