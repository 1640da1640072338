"""Ask `inside/pdks_node_trace.cjs` to trace a test file, and read what that file ran, read and wrote.

Code can run out of our sight in many ways, so a trace says for which files its silence means something.
"""

import re
from dataclasses import replace

from pdks_core.git.objects import Tree
from pdks_core.snapshot import Snapshot
from pdks_verify.languages.javascript.lines import LogRecord, is_built, is_opaque, read_log, with_spans
from pdks_verify.languages.javascript.packages import SUFFIXES
from pdks_verify.languages.javascript.trace_plan import TracePlan, stretches_to_watch
from pdks_verify.runners.report import Results, Trace
from pdks_verify.runners.results import read_record
from pdks_verify.runners.runner import Finished, Invocation
from pdks_verify.syntax.outline import names_in, outline_in

_PLAN_FILE = "trace-plan.json"
_CHECKS_TYPES = re.compile(r"[\"'`](typescript|ts-morph|tsd)[\"'`/]|\b(expectTypeOf|assertType)\b")
_ASKS_WHAT_EXISTS = re.compile(
    r"\b(toBe(Defined|Undefined|InstanceOf|TypeOf)|toHaveProperty|instanceof|typeof|Reflect\.has|hasOwn\w*)\b"
    r"|[=,] undefined\)|[\"'] in \w|\b(ok|assert)\([\w.]+\)"
)
"""A name that is gone raises no error, and asking for one runs no function."""
_EVALUATES = re.compile(r"\b(eval|Function|runIn\w*Context|compileFunction|Script|JSDOM)\(")
_BUNDLED_CONFIG = re.compile(r"\.timestamp-[\w-]+\.mjs$")


def tracing(invocation: Invocation, snapshot: Snapshot, tree: Tree, test_file: str) -> Invocation:
    watched = stretches_to_watch(snapshot, tree, test_file)
    spans = {
        path: [(it.lines.start, *span) for it in stretches for span in it.spans]
        for path, stretches in watched.items()
    }
    lines = {path: {it.lines.start: it.lines[-1] for it in stretches} for path, stretches in watched.items()}
    plan = TracePlan(test_file=test_file, stretches=lines)
    invocation = with_spans(invocation, tree, spans)
    return replace(
        invocation,
        variables={**invocation.variables, "PDKS_TRACED_FILE": test_file},
        inputs={**invocation.inputs, _PLAN_FILE: plan.model_dump_json()},
    )


def read_trace(finished: Finished, results: Results) -> Trace | None:
    """Return the run's trace, or None if it was not asked for one."""
    try:
        plan = TracePlan.model_validate_json(read_record(finished.results / _PLAN_FILE))
    except ValueError:
        return None
    has_loaded = results.complete and all(test.name for test in results.tests)
    return trace_of(plan, read_log(finished), finished.tree, has_loaded=has_loaded)


def trace_of(plan: TracePlan, log: list[LogRecord], tree: Tree, *, has_loaded: bool) -> Trace:
    text = tree.text(plan.test_file) or ""
    checks_types = _CHECKS_TYPES.search(text) is not None
    loaded = {path for record in log for path in (record.path, *record.located) if path in tree}
    read = {record.read for record in log if record.read in tree}
    inspected = {record.inspected for record in log if record.inspected}
    needs_a_call = has_loaded and not checks_types and not _ASKS_WHAT_EXISTS.search(text)
    return Trace(
        lines={path: _lines_run(plan, log, tree, path) for path in loaded},
        data_read=frozenset(path for path in read | loaded if not path.endswith(SUFFIXES)),
        source_read=frozenset(() if checks_types or _EVALUATES.search(text) else inspected),
        written=frozenset(record.written for record in log if record.written),
        watched=frozenset(_in_sight(plan, log, tree, read) if needs_a_call else ()),
    )


def _lines_run(plan: TracePlan, log: list[LogRecord], tree: Tree, path: str) -> frozenset[int]:
    """Return the lines of a watched file that may have run: all but the stretches that were seen not to."""
    if path not in plan.stretches:
        return frozenset()
    file = outline_in(tree, path)
    lines = {line for symbol in file.symbols if symbol.is_function for line in symbol.lines}
    located = {line for record in log for line, _, _ in record.located.get(path, ())}
    ran = {record.ran[1] for record in log if record.ran and record.ran[0] == path}
    stretches = plan.stretches[path]
    missed = [range(first, stretches.get(first, 0) + 1) for first in located - ran]
    return frozenset(file.all_lines if path == plan.test_file else lines).difference(*missed)


def _in_sight(plan: TracePlan, log: list[LogRecord], tree: Tree, read: set[str]) -> set[str]:
    """Return the watched files whose code cannot have run unseen."""
    located = {path for record in log for path in record.located}
    if plan.test_file not in located:
        return set()
    unmapped = {path for record in log for path in record.unmapped}
    if any(record.unwatched or is_opaque(record, plan.stretches, tree) for record in log):
        return {plan.test_file} - unmapped
    scripts = [it.path for it in log if it.path and not it.path.startswith("../")]
    if any((path not in tree or is_built(path)) and not _BUNDLED_CONFIG.search(path) for path in scripts):
        # A build may have folded a file's constants into others, and kept nothing of the file itself.
        return located - unmapped
    others = [names_in(tree.text(path) or "") for path in located - {plan.test_file}]
    unused = {path for path in plan.stretches.keys() - read if not _may_be_bundled(tree, path, others)}
    return (located | unused) - unmapped


def _may_be_bundled(tree: Tree, path: str, loaded: list[set[str]]) -> bool:
    """Return whether a changed file that was loaded, given by its words, has all the names of this one."""
    names = {symbol.name for symbol in outline_in(tree, path).symbols}
    return any(names <= words for words in loaded)
