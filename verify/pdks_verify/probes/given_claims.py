"""Probe: try the claims that the user gave with `--claims`."""

import asyncio

from pdks_core.text import counted
from pdks_verify.context import RunContext
from pdks_verify.probe_result import ProbeResult
from pdks_verify.trial.run import try_claim


async def probe(context: RunContext) -> ProbeResult:
    claims = context.shard.turns(context.inputs.claims)
    if not claims:
        return ProbeResult()
    with context.progress.working(f"Trying {counted(len(claims), 'claim')}"):
        return ProbeResult(cases=await asyncio.gather(*(try_claim(context, it, "claims") for it in claims)))
