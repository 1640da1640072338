"""One run's inputs, and its account of what did and did not happen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pdks_core.git.objects import Tree
from pdks_core.redaction import Redactor
from pdks_core.snapshot import Snapshot
from pdks_verify.cases import Case
from pdks_verify.changed_names import ChangedNames, changed_names
from pdks_verify.claims import Claim
from pdks_verify.execution.cache import Cache
from pdks_verify.execution.executor import Executor
from pdks_verify.intent import Intent
from pdks_verify.probe_result import ProbeResult
from pdks_verify.protocols import Breach, Precedent, PriorRuns, Progress, Silent, ToolCallPolicy
from pdks_verify.reconcile.evidence import CheckEvidence
from pdks_verify.settings import VerifySettings
from pdks_verify.shards.slicing import Shard
from pdks_verify.verdict import CheckCoverage, Dismissal, ProbeCoverage


@dataclass
class RunContext:
    snapshot: Snapshot
    settings: VerifySettings
    scratch: Path
    redact: Redactor
    intent: Intent = field(default_factory=Intent)
    claims: tuple[Claim, ...] = ()
    dismissals: tuple[Dismissal, ...] = ()
    cache: Cache = field(default_factory=lambda: Cache(None))
    progress: Progress = field(default_factory=Silent)
    covenants: tuple[str, ...] = ()
    breaches: tuple[Breach, ...] = ()
    rules_for: Callable[[Sequence[str]], list[str]] | None = None
    """The project's written rules for these files."""
    is_relaxed: bool = False
    gate: ToolCallPolicy | None = None
    precedent: Precedent | None = None
    past: PriorRuns = field(default_factory=PriorRuns)
    branch: str | None = None
    shard: Shard = field(default_factory=Shard)
    target: Tree | None = None
    """The branch that the change is meant for, where that is known."""

    gaps: set[str] = field(default_factory=set)
    """What was asked for and did not happen. One is enough to rule out `attested`."""
    is_settled: bool = False
    """A covenant or an earlier proof blocks the change, whatever else is found."""
    notes: set[str] = field(default_factory=set)
    checks: list[CheckCoverage] = field(default_factory=list)
    check_evidence: list[CheckEvidence] = field(default_factory=list)
    probes: list[ProbeCoverage] = field(default_factory=list)
    fixed: set[str] = field(default_factory=set)
    statically_checked: set[str] = field(default_factory=set)
    """The changed source files that the static checks read."""
    probed_lines: dict[str, set[int]] = field(default_factory=dict)
    """By file of head, the first lines of the statements that ran under a search's inputs."""
    compared_files: set[str] = field(default_factory=set)
    """The changed files in which a search ran base and head on at least one common input."""

    @property
    def rulebook(self) -> Tree:
        """Where prompts and scripts come from. An author can choose an old base, but not an old target."""
        return self.target or self.snapshot.base

    def with_same_behaviour(self, promise: str) -> "RunContext":
        """Return this context as if the author had made this promise, or none if it is empty."""
        other = replace(self, intent=replace(self.intent, same_behaviour=promise))
        other.executor = self.executor
        return other

    def record(self, result: ProbeResult | list[Case]) -> list[Case]:
        """Keep what a probe did and did not check, and return its cases."""
        if isinstance(result, list):
            return result
        self.gaps.update(result.gaps)
        self.notes.update(result.notes)
        self.probes.extend(result.coverage)
        self.statically_checked.update(result.statically_checked)
        self.compared_files.update(result.compared_files)
        for path, lines in result.probed_lines.items():
            self.probed_lines.setdefault(path, set()).update(lines)
        return list(result.cases)

    @cached_property
    def executor(self) -> Executor:
        return Executor(self.snapshot, self.settings, self.scratch, self.cache, self.redact)

    @cached_property
    def names(self) -> ChangedNames:
        return changed_names(self.snapshot)
