"""Probe: the faults that a change brings in and that need no test to show."""

import asyncio
from collections.abc import Awaitable, Callable

from pdks_core.languages import grammar_of
from pdks_core.text import counted, some_of
from pdks_verify.cases import Case
from pdks_verify.context import RunContext
from pdks_verify.languages.javascript.static import checks as javascript
from pdks_verify.languages.python.static import doctests, imports, linting
from pdks_verify.static import compiled, conflicts, data_files
from pdks_verify.static.faults import Fault, Inspection
from pdks_verify.static.findings import NAME, by_cause, case_for
from pdks_verify.static.samples import is_sample
from pdks_verify.verdict import ProbeCoverage

CHECKS: tuple[Callable[[Inspection], Awaitable[list[Fault]]], ...] = (
    conflicts.check,
    data_files.check,
    linting.check,
    imports.check,
    doctests.check,
    javascript.check,
    compiled.check_syntax,
    compiled.check_go_names,
)
_MOST_FINDINGS = 10


async def probe(context: RunContext) -> list[Case]:
    if context.shard.number != 1:
        return []
    head = context.snapshot.head
    present = [change for change in context.snapshot.changes if change.new_path]
    texts = [change.path for change in present if change.content == "text"]
    samples = {path for path in texts if is_sample(head, path)}
    inspection = Inspection(context.executor, [path for path in texts if path not in samples])
    causes = by_cause(await find_faults(inspection))

    context.statically_checked.update(filter(grammar_of, texts))
    context.notes |= inspection.notes
    context.gaps |= inspection.gaps
    left = {
        "a fixture or a template": sorted(filter(grammar_of, samples)),
        "too large, or not text": [
            it.path for it in present if it.content in ("too large", "binary") and grammar_of(it.path)
        ],
        f"only {_MOST_FINDINGS} findings are shown": sorted({it[0].path for it in causes[_MOST_FINDINGS:]}),
    }
    context.probes.append(
        ProbeCoverage(
            name=NAME,
            did=f"checked {counted(len(inspection.paths), 'changed file')}",
            not_reached=tuple(f"{some_of(paths)} ({why})" for why, paths in left.items() if paths),
        )
    )
    return [case_for(context, faults) for faults in causes[:_MOST_FINDINGS]]


async def find_faults(inspection: Inspection) -> list[Fault]:
    found = await asyncio.gather(*(check(inspection) for check in CHECKS))
    return [fault for faults in found for fault in faults]
