"""Base and head, each kept running in sandboxes of its own, at the same path."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from pydantic import TypeAdapter, ValidationError

from pdks_verify.differential.language import SearchLanguage
from pdks_verify.differential.script import Pair, Script, ScriptRun, Side
from pdks_verify.execution.executor import Executor
from pdks_verify.sandbox.machine import CORES, names_a_machine_fault
from pdks_verify.sandbox.session import SandboxSession, SessionEndedError, open_session

QUICK_SECONDS = 0.15
_BATCH = 24
_MOST_LANES = 8
_RUNS = TypeAdapter(list[ScriptRun])


@dataclass
class Workers:
    """The sandboxed processes that run scripts, with one for base and one for head in each lane."""

    lanes: list[tuple[SandboxSession, SandboxSession]]
    control: SandboxSession
    """Base again, under another hash seed."""
    runs: int = 0
    has_cut_runs: bool = False
    """A script ran out of time or lost its process, which a busy machine can cause."""
    met_machine_fault: bool = False

    async def compare(
        self,
        scripts: Sequence[Script],
        *,
        seconds: float = QUICK_SECONDS,
        alone: bool = False,
        detailed: bool = False,
    ) -> list[Pair]:
        """Run each script on base and on head.

        Scripts share a process with their neighbours, whatever the number of lanes, unless `alone`.
        """
        batches = [scripts[start : start + _BATCH] for start in range(0, len(scripts), _BATCH)]
        waiting, done = list(enumerate(batches)), {}

        async def work(lane: tuple[SandboxSession, SandboxSession]) -> None:
            while waiting:
                number, batch = waiting.pop(0)
                base, head = await asyncio.gather(*(_ask(it, batch, seconds, alone, detailed) for it in lane))
                self._note_troubles([*base, *head])
                earlier = (() if alone else tuple(batch[:place]) for place in range(len(batch)))
                done[number] = list(map(Pair, batch, base, head, earlier))

        self.runs += len(scripts)
        await asyncio.gather(*map(work, self.lanes))
        return [pair for number in sorted(done) for pair in done[number]]

    async def base_again(self, scripts: Sequence[Script], seconds: float) -> list[ScriptRun]:
        runs = await _ask(self.control, scripts, seconds, True, False)
        self._note_troubles(runs)
        return runs

    def _note_troubles(self, runs: list[ScriptRun]) -> None:
        for run in runs:
            self.has_cut_runs |= run.is_cut
            errors = (seen.error for seen in run.seen if seen.error and not seen.error.is_deliberate)
            self.met_machine_fault |= any(names_a_machine_fault(error.message) for error in errors)


async def _ask(
    session: SandboxSession, scripts: Sequence[Script], seconds: float, alone: bool, detailed: bool
) -> list[ScriptRun]:
    steps = [script.steps for script in scripts]
    request = {"scripts": steps, "seconds": seconds, "alone": alone, "detailed": detailed}
    reply = await session.ask(json.dumps(request).encode())
    try:
        # Unlike pydantic's reader, this one takes lone surrogates.
        runs = _RUNS.validate_python(json.loads(reply))
    except (ValidationError, ValueError, RecursionError):
        runs = []
    if len(runs) != len(scripts):
        raise SessionEndedError
    return runs


@asynccontextmanager
async def start_workers(executor: Executor, language: SearchLanguage) -> AsyncIterator[Workers]:
    async with AsyncExitStack() as stack:

        async def start(side: Side, hash_seed: int = 0) -> SandboxSession:
            invocation, tree = language.worker(side, hash_seed), getattr(executor.snapshot, side)
            executor.environment.provisions(invocation.command)
            job = partial(executor.job, invocation.command, tree, invocation)
            return await stack.enter_async_context(open_session(executor.sandbox.backend, job))

        count = max(CORES // 2, 1) if language.is_slow_to_load else CORES // 2 + 1
        lanes = [(await start("base"), await start("head")) for _ in range(min(count, _MOST_LANES))]
        yield Workers(lanes, await start("base", hash_seed=1))
