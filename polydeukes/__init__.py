"""Export the public API. Hooks import this package on every call, so it loads only when it is asked for."""

__version__ = "0.2.0"
__all__ = [
    "Blocked",
    "Break",
    "CheckChangeSetSpec",
    "CheckCovenantSpec",
    "Empty",
    "Finding",
    "Found",
    "Hit",
    "Ingested",
    "MemoryIngestSpec",
    "MemorySearchSpec",
    "Unavailable",
    "Unjudged",
    "Upheld",
    "Verdict",
    "VerifySpec",
    "check_change_set",
    "check_change_set_async",
    "check_covenant",
    "check_covenant_async",
    "memory_ingest",
    "memory_ingest_async",
    "memory_search",
    "memory_search_async",
    "verify",
    "verify_async",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pdks_verify.verdict import Finding, Verdict
    from polydeukes.api.results import (
        Blocked,
        Break,
        Empty,
        Found,
        Hit,
        Ingested,
        Unavailable,
        Unjudged,
        Upheld,
    )
    from polydeukes.api.specs import (
        CheckChangeSetSpec,
        CheckCovenantSpec,
        MemoryIngestSpec,
        MemorySearchSpec,
        VerifySpec,
    )
    from polydeukes.api.verbs import (
        check_change_set,
        check_change_set_async,
        check_covenant,
        check_covenant_async,
        memory_ingest,
        memory_ingest_async,
        memory_search,
        memory_search_async,
        verify,
        verify_async,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'polydeukes' has no attribute {name!r}")
        from pdks_verify import verdict
        from polydeukes.api import results, specs, verbs

        return next(vars(each)[name] for each in (specs, results, verbs, verdict) if name in vars(each))
