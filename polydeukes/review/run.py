"""Assemble a run of verify from a repository, a config and the user's options."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pdks_core.errors import PdksError
from pdks_core.files import state_folder
from pdks_core.git.repository import Repository
from pdks_core.snapshot import Selection, Snapshot, take_snapshot
from pdks_core.state import STATE_FOLDER
from pdks_verify import pipeline
from pdks_verify.agents.replies import read_reply
from pdks_verify.claims import Claim, SubmittedFindings
from pdks_verify.context import RunContext
from pdks_verify.execution.cache import Cache
from pdks_verify.intent import read_intent
from pdks_verify.protocols import Progress, Silent
from pdks_verify.providers.registry import parse_model
from pdks_verify.sandbox.folders import scratch_folder
from pdks_verify.settings import ReviewerSettings, VerifySettings
from pdks_verify.verdict import FailOn, Verdict
from polydeukes.config import loading
from polydeukes.config.schema import Config
from polydeukes.ledger import records
from polydeukes.ledger.store import Ledger
from polydeukes.project_secrets import redactor_for
from polydeukes.review.covenants import apply_covenants
from polydeukes.review.gates import apply_rules, is_relaxed
from polydeukes.review.precedent import apply_precedent, log_citations
from polydeukes.user_files import read_user_file

_LARGEST_CLAIMS = 10_000_000


@dataclass(frozen=True)
class PullRequest:
    """A pull request, whose author is not trusted."""

    text: str
    branch: str | None
    target: str
    """The commit whose rules judge it."""


@dataclass(frozen=True)
class VerifyOptions:
    selection: Selection = field(default_factory=Selection)
    intent: str | None = None
    same_behaviour: bool = False
    config: Path | None = None
    claims: Path | None = None
    models: Sequence[str] = ()
    adversaries: Sequence[str] = ()
    no_model: bool = False
    fail_on: FailOn | None = None
    token_budget: int | None = None
    budget: float | None = None
    allow_unsandboxed: bool = False
    use_cache: bool = True
    afresh: bool = False
    request: PullRequest | None = None


def run_verify(repository: Repository, options: VerifyOptions, progress: Progress | None = None) -> Verdict:
    with open_review(repository, options, progress) as context:
        verdict = asyncio.run(pipeline.verify(context))
        log_citations(context, verdict)
    return recorded(repository, verdict, relaxed=context.is_relaxed)


def recorded(repository: Repository, verdict: Verdict, *, relaxed: bool) -> Verdict:
    """A verdict that could not be recorded is never `attested`."""
    try:
        records.record_verdict(Ledger(repository), verdict, relaxed=relaxed)
    except PdksError as error:
        return verdict.with_gap(str(error)).model_copy(update={"id": ""})
    return verdict


@contextmanager
def open_review(
    repository: Repository, options: VerifyOptions, progress: Progress | None
) -> Iterator[RunContext]:
    with open_context(repository, options) as context:
        if options.request and not context.executor.may_run_proofs:
            raise PdksError(
                "A pull request's code runs only in a sandbox.", context.executor.sandbox.why_none
            )
        context.progress = progress or Silent()
        context.dismissals = records.dismissals(Ledger(repository))
        yield context


@contextmanager
def open_context(repository: Repository, options: VerifyOptions) -> Iterator[RunContext]:
    claims = _read_claims(options.claims, repository) if options.claims else ()
    config = loading.load_file(options.config) if options.config else None
    with scratch_folder() as scratch, take_snapshot(repository, options.selection, scratch) as snapshot:
        request = options.request
        target = snapshot.head.store.tree_of(request.target) if request else None
        loaded = config or loading.load_from_base(target or snapshot.base)
        settings = _with_options(loaded.config.verify if loaded else VerifySettings(), options)
        redact = redactor_for(snapshot, settings)
        intent = read_intent(
            snapshot, options.intent, options.same_behaviour, request.text if request else ""
        )
        cache = _open_cache(snapshot, is_carried=bool(request)) if options.use_cache else Cache(None)
        context = RunContext(snapshot, settings, scratch, redact, intent, claims, cache=cache, target=target)
        context.branch = request.branch if request else None
        if config is None and (note := loading.note_on_edited_config(snapshot)):
            context.notes.add(note)
        if loaded:
            apply_covenants(context, loaded.policy)
        apply_rules(context, loaded.config if loaded else Config())
        context.is_relaxed = is_relaxed(
            snapshot, options, loaded.config.verify if loaded else VerifySettings(), settings
        )
        apply_precedent(
            context, options.selection, loaded.config.memory if loaded else None, afresh=options.afresh
        )
        yield context


def _read_claims(path: Path, repository: Repository) -> tuple[Claim, ...]:
    text = read_user_file(path, "claims file", _LARGEST_CLAIMS)
    try:
        return read_reply(text, SubmittedFindings, str(repository.root)).findings
    except ValueError as error:
        fix = 'It should be SARIF, or {"findings": [{"title": "...", "path": "...", "line": 1}]}.'
        raise PdksError(f"The claims file {path} cannot be used: {error}.", fix) from None


def _with_options(settings: VerifySettings, options: VerifyOptions) -> VerifySettings:
    if options.no_model and (options.models or options.adversaries):
        raise PdksError("--no-model contradicts --model and --adversary.", "Use one or the other.")
    configured = {each.model: each for each in (*settings.adversaries, *settings.proposers)}

    def chosen(reviewers: list[ReviewerSettings], names: Sequence[str]) -> list[ReviewerSettings]:
        """Named models take the place of the configured ones. Commands stay."""
        if not names and not options.no_model:
            return reviewers
        models = (str(parse_model(name)) for name in dict.fromkeys(() if options.no_model else names))
        commands = [each for each in reviewers if each.run]
        return [*(configured.get(name) or ReviewerSettings(model=name) for name in models), *commands]

    from_environment = os.environ.get("PDKS_MODEL", "").replace(",", " ").split()
    return settings.model_copy(
        update={
            "proposers": chosen(settings.proposers, options.models or from_environment),
            "adversaries": chosen(settings.adversaries, options.adversaries),
            "fail_on": options.fail_on or settings.fail_on,
            "token_budget": options.token_budget or settings.token_budget,
            "budget": settings.budget if options.budget is None else options.budget,
            "allow_unsandboxed": options.allow_unsandboxed or settings.allow_unsandboxed,
        }
    )


def _open_cache(snapshot: Snapshot, *, is_carried: bool) -> Cache:
    """No cache where git has put files in it: a change could ship its own test results.

    CI carries its cache from run to run beside the ledger, where no checkout writes.
    """
    repository, name = snapshot.repository, f"{STATE_FOLDER}/cache"
    if not is_carried and (repository.ask("ls-files", "--", name) or (repository.root / name).is_symlink()):
        return Cache(None)
    try:
        folder = Ledger(repository).path.parent if is_carried else state_folder(repository.root)
        cache = Cache(folder / "cache")
    except OSError:
        return Cache(None)
    cache.sweep()
    return cache
