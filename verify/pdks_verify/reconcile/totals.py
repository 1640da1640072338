"""Add up what the shards of a run covered and spent."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pdks_core.languages import grammar_of
from pdks_core.text import counted, some_of
from pdks_verify.reconcile.run_result import RunResult
from pdks_verify.verdict import Coverage, FileCoverage, ModelUsage, ReviewerCoverage, Usage

VERY_LONG_LINES = "very long lines"
_MODEL_COUNTS = (
    *("calls", "cached_calls", "input_tokens", "output_tokens"),
    *("cache_read_tokens", "cache_write_tokens"),
)


def coverage(results: Sequence[RunResult]) -> Coverage:
    parts = [result.coverage for result in results]
    read = {path for result in results for path in result.read}
    unread = {path for result in results for path in result.unread}
    files = tuple(_as_reviewed(file, read, unread) for file in parts[0].files)
    hashes = {path: found for part in parts for path, found in part.read_code.items()}
    return Coverage(
        sandbox=", ".join(sorted({part.sandbox for part in parts})),
        covenants=parts[0].covenants,
        checks=tuple(sorted((it for part in parts for it in part.checks), key=lambda check: check.id)),
        probes=tuple(sorted((it for part in parts for it in part.probes), key=lambda probe: probe.name)),
        reviewers=_reviewers(results),
        files=files,
        notes=tuple({note for part in parts for note in part.notes}),
        fixed=tuple(sorted({finding for part in parts for finding in part.fixed})),
        read_code={it.path: hashes[it.path] for it in files if it.review == "read" and it.path in hashes},
    )


def failed_units(results: Sequence[RunResult]) -> Iterator[str]:
    labels: dict[tuple[str, str, str], set[str]] = {}
    for failure in (failure for result in results for failure in result.failures):
        labels.setdefault((failure.role, failure.name, failure.reason), set()).add(failure.label)
    for (role, name, reason), units in labels.items():
        part = f" ({some_of(sorted(units), 5)})" if any(units) else ""
        yield f"The {role} {name}{part} did not finish: {reason}"


def unread_files(results: Sequence[RunResult], covered: Coverage) -> Iterator[str]:
    unreadable = [
        f"{file.path} ({file.reason})"
        for file in covered.files
        if file.reason in ("binary", "too large", VERY_LONG_LINES) and grammar_of(file.path)
    ]
    if unreadable and results[0].asked.reading_model:
        yield f"No model read all of {some_of(unreadable)}. List such files in verify.exclude."
    if missed := [file.path for file in covered.files if file.review == "not reached"]:
        yield f"No model read {counted(len(missed), 'changed file')}: {some_of(missed)}."


def usage(parts: Sequence[Usage]) -> Usage:
    """Add up what the shards spent. Shards run side by side, so the time is the slowest one's."""
    by_model: dict[tuple[int, str], list[ModelUsage]] = {}
    for part in parts:
        for place, model in enumerate(part.models):
            by_model.setdefault((place, model.model), []).append(model)
    models = tuple(map(_summed, by_model.values()))
    return Usage(
        seconds=max(part.seconds for part in parts),
        test_runs=sum(part.test_runs for part in parts),
        cached_test_runs=sum(part.cached_test_runs for part in parts),
        model_calls=sum(model.calls for model in models),
        input_tokens=sum(model.input_tokens for model in models),
        output_tokens=sum(model.output_tokens for model in models),
        cost_usd=_cost(models),
        models=models,
    )


def _as_reviewed(file: FileCoverage, read: set[str], unread: set[str]) -> FileCoverage:
    if file.review in ("excluded", "no model"):
        return file
    if file.path not in read:
        return file.model_copy(update={"review": "not reached", "reason": ""})
    return file.model_copy(update={"review": "partly read"}) if file.path in unread else file


def _reviewers(results: Sequence[RunResult]) -> tuple[ReviewerCoverage, ...]:
    failed = Counter((failure.role, failure.name) for result in results for failure in result.failures)
    each = [reviewer for result in results for reviewer in result.coverage.reviewers]
    seats = sorted({(it.role, it.name) for it in each}, key=lambda seat: (seat[0] != "proposer", seat[1]))
    return tuple(
        ReviewerCoverage(
            name=name,
            role=role,
            units=sum(it.units for it in each if (it.role, it.name) == (role, name)),
            failed=failed[role, name],
        )
        for role, name in seats
    )


def _summed(parts: list[ModelUsage]) -> ModelUsage:
    counts = {name: sum(getattr(part, name) for part in parts) for name in _MODEL_COUNTS}
    return parts[0].model_copy(update={**counts, "cost_usd": _cost(parts)})


def _cost(models: Sequence[ModelUsage]) -> float | None:
    costs = [model.cost_usd for model in models if model.cost_usd is not None]
    return round(sum(costs), 6) if len(costs) == len(models) else None
