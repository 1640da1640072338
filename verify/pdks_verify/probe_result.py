"""What a probe returns: its cases, and a record of what it did and did not check."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pdks_verify.cases import Case
from pdks_verify.reconcile.evidence import CheckEvidence
from pdks_verify.verdict import CheckCoverage, ProbeCoverage


@dataclass(frozen=True, kw_only=True)
class ProbeResult:
    """Hold the outcome of one probe, or of several combined."""

    cases: Sequence[Case] = ()
    gaps: Collection[str] = ()
    """What was asked for and did not happen. One is enough to rule out `attested`."""
    notes: Collection[str] = ()
    coverage: Sequence[ProbeCoverage] = ()
    checks: Sequence[CheckCoverage] = ()
    check_evidence: Sequence[CheckEvidence] = ()
    fixed: Collection[str] = ()
    """The ids of earlier findings whose proofs now pass."""
    statically_checked: Collection[str] = ()
    """The changed source files that the static checks read."""
    probed_lines: Mapping[str, Collection[int]] = field(default_factory=dict)
    """By file of head, the first lines of the statements that ran under a search's inputs."""
    compared_files: Collection[str] = ()
    """The changed files in which a search ran base and head on at least one common input."""


def combined(results: Iterable[ProbeResult]) -> ProbeResult:
    """Merge several results into one, and keep their order."""
    results = list(results)
    probed_lines: dict[str, set[int]] = {}
    for result in results:
        for path, lines in result.probed_lines.items():
            probed_lines.setdefault(path, set()).update(lines)
    return ProbeResult(
        cases=[case for result in results for case in result.cases],
        gaps={gap for result in results for gap in result.gaps},
        notes={note for result in results for note in result.notes},
        coverage=[probe for result in results for probe in result.coverage],
        checks=[check for result in results for check in result.checks],
        check_evidence=[evidence for result in results for evidence in result.check_evidence],
        fixed={finding_id for result in results for finding_id in result.fixed},
        statically_checked={path for result in results for path in result.statically_checked},
        probed_lines=probed_lines,
        compared_files={path for result in results for path in result.compared_files},
    )
