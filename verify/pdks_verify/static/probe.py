"""Probe: the faults that a change brings in and that need no test to show."""

import asyncio

from pdks_core.languages import grammar_of
from pdks_core.text import counted, some_of
from pdks_verify.context import RunContext
from pdks_verify.probe_result import ProbeResult
from pdks_verify.static import conflicts, data_files, syntax_errors
from pdks_verify.static.faults import Fault, Inspection, static_checks_of
from pdks_verify.static.findings import NAME, by_cause, case_for
from pdks_verify.static.samples import is_sample
from pdks_verify.verdict import ProbeCoverage

_MOST_FINDINGS = 10


async def probe(context: RunContext) -> ProbeResult:
    """Check the changed files, in the first shard only."""
    if context.shard.number != 1:
        return ProbeResult()
    head = context.snapshot.head
    present = [change for change in context.snapshot.changes if change.new_path]
    texts = [change.path for change in present if change.content == "text"]
    samples = {path for path in texts if is_sample(head, path)}
    inspection = Inspection(context.executor, [path for path in texts if path not in samples])
    causes = by_cause(await find_faults(inspection))
    left = {
        "a fixture or a template": sorted(filter(grammar_of, samples)),
        "too large, or not text": [
            it.path for it in present if it.content in ("too large", "binary") and grammar_of(it.path)
        ],
        f"only {_MOST_FINDINGS} findings are shown": sorted({it[0].path for it in causes[_MOST_FINDINGS:]}),
    }
    coverage = ProbeCoverage(
        name=NAME,
        did=f"checked {counted(len(inspection.paths), 'changed file')}",
        not_reached=tuple(f"{some_of(paths)} ({why})" for why, paths in left.items() if paths),
    )
    return ProbeResult(
        cases=[case_for(context, faults) for faults in causes[:_MOST_FINDINGS]],
        gaps=inspection.gaps,
        notes=inspection.notes,
        coverage=[coverage],
        statically_checked=set(filter(grammar_of, texts)),
    )


async def find_faults(inspection: Inspection) -> list[Fault]:
    """Run the checks that suit any project, and those of each language."""
    languages = static_checks_of(inspection.executor)
    found = await asyncio.gather(
        conflicts.check(inspection),
        data_files.check(inspection),
        *(check(inspection) for language in languages for check in language.checks),
        syntax_errors.check(inspection, [language.parser for language in languages if language.parser]),
    )
    return [fault for faults in found for fault in faults]
