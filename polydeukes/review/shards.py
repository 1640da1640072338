"""Run one slice of a verify, and merge the slices into a verdict."""

import asyncio
from collections.abc import Sequence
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
from polydeukes.project.open_calls import is_within_a_call
from polydeukes.reports.saved import read_report
from polydeukes.review.run import VerifyOptions, open_review, recorded


def run_shard(
    repository: Repository, options: VerifyOptions, which: str, progress: Progress
) -> tuple[Verdict, dict[str, Any]]:
    """The verdict on this slice alone, which no ledger gets, and what a merge needs."""
    shard = Shard.parse(which)
    with open_review(repository, options, progress) as context:
        context.shard = shard
        account = asyncio.run(pipeline.investigate(context))
        verdict = pipeline.verdict_on(context, account, "")
    note = f"This is shard {shard}. Only `pdks verify merge` gives a verdict on the change."
    coverage = verdict.coverage.model_copy(update={"notes": (*verdict.coverage.notes, note)})
    part = ShardResult(shard, polydeukes.__version__, context.is_relaxed, account)
    return verdict.model_copy(update={"coverage": coverage}), dump_part(part, context.redact)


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
    # An agent could have written the shards itself.
    is_relaxed = any(part.is_relaxed for part in parts.values()) or is_within_a_call(str(repository.root))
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
