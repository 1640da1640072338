"""Run one slice of a verify, and merge the slices into a verdict."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polydeukes
from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.text import one_line
from pdks_verify import pipeline
from pdks_verify.protocols import Progress
from pdks_verify.shards.parts import ShardResult, dump_part, load_part, merge_parts
from pdks_verify.shards.slicing import Shard
from pdks_verify.verdict import Verdict, unjudged
from polydeukes.ledger.attestation import is_relaxed_merge
from polydeukes.project.open_calls import is_within_a_call
from polydeukes.reports.saved import read_report
from polydeukes.review.run import VerifyOptions, open_run, recorded


def run_shard(
    repository: Repository, options: VerifyOptions, which: str, progress: Progress
) -> tuple[Verdict, dict[str, Any]]:
    """Return the verdict on this slice alone, which no ledger gets, and the data that a merge needs."""
    shard = Shard.parse(which)
    with open_run(repository, replace(options, shard=shard), progress) as run:
        result = asyncio.run(pipeline.investigate(run.context))
        verdict = pipeline.verdict_on(run.context, result, "")
    note = f"This is shard {shard}. Only `pdks verify merge` gives a verdict on the change."
    coverage = verdict.coverage.model_copy(update={"notes": (*verdict.coverage.notes, note)})
    part = ShardResult(shard=shard, release=polydeukes.__version__, is_relaxed=run.is_relaxed, account=result)
    return verdict.model_copy(update={"coverage": coverage}), dump_part(part, run.context.redact)


def merge_shards(paths: Sequence[Path]) -> Verdict:
    parts, gaps = {}, []
    for path in paths:
        try:
            parts[str(path)] = _read_part(path)
        except PdksError as error:
            gaps.append(error.cause)
    if not parts:
        return unjudged(*gaps)
    try:
        repository = Repository.discover(Path.cwd())
    except PdksError as error:
        return merge_parts(parts, [*gaps, f"The verdict was not recorded. {error}"], "", None)
    tree = repository.ask("rev-parse", "--verify", "--quiet", "HEAD^{tree}")
    verdict = merge_parts(parts, gaps, pipeline.new_verdict_id(), tree)
    is_relaxed = is_relaxed_merge(parts.values(), by_agent=is_within_a_call(str(repository.root)))
    return recorded(repository, verdict, relaxed=is_relaxed)


def _read_part(path: Path) -> ShardResult:
    report = read_report(path)
    try:
        return load_part(report)
    except ValueError as error:
        causes = report.get("gaps") if report.get("tree") == "" else None
        why = (
            f"it did not run. {one_line(str(causes[0]), 2000)}"
            if isinstance(causes, list) and causes
            else f"{error}."
        )
        raise PdksError(f"{path} was left out: {why}") from None
