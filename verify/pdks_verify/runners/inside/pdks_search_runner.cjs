// Answers each script with a line. The snippet that the loader runs calls `pdksServe`.
"use strict";
const fs = require("fs");
const path = require("path");
const { createInterface } = require("readline");
const { Modules, findAsPlanned, readImport } = require("./pdks_search_modules.cjs");
const steps = require("./pdks_search_steps.cjs");
const surroundings = require("./pdks_search_surroundings.cjs");

const PREFIX = "\u001epdks ";

async function answer(script, modules, seconds, plan) {
  const imports = script.map(readImport);
  const loaded = imports.map((it) => it && modules.loaded.get(it.quoted));
  const { problem, own } = loaded.find((it) => it?.problem) ?? {};
  if (problem) return { refused: `it could not be loaded: ${problem}`, reached: own ? plan.spots : [] };
  const named = imports.filter((it) => it?.local);
  const bindings = Object.fromEntries(named.map((it) => [it.local, modules.valueOf(it)]));
  const code = script.map((step, index) => (imports[index] ? ";" : step));
  const run = (clock) => steps.run(code, bindings, seconds, plan, clock);
  const { result, refused } = await surroundings.around(run);
  return refused ? { refused, reached: result.seen.flatMap((seen) => seen.hits) } : result;
}

async function serve(loader) {
  const plan = JSON.parse(fs.readFileSync(path.join(process.env.PDKS_RESULTS, "plan.json"), "utf8"));
  const [write, exit] = [process.stdout.write.bind(process.stdout), process.exit];
  const say = (message) => new Promise((resolve) => write(`${PREFIX}${JSON.stringify(message)}\n`, resolve));
  const modules = new Modules(loader, plan);
  findAsPlanned(plan.aliases);
  surroundings.install(Number(process.env.PDKS_SEED));
  await modules.loadFor({ scripts: [] });
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    await modules.loadFor(request);
    await say("loaded");
    for (const script of request.scripts) await say(await answer(script, modules, request.seconds, plan));
  }
  exit();
}

globalThis.pdksMark = steps.mark;
globalThis.pdksServe = (loader) => void serve(loader);
