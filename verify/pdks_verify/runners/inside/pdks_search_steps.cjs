// Runs one script, step by step, and describes what each step gave.
"use strict";
const { types } = require("util");
const vm = require("vm");
const { describe } = require("./pdks_search_facets.cjs");

// A script may wait for this many times its allowance of processor time.
const WAITING = 4;
// And for this share of it, once it has no timer left.
const IDLING = 0.1;
const BRISK_TURNS = 250;
const MARKS_PER_CHECK = 4096;
const MOST_VARIABLES = 8;
const FILE = "pdks-script";
const STATEMENT = /^(?:(?:const|let|var|function|async function|class|for|if|while|try|switch|do|throw)\b|[;{])/;
const DECLARED = /^(?:const|let|var) (?:([\w$]+)|([[{][^=]*))/;
// What the engine says when it is the one that throws.
const BY_THE_ENGINE = new RegExp(
  "^(Cannot (read|set|convert|destructure|access|assign to read|add prop|delete prop|create prop|define prop" +
    "|use 'in'|mix|perform)|Maximum call stack|Invalid (array length|string length|count value|time value" +
    "|regular expression|code point)|URI malformed|Reduce of empty|Assignment to const|Converting circular)" +
    "|is not (a function|a constructor|defined|(async )?iterable)|called on (null|incompatible|non-object)",
);
const OUT_OF_TIME = { name: "OutOfTimeError" };
const { setImmediate, setTimeout } = globalThis;
const secondsNow = () => Number(process.hrtime.bigint()) / 1e9;

let current;

exports.mark = (number) => {
  if (!current) return;
  current.marks.add(number);
  if (current.plan.spots[number][1] > 0) current.lastMark = number;
  if (++current.count % MARKS_PER_CHECK === 0) {
    const { user } = process.cpuUsage();
    current.processorStart ??= user;
    current.isLate ||= user - current.processorStart > 1e6 * current.seconds;
  }
  if (current.isLate) throw OUT_OF_TIME;
};

// What a running script reports to.
class Observer {
  constructor(seconds, plan) {
    Object.assign(this, { seconds, plan, seen: [], marks: new Set(), count: 0, reader: "§" });
  }

  add(observation) {
    if (this.isOver) return;
    const hits = [...this.marks].map((number) => this.plan.spots[number]);
    this.seen.push({ ...observation, reader: this.reader, hits });
    this.marks.clear();
    this.reader = "§";
    this.lastMark = undefined;
  }

  awaits(value) {
    if (types.isPromise(value)) this.reader = "(await §)";
    return types.isPromise(value);
  }

  value(value, variable = "") {
    if (!variable && isIterator(value)) {
      this.reader = `[...${this.reader}]`;
      value = itemsOf(value);
    }
    const facets = describe(value, this.reader, this.plan.fields);
    if (this.isLate) throw OUT_OF_TIME;
    this.add({ facets, variable });
  }

  fail(error) {
    const isLate = this.isLate || error === OUT_OF_TIME || error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    this.add({ error: isLate ? OUT_OF_TIME : describeError(error, this.plan.spots[this.lastMark]) });
    this.isOver = true;
  }
}

function isIterator(value) {
  const isBuiltIn = types.isMapIterator(value) || types.isSetIterator(value);
  return isBuiltIn || (types.isGeneratorObject(value) && Symbol.iterator in value);
}

function itemsOf(iterator) {
  const items = [];
  for (const item of iterator) if (items.push(item) > 500) return iterator;
  return items;
}

// A loader's stack has the lines of compiled code, so the last mark stands for the place.
function describeError(error, lastSpot) {
  const isError = error instanceof Error;
  const message = isError ? String(error.message).slice(0, 300) : "";
  const isInScript = isError && Boolean(/^\s+at .*/m.exec(error.stack)?.[0].includes(FILE));
  const family = isError ? [String(error.name)] : [];
  for (let it = isError && Object.getPrototypeOf(error); it; it = Object.getPrototypeOf(it)) {
    family.push(String(it.constructor?.name));
  }
  return {
    name: family[0] ?? typeof error,
    family,
    message,
    frames: lastSpot && !isInScript ? [lastSpot] : [],
    is_in_script: isInScript,
    is_deliberate: !isInScript && !BY_THE_ENGINE.test(message),
  };
}

function variablesOf(step) {
  const [, name, pattern] = DECLARED.exec(step) ?? [];
  return name ? [name] : (pattern?.match(/[A-Za-z_$][\w$]*(?![\w$]|\s*:)/g) ?? []);
}

function compile(steps, names) {
  const observed = (step) =>
    STATEMENT.test(step)
      ? `${step}\n;pdks.add({});`
      : `pdksValue = (${step}\n); pdks.value(pdks.awaits(pdksValue) ? await pdksValue : pdksValue);`;
  const variables = steps.flatMap(variablesOf).slice(-MOST_VARIABLES);
  const body = [...steps.map(observed), ...variables.map((name) => `pdks.value(${name}, "${name}");`)];
  const code = `(async function (${["pdks", ...names]}) { "use strict"; let pdksValue;\n${body.join("\n")}\n})`;
  return vm.runInThisContext(code, { filename: FILE });
}

const guard = { script: new vm.Script("start()"), context: vm.createContext({}) };

// Lets the script's time pass until it ends. One that has long had nothing to wait for never will.
async function finish(running, clock, seconds) {
  let hasEnded = false;
  const end = () => (hasEnded = true);
  running.then(end, end);
  const latest = secondsNow() + WAITING * seconds;
  let [turns, lastActive, marks] = [0, secondsNow(), 0];
  for (;;) {
    await new Promise(turns++ < BRISK_TURNS ? setImmediate : (resolve) => setTimeout(resolve));
    if (hasEnded) return running;
    if (clock.advance() || current.count > marks) [turns, lastActive, marks] = [0, secondsNow(), current.count];
    const isIdle = turns > BRISK_TURNS && secondsNow() > lastActive + IDLING * seconds;
    if (isIdle || secondsNow() > latest) throw OUT_OF_TIME;
  }
}

exports.run = async (steps, bindings, seconds, plan, clock) => {
  const observer = (current = new Observer(seconds, plan));
  const started = secondsNow();
  try {
    const script = compile(steps, Object.keys(bindings));
    guard.context.start = () => script(observer, ...Object.values(bindings));
    // The timeout ends an endless loop up to the first `await`. After that, marks do, or the supervisor.
    const timeout = Math.ceil(1000 * WAITING * seconds);
    await finish(guard.script.runInContext(guard.context, { timeout }), clock, seconds);
  } catch (error) {
    observer.fail(error);
  }
  current = undefined;
  return { seen: observer.seen, seconds: secondsNow() - started };
};
