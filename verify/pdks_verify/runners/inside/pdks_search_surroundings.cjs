// Gives every script the same clock and chance, and keeps it from altering what later scripts find.
// This is for their sake; the sandbox is what protects the user.
"use strict";
const { syncBuiltinESMExports } = require("module");
const path = require("path");
const { Clock } = require("./pdks_search_clock.cjs");

const DAY = 24 * 3600 * 1000;
// Another seed moves every part of the date, so that a result which depends on the clock shows itself.
const SHIFT = 400 * DAY + 5 * 3600 * 1000 + 7 * 60 * 1000 + 11_013;
const WRITES =
  /^(writeFile|appendFile|rm|rmdir|unlink|rename|mkdir|truncate|copyFile|cp|createWriteStream)(Sync)?$/;
const BUILT_INS = [Object, Array, Function].flatMap((it) => [it, it.prototype]);
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { assign, create, is } = Object;

let script;
let seed = 0;
let scripts = 0;

// Replaces a function while a script runs. Loaders need the real one.
function intercept(owner, name, replacement) {
  const real = owner[name];
  const standIn = function (...given) {
    return script ? replacement(() => real.apply(this, given), given) : real.apply(this, given);
  };
  owner[name] = Object.defineProperties(standIn, Object.getOwnPropertyDescriptors(real));
}

function refuse(reason) {
  script.refused ??= reason;
  throw new Error(reason);
}

function fixClockAndChance() {
  const start = Math.floor(Date.now() / DAY) * DAY + DAY / 2 + seed * SHIFT;
  intercept(Date, "now", () => start + script.clock.now + script.ticks++);
  globalThis.Date = new Proxy(Date, {
    // With a proxy for a target, V8 gives each date a shape of its own, and all code that uses dates crawls.
    construct: (real, given, target) =>
      Reflect.construct(real, given.length ? given : [real.now()], target === Date ? real : target),
  });
  Date.prototype.constructor = Date;
  intercept(globalThis, "setTimeout", (_, given) => script.clock.set(given, false));
  intercept(globalThis, "setInterval", (_, given) => script.clock.set(given, true));
  for (const name of ["clearTimeout", "clearInterval"]) {
    intercept(globalThis, name, (real, [timer]) => void (script.clock.timers.delete(timer) || real()));
  }
  intercept(Math, "random", () => (script.chance = (script.chance * 48271) % 2147483647) / 2147483647);
}

function keepTheCopyWhole() {
  const isInProject = (it) => typeof it === "string" && path.resolve(it).startsWith(process.env.PDKS_PROJECT);
  const write = (real, given) => (isInProject(given[0]) ? refuse("it writes into the project") : real());
  for (const files of [require("fs"), require("fs").promises]) {
    for (const name of Object.keys(files).filter((it) => WRITES.test(it))) intercept(files, name, write);
  }
  for (const name of ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync", "fork"]) {
    intercept(require("child_process"), name, () => refuse("it starts a process"));
  }
  for (const name of ["exit", "kill", "abort"]) intercept(process, name, () => refuse("it ends a process"));
  intercept(require("net").Socket.prototype, "connect", () => refuse("it opens a connection"));
  intercept(require("net").Server.prototype, "listen", () => refuse("it opens a port"));
  syncBuiltinESMExports();
}

exports.install = (given) => {
  seed = given;
  fixClockAndChance();
  keepTheCopyWhole();
  for (const stream of [process.stdout, process.stderr]) stream.write = () => true;
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.removeAllListeners(event).on(event, () => {});
  }
};

// Returns a function that undoes what was since added to the object, altered or deleted.
function remember(object) {
  const described = (key) => assign(create(null), getOwnPropertyDescriptor(object, key));
  const known = new Map(ownKeys(object).map((key) => [key, described(key)]));
  return () => {
    for (const key of ownKeys(object)) if (!known.has(key)) deleteProperty(object, key);
    known.forEach((was, key) => {
      const now = getOwnPropertyDescriptor(object, key);
      if (!now || !is(now.value, was.value)) defineProperty(object, key, was);
    });
  };
}

// Runs a script, and says why it was refused if it was.
exports.around = async (run) => {
  const own = (script = { ticks: 0, chance: 123456789 + seed * 7654321 * (++scripts % 97), clock: new Clock() });
  const restorers = BUILT_INS.map(remember);
  const result = await run(own.clock);
  script = undefined;
  for (const restore of restorers) restore();
  return { result, refused: own.refused };
};
