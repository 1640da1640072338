"""Define what each function of the API takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

FilePath = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class _CheckSpec:
    repo_root: FilePath
    enforce: Literal["advise", "block"] = "block"
    config_layer: FilePath | None = None
    telemetry_path: FilePath | None = None


@dataclass(frozen=True, kw_only=True)
class CheckCovenantSpec(_CheckSpec):
    """The input of a check of tool calls."""

    input: Mapping[str, Any]
    """The IR, as JSON data."""
    unattended: bool = False


@dataclass(frozen=True, kw_only=True)
class CheckChangeSetSpec(_CheckSpec):
    """The input of a check of a change set."""

    diff: str | bytes


@dataclass(frozen=True, kw_only=True)
class MemoryIngestSpec:
    """The input of bringing the index up to date."""

    root: FilePath


@dataclass(frozen=True, kw_only=True)
class MemorySearchSpec:
    """The input of a search of the memory."""

    root: FilePath
    query: str
    limit: int | None = None


@dataclass(frozen=True, kw_only=True)
class VerifySpec:
    """The input of a verification. Each field means what the flag of `pdks verify` does."""

    repo_root: FilePath
    base: str | None = None
    head: str | None = None
    staged: bool = False
    intent: str | None = None
    same_behaviour: bool = False
    config: FilePath | None = None
    claims: FilePath | None = None
    models: Sequence[str] = ()
    adversaries: Sequence[str] = ()
    no_model: bool = False
    fail_on: Literal["proven", "upheld", "changed", "open"] | None = None
    token_budget: int | None = None
    budget: float | None = None
    allow_unsandboxed: bool = False
    use_cache: bool = True
