"""Implement the API's functions. Each runs in this process, and returns a failure in place of raising."""

import asyncio
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from pydantic.alias_generators import to_camel

from pdks_core.errors import PdksError
from pdks_core.git.repository import Repository
from pdks_core.snapshot import Selection
from pdks_verify.verdict import Verdict
from polydeukes.api.results import Blocked, Break, Empty, Found, Hit, Ingested, Unavailable, Unjudged, Upheld
from polydeukes.api.specs import (
    CheckChangeSetSpec,
    CheckCovenantSpec,
    MemoryIngestSpec,
    MemorySearchSpec,
    VerifySpec,
)
from polydeukes.checking.checking import REFUSED, UPHELD, CovenantCheck, CovenantCheckResult
from polydeukes.failures import explain

Result = TypeVar("Result")
Failure = TypeVar("Failure")


def check_covenant(spec: CheckCovenantSpec) -> Upheld | Blocked | Unjudged:
    """Judge tool calls before they run."""

    def judge() -> CovenantCheckResult:
        try:
            data = json.dumps(dict(spec.input)).encode()
        except (TypeError, ValueError) as error:
            raise PdksError(f"The input is not JSON data: {error}.") from None
        return _check(spec, spec.unattended).of_ir(lambda: data)

    return _guarded(lambda: _result(judge()), Unjudged)


def check_change_set(spec: CheckChangeSetSpec) -> Upheld | Blocked | Unjudged:
    """Judge a unified diff."""

    def diff() -> bytes:
        return spec.diff.encode(errors="surrogateescape") if isinstance(spec.diff, str) else spec.diff

    return _guarded(lambda: _result(_check(spec, unattended=False).of_diff(diff)), Unjudged)


def memory_ingest(spec: MemoryIngestSpec) -> Ingested | Unavailable:
    """Bring the index of the project's documents up to date."""
    from polydeukes.precedent import memory as remembering

    return _guarded(lambda: Ingested(remembering.ingest(Path(spec.root))), Unavailable)


def memory_search(spec: MemorySearchSpec) -> Found | Empty | Unavailable:
    """Search the project's documents."""
    from polydeukes.precedent import memory as remembering

    def search() -> Found | Empty:
        hits = remembering.search(Path(spec.root), spec.query, spec.limit)["results"]
        return Found(tuple(_record(Hit, hit) for hit in hits)) if hits else Empty()

    return _guarded(search, Unavailable)


def verify(spec: VerifySpec) -> Verdict | Unjudged:
    """Verify a change, and write the verdict to the ledger."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return _guarded(lambda: _verify(spec), Unjudged)
    # Verify runs an event loop of its own, which cannot nest in the caller's.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(verify, spec).result()


async def check_covenant_async(spec: CheckCovenantSpec) -> Upheld | Blocked | Unjudged:
    return await asyncio.to_thread(check_covenant, spec)


async def check_change_set_async(spec: CheckChangeSetSpec) -> Upheld | Blocked | Unjudged:
    return await asyncio.to_thread(check_change_set, spec)


async def memory_ingest_async(spec: MemoryIngestSpec) -> Ingested | Unavailable:
    return await asyncio.to_thread(memory_ingest, spec)


async def memory_search_async(spec: MemorySearchSpec) -> Found | Empty | Unavailable:
    return await asyncio.to_thread(memory_search, spec)


async def verify_async(spec: VerifySpec) -> Verdict | Unjudged:
    return await asyncio.to_thread(verify, spec)


def _guarded(work: Callable[[], Result], failure: Callable[[str], Failure]) -> Result | Failure:
    try:
        return work()
    except Exception as error:
        return failure(explain(error))


def _check(spec: CheckCovenantSpec | CheckChangeSetSpec, unattended: bool) -> CovenantCheck:
    if spec.enforce not in ("advise", "block"):
        raise PdksError(f"enforce is {spec.enforce!r}.", "Use 'advise' or 'block'.")
    if not os.path.isdir(spec.repo_root):
        raise PdksError(f"{spec.repo_root} is not a folder.", "Name the project's root.")
    layer, log = (
        None if path is None else os.fspath(path) for path in (spec.config_layer, spec.telemetry_path)
    )
    return CovenantCheck(
        os.fspath(spec.repo_root), posture=spec.enforce, unattended=unattended, layer=layer, log_path=log
    )


def _result(outcome: CovenantCheckResult) -> Upheld | Blocked | Unjudged:
    breaks = tuple(_record(Break, each) for each in outcome.data()["breaks"])
    if outcome.code == UPHELD:
        return Upheld(outcome.text(), breaks)
    return Blocked(outcome.text(), breaks) if outcome.code == REFUSED else Unjudged(outcome.text())


def _record(kind: type[Result], data: dict[str, Any]) -> Result:
    values = (data[to_camel(field.name)] for field in fields(kind))  # type: ignore[arg-type]
    return kind(*(tuple(value) if isinstance(value, list) else value for value in values))


def _verify(spec: VerifySpec) -> Verdict:
    from polydeukes.review.run import VerifyOptions, run_verify

    if not os.path.isdir(spec.repo_root):
        raise PdksError(f"{spec.repo_root} is not a folder.", "Name the project's root.")
    given = {
        field.name: getattr(spec, field.name) for field in fields(VerifyOptions) if hasattr(spec, field.name)
    }
    given |= {name: given[name] and Path(spec.repo_root, given[name]) for name in ("config", "claims")}
    options = VerifyOptions(Selection(spec.base, spec.head, spec.staged), **given)
    return run_verify(Repository.discover(Path(spec.repo_root)), options)
